package repro

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"lineal/repro/internal/env"
	"lineal/repro/internal/observe"
	"lineal/repro/internal/settings"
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
	Metrics []MetricChange `json:"metrics"`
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

// maxDiff bounds the text of each file's diff.
const maxDiff = 64 << 10

// codeCauses returns each file of code that differs, and that either run may have read.
func (x *comparer) codeCauses(ctx context.Context, a, b *Run) (causes []*Cause, err error) {
	changes, err := x.repo.Diff(ctx, a.Code, b.Code)
	if err != nil {
		return nil, err
	}
	read := map[string]bool{}
	for _, r := range []*Run{a, b} {
		files, err := readListing(ctx, x.repo, r.Listing)
		if err != nil {
			return nil, err
		}
		for _, f := range withUse(files, Code, followed) {
			read[f.Path] = true
		}
	}
	added := map[string]snapshot.Node{}
	for _, name := range changedPaths(changes) {
		if strings.HasSuffix(name, "/") || a.sawAll() && b.sawAll() && !read[name] {
			continue
		}
		was, wasText := x.codeAt(ctx, a, name)
		now, nowText := x.codeAt(ctx, b, name)
		if was.ID.IsZero() {
			added[name] = now
		}
		c := &Cause{Factor: FactorCode, Name: name, Was: shortOrEmpty(was.ID), Now: shortOrEmpty(now.ID), weight: weightOfCode}
		if wasText != nil && nowText != nil {
			text := diff.Diff("a/"+name, wasText, "b/"+name, nowText)
			_, c.Diff, _ = strings.Cut(string(text[:min(len(text), maxDiff)]), "\n")
			if c.Diff = strings.ToValidUTF8(c.Diff, "\uFFFD"); len(text) > maxDiff {
				c.Details = []string{"the diff is cut short"}
			}
		}
		// A changed file may need the new ones, and the inputs that only B has.
		c.swap = func(r *Run, t *trial) {
			t.patches = maps.Clone(added)
			t.patches[name] = now
			r.Inputs = union(r.Inputs, b.Inputs, func(in Input) string { return in.Dataset })
		}
		causes = append(causes, c)
	}
	return causes, nil
}

func shortOrEmpty(id snapshot.ID) string {
	if id.IsZero() {
		return ""
	}
	return id.Short()
}

// codeAt returns a file of a run's code. Its text is empty if there is no such file, and
// nil if it is binary, large or cannot be read.
func (x *comparer) codeAt(ctx context.Context, r *Run, name string) (snapshot.Node, []byte) {
	t := &snapshot.Target{Version: &snapshot.Version{Root: r.Code}, Path: name}
	switch {
	case x.repo.Lookup(ctx, t) != nil || t.Node.Type == snapshot.Folder:
		return snapshot.Node{}, []byte{}
	case t.Node.Type == snapshot.Link:
		return t.Node, []byte(t.Node.Target + "\n")
	}
	text, err := x.repo.ReadFile(ctx, t.Node.ID, observe.MaxSearched)
	if err != nil || slices.Contains(text, 0) {
		return t.Node, nil
	}
	return t.Node, append([]byte{}, text...)
}

// paramCauses returns each parameter that differs, and the command line if more of it does.
func paramCauses(a, b *Run) (causes []*Cause) {
	rest := slices.Clone(a.Command)
	for _, name := range keysOf(a.Params, b.Params) {
		was, now := a.Params[name], b.Params[name]
		if was == now {
			continue
		}
		c := &Cause{Factor: FactorParams, Name: name, Was: was, Now: now, weight: weightOfParams}
		command := withParam(a.Command, b.Command, name, was, now)
		rest = withParam(rest, b.Command, name, was, now)
		if _, given := b.Given[name]; given || !slices.Equal(command, a.Command) {
			c.swap = func(r *Run, _ *trial) {
				if r.Command, r.Exact, r.Given = command, nil, mappedValues(a.Given, strings.Clone); given {
					r.Given[name] = now
				}
			}
		}
		causes = append(causes, c)
	}
	here := moves{{from: b.Root, to: a.Root}}.redirect
	if theirs := mapped(b.Command, here); !slices.Equal(rest, theirs) || a.Dir != b.Dir {
		causes = append(causes, &Cause{
			Factor: FactorParams, Name: "command", Was: strings.Join(a.Command, " "), Now: strings.Join(b.Command, " "), weight: weightOfParams - 0.01,
			swap: func(r *Run, _ *trial) { r.Command, r.Exact, r.Given, r.Dir = theirs, nil, b.Given, b.Dir },
		})
	}
	return causes
}

// withParam returns the arguments with one parameter as it is in other ones.
func withParam(args, other []string, name, was, now string) []string {
	changed := slices.Clone(args)
	if len(args) == len(other) && was != "" {
		for i, arg := range args {
			// Of two options with one value, only this one's may change.
			options := settings.Options(append([]string{"program"}, args[max(1, i-1):i+1]...))
			_, isOwn := options[name]
			if i > 0 && strings.ReplaceAll(arg, was, now) == other[i] && (isOwn || !slices.Contains(slices.Collect(maps.Values(options)), was)) {
				changed[i] = other[i]
			}
		}
	}
	return changed
}

func variableCauses(a, b *Run) (causes []*Cause) {
	for _, name := range keysOf(a.Variables, b.Variables) {
		was, wasSet := a.Variables[name]
		now, isSet := b.Variables[name]
		isNamed := a.names(name) || b.names(name)
		// A run that did not name a variable did not record it, set or not.
		known := a.names(name) && b.names(name) || settings.WellKnown(name)
		if was == now && wasSet == isSet || !known || !isNamed && settings.Placement(name) {
			continue
		}
		c := &Cause{Factor: FactorEnv, Name: name, Was: was, Now: now, weight: weightOfSoftware - 0.01}
		if isNamed {
			c.weight = weightOfVariable
		}
		c.swap = func(r *Run, _ *trial) {
			r.Variables = mappedValues(a.Variables, strings.Clone)
			if delete(r.Variables, name); isSet {
				r.Variables[name] = now
			}
		}
		causes = append(causes, c)
	}
	return causes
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
