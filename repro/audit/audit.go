// Package audit gathers the evidence behind a model or any other version, and
// says what the records do not show. Start at [Of].
package audit

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"lineal/lineage"
	"lineal/repro"
	"lineal/snapshot"
)

// A Report is all that the records show of a subject.
type Report struct {
	// Content is the BLAKE3 of the subject, if it was found by its bytes.
	Content snapshot.ID `json:"content,omitzero"`
	// Subjects has every version or run that the name stands for, newest first.
	Subjects []Subject `json:"subjects"`
	// The graph is everything upstream of them.
	*lineage.Result
	// Versions and Runs give the details of its nodes.
	Versions []*Version `json:"versions"`
	Runs     []*Run     `json:"runs"`
	// Gaps says what was not captured, or is no longer there.
	Gaps []string `json:"gaps"`

	written []snapshot.ID
}

// A Subject is one thing that was audited.
type Subject struct {
	// Version is zero if a run was named. Path is set for a part of a version.
	Version snapshot.ID `json:"version,omitzero"`
	Path    string      `json:"path,omitempty"`
	// Run is the run that wrote it, if one did.
	Run snapshot.ID `json:"run,omitzero"`
}

// A Version is a version and who made it.
type Version struct {
	ID snapshot.ID `json:"version"`
	*snapshot.Version
	snapshot.Note
}

// A Run is a run, its environment, and the replays that have tested it.
type Run struct {
	*repro.Run
	Software repro.Environment `json:"environment"`
	Repeats  []*repro.Run      `json:"repeats"`
}

// Of audits what a name stands for, as in [repro.Find].
func Of(ctx context.Context, repo *snapshot.Repository, name string) (*Report, error) {
	subject, err := repro.Find(ctx, repo, name)
	if err != nil {
		return nil, err
	}
	r := &Report{Content: subject.Content, Versions: []*Version{}, Runs: []*Run{}, Gaps: []string{}, written: subject.Written}
	for _, m := range subject.Matches {
		s := Subject{Path: m.Path}
		if m.Version != nil {
			s.Version = m.ID
		}
		if maker, err := repro.Maker(ctx, repo, m); err != nil {
			return nil, err
		} else if maker != nil {
			s.Run = maker.ID
		}
		r.Subjects = append(r.Subjects, s)
	}
	if r.Result, err = lineage.Open(repo).Walk(ctx, subject.IDs(), lineage.Query{Written: subject.Written}); err != nil {
		return nil, err
	}
	for _, n := range r.Nodes {
		if n.Kind == lineage.KindRun {
			err = r.addRun(ctx, repo, n)
		} else if n.Version != "" {
			err = r.addVersion(ctx, repo, n)
		}
		if err != nil {
			return nil, err
		}
	}
	return r, nil
}

func (r *Report) gap(format string, args ...any) {
	r.Gaps = append(r.Gaps, fmt.Sprintf(format, args...))
}

func (r *Report) addRun(ctx context.Context, repo *snapshot.Repository, n *lineage.Node) (err error) {
	run := &Run{}
	if run.Run, err = repro.Load(ctx, repo, n.ID); err != nil {
		return err
	}
	if run.Run, err = run.Whole(ctx, repo); err != nil {
		return err
	}
	if run.Software, err = run.Environment(ctx, repo); err != nil {
		return err
	}
	erased, err := run.Erased(ctx, repo)
	if r.Gaps = append(r.Gaps, erased...); err != nil {
		return err
	}
	repeats, err := run.Run.Repeats(ctx, repo)
	run.Repeats, r.Runs = append([]*repro.Run{}, repeats...), append(r.Runs, run)
	if run.Status != lineage.Succeeded {
		r.gap("%s is marked as %s", run, run.Status)
	}
	if run.Watch != repro.Traced && run.Replays.IsZero() {
		r.gap("%s was not traced (%s), so its %d inputs are as declared; other datasets, ignored files and the network were not watched", run, run.Untraced, len(run.Inputs))
	}
	if len(run.Hosts) > 0 && !slices.ContainsFunc(run.Warnings, func(text string) bool { return strings.Contains(text, run.Hosts[0]) }) {
		r.gap("%s reached for %s on its own machine, and what it got there was not captured", run, strings.Join(run.Hosts, ", "))
	}
	if run.Stdin == "|" {
		r.gap("%s had a pipe for its standard input, and what came through that was not captured", run)
	}
	for _, warning := range run.Warnings {
		r.gap("%s: %s", run, warning)
	}
	for _, out := range run.Outputs {
		isInput := slices.ContainsFunc(run.Inputs, func(in repro.Input) bool { return in.Dataset == out.Dataset })
		if n := r.Node(out.Version); n != nil && !isInput && !out.Covers("") && !slices.Contains(r.written, n.ID) {
			r.gap("%s wrote only a part of %s; its other files were there before, and are taken to come from the version before it", run, n)
		}
	}
	return err
}

func (r *Report) addVersion(ctx context.Context, repo *snapshot.Repository, n *lineage.Node) error {
	v, err := repo.Version(ctx, n.ID)
	if err != nil {
		return err
	}
	note, err := repo.Note(ctx, v.Note)
	if r.Versions = append(r.Versions, &Version{v.ID, v, note}); err != nil {
		return err
	}
	erased, err := repro.ErasedFrom(ctx, repo, v.Root, n.String())
	if r.Gaps = append(r.Gaps, erased...); err != nil {
		return err
	}
	if v.Expired {
		r.gap("%s was expired: its names and ids remain, but not its bytes", n)
	}
	if !v.Run.IsZero() || v.Origin != nil {
		return nil
	}
	if n.Depth == 0 || v.Kind == "model" {
		r.gap("%s was committed as it was found: no recorded run made it", n)
	}
	for _, id := range v.Parents {
		if parent, err := repo.Version(ctx, id); err == nil && !parent.Run.IsZero() {
			r.gap("%s replaced the output of run %s, and how it was changed is not recorded", n, parent.Run.Short())
		}
	}
	return nil
}

// Run returns the report's run with the given id, or nil.
func (r *Report) Run(id snapshot.ID) *Run {
	if i := slices.IndexFunc(r.Runs, func(run *Run) bool { return run.ID == id || slices.Contains(run.Members, id) }); i >= 0 {
		return r.Runs[i]
	}
	return nil
}

// Version returns the report's version with the given id, or nil.
func (r *Report) Version(id snapshot.ID) *Version {
	if i := slices.IndexFunc(r.Versions, func(v *Version) bool { return v.ID == id }); i >= 0 {
		return r.Versions[i]
	}
	return nil
}
