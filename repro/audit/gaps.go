package audit

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"lineal/lineage"
	"lineal/repro"
	"lineal/repro/audit/internal/words"
	"lineal/snapshot"
)

// A Finding is one gap in the evidence.
type Finding struct {
	Kind GapKind `json:"kind"`
	// Node is where in the graph it lies, if it has one place.
	Node snapshot.ID `json:"node,omitzero"`
	Text string      `json:"text"`
}

// A GapKind is a way in which evidence falls short.
type GapKind string

// The kinds of gap.
const (
	// Cut is a graph that lacks some of what is upstream.
	Cut         GapKind = "cut"
	NotCaptured GapKind = "not captured"
	// OnlyDeclared is someone's word, which lineal did not see for itself.
	OnlyDeclared GapKind = "only declared"
	Expired      GapKind = "expired"
	Erased       GapKind = "erased"
	// Inconsistent is a logged prediction that the records contradict.
	Inconsistent GapKind = "inconsistent"
)

// GapKinds returns them all, in the order in which they are shown.
func GapKinds() []GapKind {
	return []GapKind{Cut, Inconsistent, NotCaptured, OnlyDeclared, Expired, Erased}
}

// Title is the kind as a heading.
func (k GapKind) Title() string { return strings.ToUpper(string(k[:1])) + string(k[1:]) }

// FindingsOf returns the gaps of one kind.
func (r *Report) FindingsOf(kind GapKind) []Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return f.Kind != kind })
}

// gap notes something that was not captured, and that has no one place.
func (r *Report) gap(format string, args ...any) {
	r.gapAt(snapshot.ID{}, NotCaptured, format, args...)
}

// gapAt notes a gap once, with the best that is known of its place.
func (r *Report) gapAt(node snapshot.ID, kind GapKind, format string, args ...any) {
	f := Finding{kind, node, fmt.Sprintf(format, args...)}
	if i, ok := r.found[f.Text]; !ok {
		r.found[f.Text], r.Gaps, r.Findings = len(r.Findings), append(r.Gaps, f.Text), append(r.Findings, f)
	} else if !node.IsZero() || kind != NotCaptured {
		r.Findings[i] = f
	}
}

func (r *Report) findRunGaps(ctx context.Context, n *lineage.Node, run *Run) error {
	if err := eachProcess(ctx, r.repo, run.Run, func(process *repro.Run) error { return r.findProcessGaps(ctx, n.ID, process) }); err != nil {
		return err
	}
	if run.Status != lineage.Succeeded {
		r.gapAt(n.ID, NotCaptured, "%s is marked as %s", run, run.Status)
	}
	for _, warning := range run.Warnings {
		r.gapAt(n.ID, NotCaptured, "%s: %s", run, warning)
	}
	if run.Blind && len(run.Warnings) == 0 {
		r.gapAt(n.ID, NotCaptured, "%s may have used files unseen", run)
	}
	for _, out := range run.Outputs {
		if made := r.nodes[out.Version]; made != nil && r.isPartly(run, out) {
			r.gapAt(made.ID, NotCaptured, "%s wrote only a part of %s; its other files were there before, and are taken to come from the version before it", run, made)
		}
	}
	return nil
}

// isPartly reports whether an output has files that the run neither wrote nor started from, and
// those are among what is audited.
func (r *Report) isPartly(run *Run, out repro.Output) bool {
	isInput := slices.ContainsFunc(run.Inputs, func(in repro.Input) bool { return in.Dataset == out.Dataset })
	return !isInput && !out.Covers("") && !slices.Contains(r.written, out.Version)
}

