package repro

import (
	"context"
	"fmt"
	"slices"

	"lineal/repro/internal/slash"
	"lineal/snapshot"
)

// A Step is a run whose outputs are out of date.
type Step struct {
	Run *Run
	// Outputs are the datasets that still hold what it made.
	Outputs []string
	// Reasons say what has changed since, or which input is stale itself.
	Reasons []string

	// after has the steps whose outputs it read, with the name of each.
	after []dependency
	// pinned is set if it keeps its own variables, as one of a sweep over them.
	pinned bool
	// overlook has what later runs of the same command used, and so answer for.
	overlook map[string]bool
}

type dependency struct {
	on      *Step
	dataset string
}

// Stale returns the runs behind the datasets' files whose code, inputs or variables have
// changed, each after those that it depends on. A later run of the same command
// answers for an earlier one, as far as it used the same files. A run whose outputs were
// all expired counts only if another needs them.
func Stale(ctx context.Context, w *snapshot.Workspace, datasets []*snapshot.DatasetStatus) ([]*Step, error) {
	p, err := pipelineOf(ctx, w, datasets)
	if err != nil {
		return nil, err
	}
	return p.stale(ctx)
}

func (p *pipeline) stale(ctx context.Context) (stale []*Step, err error) {
	for _, step := range p.steps {
		if step.Reasons, err = p.ownReasons(ctx, step); err != nil {
			return nil, fmt.Errorf("check %s: %w", step.Run, err)
		}
		for _, d := range step.after {
			if reason := "the input " + d.dataset + " is stale"; len(d.on.Reasons) > 0 && !slices.Contains(step.Reasons, reason) {
				step.Reasons = append(step.Reasons, reason)
			}
		}
		if len(step.Reasons) > 0 {
			stale = append(stale, step)
		}
	}
	return stale, nil
}

// missing returns the outputs that lack what a step made, which is neither stale nor expired.
func (p *pipeline) missing() (datasets []string) {
	for _, step := range p.steps {
		for _, dataset := range step.Outputs {
			st, out := p.statuses[dataset], step.Run.output(dataset)
			if len(step.Reasons) > 0 || st == nil || out == nil || st.Version == nil || st.Version.Expired {
				continue
			}
			if st.State == snapshot.Missing || st.State == snapshot.Modified && slices.ContainsFunc(st.Changes.Removed, out.wrote) {
				datasets = append(datasets, dataset)
			}
		}
	}
	slices.Sort(datasets)
	return slices.Compact(datasets)
}

// ownReasons says why a step must run, whatever those before it do.
func (x *inspector) ownReasons(ctx context.Context, step *Step) ([]string, error) {
	reasons, err := x.reasons(ctx, step.Run, step.overlook)
	if names := step.Run.changedVariables(); len(names) > 0 && !step.pinned {
		reasons = append(reasons, "the variable "+slash.Some(names)+" has changed")
	}
	for _, out := range step.Run.Outputs {
		if err != nil || !slices.Contains(step.Outputs, out.Dataset) {
			continue
		}
		var st *snapshot.DatasetStatus
		if st, err = x.status(ctx, out.Dataset); err == nil && st.State == snapshot.Other && st.Version.Standing == snapshot.Failed && x.spoiled(ctx, st.Version, out) {
			reasons = append(reasons, out.Dataset+" holds what a failed run left")
		}
	}
	return reasons, err
}

// spoiled reports whether a failed run's version has other files where an output was.
func (x *inspector) spoiled(ctx context.Context, failed *snapshot.Version, out Output) bool {
	v, err := x.w.Version(ctx, out.Version)
	if err != nil {
		return true
	}
	changes, err := x.w.Diff(ctx, v.Root, failed.Root)
	return err != nil || slices.ContainsFunc(slices.Concat(changes.Modified, changes.Removed), out.wrote)
}
