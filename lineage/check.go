package lineage

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"lineal/lineage/internal/nodes"
)

// A Rule is one thing that [Graph.Check] looks for.
type Rule string

const (
	ruleStopped   Rule = "stopped"
	ruleUnnamed   Rule = "unresolved"
	ruleIsolated  Rule = "isolated"
	ruleDuplicate Rule = "duplicate"
	ruleRetired   Rule = "retired"
	ruleSensitive Rule = "sensitive"
	ruleFuture    Rule = "future"

	ruleLate       Rule = "late"
	ruleUnrun      Rule = "unrun"
	ruleUndeclared Rule = "undeclared"
	ruleRedefined  Rule = "redefined"
)

// Rules returns them all, each being its name.
func Rules() []Rule {
	return []Rule{ruleStopped, ruleUnnamed, ruleIsolated, ruleDuplicate, ruleRetired, ruleSensitive, ruleFuture, ruleLate, ruleUnrun, ruleUndeclared, ruleRedefined}
}

// CheckOptions steer a check. The zero value works.
type CheckOptions struct {
	// Rules are those to apply, by default all.
	Rules []Rule
	// Stale is how long any job may be silent. By default that is three of its usual gaps
	// and at least an hour, for a job that has run three times.
	Stale time.Duration
	// Limit bounds the findings listed for each rule.
	Limit int
}

// A Finding is a fault in the lineage itself.
type Finding struct {
	Rule Rule `json:"rule"`
	// Nodes has what it is about, the main one first.
	Nodes   []*Node `json:"nodes"`
	Problem string  `json:"problem"`
	Remedy  string  `json:"remedy"`
}

// A Checkup is the outcome of a check.
type Checkup struct {
	Findings []Finding `json:"findings"`
	// Totals counts the findings of each rule, listed or not.
	Totals    map[Rule]int `json:"totals"`
	Truncated bool         `json:"truncated"`
	Census    Census       `json:"counts"`
	// Incomplete is as in a Result.
	Incomplete bool `json:"incomplete,omitempty"`
}

type checker struct {
	*scope
	CheckOptions
	now   time.Time
	found map[Rule][]Finding
	Checkup
	// odd has an asset of each namespace that is no standard one, and how many it has.
	odd map[string]*oddNamespace
	// likenesses has a hash for each asset, which those that look alike share.
	likenesses []likeness
}

// Check looks for faults in the lineage of the whole platform. It reads every node.
func (g *Graph) Check(ctx context.Context, opts CheckOptions) (report *Checkup, err error) {
	err = g.explore(ctx, Query{Assets: true}, func(s *scope) error {
		c := &checker{scope: s, CheckOptions: opts, now: g.repo.Options().Now(), found: map[Rule][]Finding{}, odd: map[string]*oddNamespace{}}
		c.Findings, c.Totals, report = []Finding{}, map[Rule]int{}, &c.Checkup
		if err := s.eachNode(ctx, c.visit); err != nil {
			return err
		}
		c.checkFutureAssets()
		if err := cmp.Or(c.Census.finish(ctx, s), c.finishNames(ctx)); err != nil {
			return err
		}
		c.Incomplete = s.incomplete
		for _, rule := range Rules() {
			c.Findings = append(c.Findings, c.trim(rule)...)
		}
		return nil
	})
	return report, err
}

func (c *checker) applies(rule Rule) bool { return len(c.Rules) == 0 || slices.Contains(c.Rules, rule) }

func (c *checker) report(rule Rule, about []*Node, remedy, format string, args ...any) {
	if !c.applies(rule) {
		return
	}
	c.Totals[rule]++
	c.found[rule] = append(c.found[rule], Finding{rule, about, fmt.Sprintf(format, args...), remedy})
	if limit := c.Limit; limit > 0 && len(c.found[rule]) > 2*limit+64 {
		c.trim(rule)
	}
}

// trim keeps the first findings by their text, which is the same in every clone.
func (c *checker) trim(rule Rule) []Finding {
	slices.SortFunc(c.found[rule], func(a, b Finding) int { return strings.Compare(a.Problem, b.Problem) })
	if limit := c.Limit; limit > 0 && len(c.found[rule]) > limit {
		c.found[rule], c.Truncated = c.found[rule][:limit], true
	}
	return c.found[rule]
}

func (c *checker) visit(node nodes.Record) {
	if c.Census.add(c.scope, &node); node.Class == nodes.Job {
		c.checkSilence(&node)
		c.checkFuture(node.Number, node.Last)
	}
	if node.Class != nodes.Asset {
		return
	}
	if c.checkName(&node); c.chief(node.Number) != node.Number {
		return
	}
	if c.declares() {
		c.checkDeclared(node.Number)
	}
	if node.Flags&(nodes.Faceted|nodes.Joined) == 0 {
		return
	}
	tags := c.tagsOf(node.Number)
	c.checkIsolated(node.Number, tags)
	c.checkRetired(node.Number, tags)
	c.checkSensitive(node.Number, tags)
}