// findProcessGaps looks at what each run of a group has for itself.
func (r *Report) findProcessGaps(ctx context.Context, node snapshot.ID, run *repro.Run) error {
	erased, err := run.Erased(ctx, r.repo)
	for _, text := range erased {
		r.gapAt(node, Erased, "%s", text)
	}
	if run.Reported != nil {
		r.gapAt(node, OnlyDeclared, "%s was imported from %s, so all that is known of it is as that tool reported; its environment was not recorded", run, run.Reported.Tool)
		if run.Reported.Partial {
			r.gapAt(node, Cut, "%s was imported only in part, so it may have had inputs that are not listed; import it again", run)
		}
	} else if run.Watch != repro.Traced && run.Replays.IsZero() {
		r.gapAt(node, OnlyDeclared, "%s was not traced (%s), so only what was declared is known: %s; other datasets, ignored files and the network were not watched", run, run.Untraced, words.Count(len(run.Inputs), "input"))
	}
	if len(run.Hosts) > 0 && !slices.ContainsFunc(run.Warnings, func(text string) bool { return strings.Contains(text, run.Hosts[0]) }) {
		r.gapAt(node, NotCaptured, "%s reached for %s on its own machine, and what it got there was not captured", run, strings.Join(run.Hosts, ", "))
	}
	if run.Stdin == "|" {
		r.gapAt(node, NotCaptured, "%s had a pipe for its standard input, and what came through that was not captured", run)
	}
	return err
}

func (r *Report) findVersionGaps(ctx context.Context, n *lineage.Node, v *snapshot.Version) error {
	if r.logs[v.ID] {
		return nil // what it lacks is of other predictions
	}
	erased, err := repro.ErasedFrom(ctx, r.repo, v.Root, n.String())
	for _, text := range erased {
		r.gapAt(n.ID, Erased, "%s", text)
	}
	if v.Expired {
		r.gapAt(n.ID, Expired, "%s was expired: its names and ids remain, but not its bytes", n)
	}
	if !v.Run.IsZero() || v.Origin != nil || err != nil {
		return err
	}
	if n.Depth == 0 || v.Kind == "model" {
		r.gapAt(n.ID, NotCaptured, "%s was committed as it was found: no recorded run made it", n)
	}
	if run := r.replacedRun(ctx, v); !run.IsZero() {
		r.gapAt(n.ID, NotCaptured, "%s replaced the output of run %s, and how it was changed is not recorded", n, run.Short())
	}
	return nil
}

// replacedRun returns a run whose output became a version through commits alone, or zero.
func (r *Report) replacedRun(ctx context.Context, v *snapshot.Version) snapshot.ID {
	met := map[snapshot.ID]bool{}
	for queue := slices.Clone(v.Parents); len(queue) > 0; queue = queue[1:] {
		if met[queue[0]] || r.unmade[queue[0]] {
			continue
		}
		met[queue[0]] = true
		if parent, err := r.repo.Version(ctx, queue[0]); err != nil {
			continue // an excerpt need not hold it
		} else if !parent.Run.IsZero() {
			return parent.Run
		} else if parent.Origin == nil {
			queue = append(queue, parent.Parents...)
		}
	}
	maps.Copy(r.unmade, met)
	return snapshot.ID{}
}

func (r *Report) findGraphGaps() {
	if r.Truncated {
		r.gapAt(snapshot.ID{}, Cut, "the graph is cut at a limit, so there is more upstream than is listed")
	}
	if r.Incomplete {
		r.gapAt(snapshot.ID{}, Cut, "some ingested facts cannot be read, so the graph may lack sources and tags; lineal verify names them")
	}
	for _, n := range r.Nodes {
		if n.Kind == "unknown" {
			r.gapAt(n.ID, Cut, "a record names %s, which this repository lacks; lineal pull may bring it", n.ID.Short())
		}
	}
	// A run that was not traced has one gap for all of its edges.
	isTold := func(run *Run) bool { return run != nil && run.Watch != repro.Traced }
	for _, e := range r.Edges {
		from, to := r.nodes[e.From], r.nodes[e.To]
		switch {
		case e.Evidence != lineage.Declared || from == nil || to == nil || from.Kind == lineage.KindRow || to.Kind == lineage.KindRow:
		case isTold(r.runs[e.From]) || isTold(r.runs[e.To]):
		case r.runs[e.To] != nil:
			r.gapAt(e.From, OnlyDeclared, "%s was declared as an input of %s, which was not seen to read it", from, to)
		case r.runs[e.From] != nil:
			r.gapAt(e.To, OnlyDeclared, "%s was declared as an output of %s, which was not seen to write it", to, from)
		case r.versions[e.To] != nil && len(from.Aliases) > 0 && from.Name == to.Name:
			r.gapAt(e.To, OnlyDeclared, "%s is said to be %s too, but no import shows that its bytes came from there", to, from.Aliases[0])
		default:
			r.gapAt(e.From, OnlyDeclared, "that %s leads to %s is only declared", from, to)
		}
	}
}
