package audit

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"lineal/repro/audit/internal/words"
	"lineal/snapshot"
)

// A Policy is what a subject must meet.
type Policy struct {
	require, forbid []string
}

// Requirements returns the rules that a policy may require.
func Requirements() []string {
	return []string{"reproduced", "reproduced-deep", "no-gaps", "no-erased"}
}

// NewPolicy takes rules from [Requirements], and tags as NAME or KEY=VALUE. Each item may
// be several with commas between. An empty one is refused, since it would pass anything.
func NewPolicy(require, forbidTags []string) (p Policy, err error) {
	split := func(items []string) (all []string) {
		for _, item := range items {
			for word := range strings.SplitSeq(item, ",") {
				if word = strings.TrimSpace(word); !slices.Contains(all, word) {
					all = append(all, word)
				}
			}
		}
		return all
	}
	p = Policy{split(require), split(forbidTags)}
	for _, rule := range p.require {
		if !slices.Contains(Requirements(), rule) {
			return p, fmt.Errorf("there is no rule %q; the rules are %s", rule, strings.Join(Requirements(), ", "))
		}
	}
	if slices.ContainsFunc(p.forbid, func(tag string) bool { return tag == "" || tag[0] == '=' }) {
		return p, fmt.Errorf("a tag to forbid has no name in %q", strings.Join(forbidTags, ","))
	}
	return p, nil
}

// A Gate is the outcome of a policy.
type Gate struct {
	Passed bool     `json:"passed"`
	Rules  []Ruling `json:"rules"`
}

// A Ruling is the outcome of one rule.
type Ruling struct {
	Rule   string `json:"rule"`
	Passed bool   `json:"passed"`
	// Basis says why it passed. Failures has the first of Total reasons why it did not.
	Basis    string    `json:"basis,omitempty"`
	Failures []Failure `json:"failures"`
	Total    int       `json:"total"`
}

// A Failure is one reason why a rule failed.
type Failure struct {
	Reason string `json:"reason"`
	// Path leads from where the fault lies to the subject, and Nodes has the ids of its steps.
	Path  []string      `json:"path"`
	Nodes []snapshot.ID `json:"nodes"`
}

const maxFailures = 20

// Judge sets the report's Gate, unless the policy is empty. No rule passes on a graph that
// is cut, since what would fail it may be in the part that is missing.
func (r *Report) Judge(ctx context.Context, p Policy) (err error) {
	var bearers []bearer
	if len(p.require)+len(p.forbid) == 0 {
		return nil
	} else if len(p.forbid) > 0 {
		if bearers, err = r.bearers(ctx); err != nil {
			return err
		}
	}
	r.findGraphGaps() // rows may have been added since
	r.Gate = &Gate{Passed: true}
	onward, cuts := onward(r.Result), r.FindingsOf(Cut)
	rule := func(name, basis string, faults []Finding) {
		faults = slices.Concat(cuts, slices.DeleteFunc(faults, func(f Finding) bool { return f.Kind == Cut }))
		ruling := Ruling{Rule: name, Passed: len(faults) == 0, Failures: []Failure{}, Total: len(faults)}
		for _, f := range faults[:min(len(faults), maxFailures)] {
			ruling.Failures = append(ruling.Failures, r.failure(f, onward))
		}
		if ruling.Passed {
			ruling.Basis = basis
		}
		r.Gate.Passed, r.Gate.Rules = r.Gate.Passed && ruling.Passed, append(r.Gate.Rules, ruling)
	}
	confirmed, doubts := r.confirmation()
	for _, name := range p.require {
		switch name {
		case "reproduced":
			rule(name, strings.Join(confirmed, "; "), slices.Clone(doubts))
		case "reproduced-deep":
			rule(name, "a replay confirmed each of its "+words.Count(len(r.Runs), "run"), r.unconfirmed(doubts))
		case "no-gaps":
			rule(name, "the records show no gap", slices.Clone(r.Findings))
		case "no-erased":
			rule(name, "nothing was erased from its "+words.Count(len(r.Versions), "version")+" and "+words.Count(len(r.Runs), "run"), r.FindingsOf(Erased))
		}
	}
	for _, tag := range p.forbid {
		rule("forbid-tag "+tag, r.tagBasis(bearers), r.tagged(bearers, tag))
	}
	return nil
}

func (r *Report) unconfirmed(doubts []Finding) []Finding {
	doubts, told := slices.Clone(doubts), map[Finding]bool{}
	for _, f := range doubts {
		told[f] = true
	}
	for _, run := range r.Runs {
		if !run.Replay.Confirms() && !told[run.doubt()] {
			doubts = append(doubts, run.doubt())
		}
	}
	return doubts
}

func (r *Report) failure(f Finding, onward map[snapshot.ID]snapshot.ID) Failure {
	failure := Failure{Reason: f.Text, Path: []string{}, Nodes: []snapshot.ID{}}
	for id := f.Node; r.nodes[id] != nil; id = onward[r.nodes[id].ID] {
		failure.Path, failure.Nodes = append(failure.Path, r.Name(id)), append(failure.Nodes, r.nodes[id].ID)
	}
	if r.Predictions != nil || len(failure.Path) == 0 {
		failure.Path = append(failure.Path, r.Answer.Subject)
	}
	return failure
}
