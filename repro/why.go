package repro

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"lineal/repro/internal/env"
	"lineal/snapshot"
)

// A Factor is a kind of thing that goes into a run.
type Factor string

// The factors. Variables are part of FactorEnv.
const (
	FactorData   Factor = "data"
	FactorCode   Factor = "code"
	FactorParams Factor = "params"
	FactorEnv    Factor = "env"
)

// A Comparison says how two runs differ.
type Comparison struct {
	A *Run `json:"-"`
	B *Run `json:"-"`
	// Metrics are those that differ.
	Metrics []MetricChange `json:"metric_changes"`
	// Causes are all the differences in what went in, the likeliest first. Until they are
	// isolated, that order is a guess from their kind and size.
	Causes   []*Cause `json:"causes"`
	Warnings []string `json:"warnings"`
	// Noise is that of A, once the causes are isolated.
	Noise *Noise `json:"noise,omitempty"`
}

// A MetricChange is one metric of two runs. Either may lack it.
type MetricChange struct {
	Name string `json:"name"`
	Was  Metric `json:"was,omitempty"`
	Now  Metric `json:"now,omitempty"`
}

// A Cause is one difference in what went into two runs.
type Cause struct {
	Factor Factor `json:"factor"`
	Name   string `json:"name"`
	// Was and Now are refs or values, and empty where a run lacks the thing.
	Was string `json:"was"`
	Now string `json:"now"`
	// Columns are those of a table that differ, the one that moved most first.
	Columns []string `json:"columns"`
	Details []string `json:"details"`
	// Diff is that of a file of code.
	Diff string `json:"diff,omitempty"`
	// Upstream are the causes of the difference in this data, if two runs of Job made it.
	Job      string   `json:"job,omitempty"`
	Upstream []*Cause `json:"upstream,omitempty"`
	// Effect is how far each metric moved when only this was swapped, and Significant
	// names those that left A's own noise. Unmeasured says why there is no effect.
	Effect      map[string]float64 `json:"effect,omitempty"`
	Significant []string           `json:"significant,omitempty"`
	Unmeasured  string             `json:"unmeasured,omitempty"`

	// weight runs from 0 to 1 as a guess, and beyond once it is measured.
	weight float64
	// heldOut is set if what differs is named like a test set.
	heldOut bool
	// hidden is set if all that differs in a table, or all of a file, may have been erased.
	hidden bool
	// swap makes a copy of A have it as B does.
	swap func(*Run, *trial)
}

// How likely each kind of difference is to be the cause, where nothing measures it.
const (
	weightOfErased   = 0.7
	weightOfParams   = 0.6
	weightOfCode     = 0.5
	weightOfVariable = 0.4
	weightOfData     = 0.35
	weightOfSoftware = 0.2
	weightOfMachine  = 0.05
)

// Why compares two runs. It reads the tables that differ, and runs nothing.
func Why(ctx context.Context, repo *snapshot.Repository, a, b *Run) (*Comparison, error) {
	c := &Comparison{A: a, B: b, Metrics: []MetricChange{}, Warnings: []string{}}
	for _, name := range keysOf(a.Metrics, b.Metrics) {
		if a.Metrics[name] != b.Metrics[name] {
			c.Metrics = append(c.Metrics, MetricChange{name, a.Metrics[name], b.Metrics[name]})
		}
	}
	causes, err := (&comparer{repo: repo, seen: map[[2]snapshot.ID]bool{}}).causes(ctx, a, b)
	if c.Causes = append([]*Cause{}, causes...); err != nil {
		return nil, err
	}
	if a.ID == b.ID {
		c.warn("both names stand for %s, so nothing was compared; a path that is not on disk means its dataset's newest good version", a)
		return c, nil
	}
	if a.Job != b.Job {
		c.warn("these are runs of two jobs, %s and %s", a.Job, b.Job)
	}
	c.checkEvaluation()
	for _, r := range []*Run{a, b} {
		if !r.sawAll() || slices.ContainsFunc(r.Hosts, isFar) {
			c.warn("not all that %s used was captured, so there may be other causes", r)
		}
	}
	return c, nil
}

func (c *Comparison) warn(format string, args ...any) {
	c.Warnings = append(c.Warnings, fmt.Sprintf(format, args...))
}

func keysOf[T any](a, b map[string]T) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b)))))
}

// A comparer follows two runs upstream, and looks at each pair of runs once.
type comparer struct {
	repo *snapshot.Repository
	seen map[[2]snapshot.ID]bool
}

func (x *comparer) causes(ctx context.Context, a, b *Run) ([]*Cause, error) {
	x.seen[[2]snapshot.ID{a.ID, b.ID}] = true
	data, err := x.dataCauses(ctx, a, b)
	if err != nil {
		return nil, err
	}
	code, err := x.codeCauses(ctx, a, b)
	if err != nil {
		return nil, err
	}
	software, err := x.softwareCauses(ctx, a, b)
	all := slices.Concat(data, code, paramCauses(a, b), variableCauses(a, b), software)
	for _, c := range all {
		c.Columns, c.Details = append([]string{}, c.Columns...), append([]string{}, c.Details...)
	}
	sortCauses(all)
	return all, err
}

func sortCauses(all []*Cause) {
	slices.SortStableFunc(all, func(a, b *Cause) int { return cmp.Compare(b.weight, a.weight) })
}

func (x *comparer) softwareCauses(ctx context.Context, a, b *Run) (causes []*Cause, err error) {
	was, err := a.Environment(ctx, x.repo)
	if err != nil {
		return nil, err
	}
	now, err := b.Environment(ctx, x.repo)
	if err != nil {
		return nil, err
	}
	software := &Cause{Factor: FactorEnv, Name: "software", Was: a.Env.Short(), Now: b.Env.Short(), weight: weightOfSoftware}
	software.swap = func(r *Run, _ *trial) { r.Env, r.Probe, r.Scripts = b.Env, b.Probe, b.Scripts }
	machine := &Cause{Factor: FactorEnv, Name: "machine", Was: a.Host, Now: b.Host, weight: weightOfMachine}
	for _, d := range env.Drift(was, now, a.Machine, b.Machine) {
		if d.Kind == "machine" {
			machine.Details = append(machine.Details, d.String())
		} else {
			software.Details = append(software.Details, d.String())
		}
	}
	return slices.DeleteFunc([]*Cause{software, machine}, func(c *Cause) bool { return len(c.Details) == 0 }), nil
}
