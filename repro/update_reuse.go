package repro

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"lineal/lineage"
	"lineal/repro/internal/env"
	"lineal/repro/internal/observe"
	"lineal/repro/internal/redact"
	"lineal/repro/internal/settings"
	"lineal/repro/internal/slash"
	"lineal/snapshot"
)

// maxCandidates bounds the runs of one command line whose results are considered.
const maxCandidates = 200

// reuse restores the outputs of a recorded run that had the same code, inputs, variables
// and environment as the command would have now. It returns that run, or nil.
func (u *Update) reuse(ctx context.Context, x *inspector, step *Step, q env.Query) (*Run, error) {
	stale := step.Run
	about, err := u.w.About(ctx, stale.recipe())
	if err != nil {
		return nil, err
	}
	for _, record := range slices.Backward(about[max(0, len(about)-maxCandidates):]) {
		r, err := load(ctx, u.w.Repository, record)
		if err != nil || r.Stdin != stale.Stdin || !r.isReusable(q.Env) || !r.madeAll(step.Outputs) {
			continue
		}
		if reasons, err := x.reasons(ctx, r, nil); err != nil || len(reasons) > 0 || !u.hasSameInputs(ctx, r) || !u.hasSameEnvironment(ctx, r, q) {
			continue
		}
		// A restore may not take files that the command itself would leave alone.
		err = u.restoreOutputs(ctx, r)
		if _, unsaved := errors.AsType[*snapshot.UnsavedError](err); !unsaved && !errors.Is(err, snapshot.ErrExpired) {
			return r, err
		}
	}
	return nil, context.Cause(ctx)
}

func (r *Run) madeAll(datasets []string) bool {
	return !slices.ContainsFunc(datasets, func(dataset string) bool {
		return !slices.ContainsFunc(r.Outputs, func(out Output) bool { return shape(out.Dataset) == shape(dataset) })
	})
}

// isReusable reports whether all that a run depended on and made is known, and the
// variables are as it had them.
func (r *Run) isReusable(vars []string) bool {
	if r.Status != lineage.Succeeded || len(r.Outputs) == 0 || len(r.Unstored) > 0 || r.Blind || r.Watch == Unwatched || r.Group != "" || slices.ContainsFunc(r.Hosts, isFar) {
		return false
	}
	if slices.ContainsFunc(r.Outputs, func(out Output) bool { return !out.Covers("") || out.Source != "" || r.input(out.Dataset) != nil }) {
		return false
	}
	now := Manifest{Declared: r.Declared}
	now.setVariables(vars, r.Named, redact.New(vars, r.Declared.Secrets))
	matter := func(all map[string]string) map[string]string {
		all = maps.Clone(all)
		maps.DeleteFunc(all, func(name, value string) bool {
			return len(redact.Needs(value)) > 0 || !r.names(name) && (settings.Placement(name) || name == "LANG" || strings.HasPrefix(name, "LC_"))
		})
		return all
	}
	return maps.Equal(matter(now.Variables), matter(r.Variables))
}

// hasSameInputs checks what staleness gives the benefit of the doubt: files that are not
// on this machine, and those that were neither stored nor hashed.
func (u *Update) hasSameInputs(ctx context.Context, r *Run) bool {
	files, err := readListing(ctx, u.w.Repository, r.Listing)
	return err == nil && !slices.ContainsFunc(r.Inputs, func(in Input) bool { return in.Source != "" && isGone(in.Source) }) &&
		!slices.ContainsFunc(files, func(f File) bool {
			return f.Use == HashedOutput || f.Use == Secret && !observe.IsOutside(f.Path) || f.Use == HashedInput && isGone(onDisk(u.w.Root(), f.Path))
		})
}

func (u *Update) hasSameEnvironment(ctx context.Context, r *Run, q env.Query) bool {
	recorded, err := r.Environment(ctx, u.w.Repository)
	found := r.Probe.survey(ctx, q, moves{{from: r.Root, to: u.w.Root()}}.redirect(r.Place.Python))
	found.Locks = recorded.Locks
	return err == nil && !slices.ContainsFunc(env.Drift(recorded, found.Environment, Machine{}, Machine{}), func(d Drift) bool { return !d.IsAddition() })
}

// restoreOutputs makes a run's outputs what their datasets' names mean, and their files.
// It leaves alone those that are forgotten.
func (u *Update) restoreOutputs(ctx context.Context, r *Run) error {
	var targets []*snapshot.Target
	var again []*snapshot.Version
	var forgotten []string
	tracked, err := u.w.Datasets(ctx)
	if err != nil {
		return err
	}
	for _, out := range r.Outputs {
		if !slices.Contains(tracked, out.Dataset) {
			forgotten = append(forgotten, out.Dataset)
			continue
		}
		v, err := u.w.Version(ctx, out.Version)
		if err != nil {
			return err
		} else if v.Expired {
			return snapshot.ErrExpired
		}
		if head, err := u.w.Head(ctx, v.Dataset); err == nil && head.Version.Root == v.Root && head.Version.Run == r.ID {
			targets = append(targets, head)
		} else {
			v = &snapshot.Version{Dataset: v.Dataset, Kind: v.Kind, Key: v.Key, Root: v.Root, Run: r.ID}
			targets, again = append(targets, &snapshot.Target{Version: v, Node: v.Root}), append(again, v)
		}
	}
	if _, err := u.w.Restore(ctx, targets, snapshot.RestoreOptions{DryRun: true}); err != nil {
		return err
	}
	err = u.w.Update(ctx, "update", func(tx *snapshot.Tx) (err error) {
		for _, v := range again {
			err = errors.Join(err, tx.Keep(ctx, v.Root))
		}
		return err
	}, func(tx *snapshot.Tx) (err error) {
		for _, v := range again {
			err = errors.Join(err, tx.Produce(ctx, v))
		}
		return err
	})
	if err == nil {
		_, err = u.w.Restore(ctx, targets, snapshot.RestoreOptions{})
	}
	if err == nil && forgotten != nil {
		u.w.Options().Warn("forgotten, and so not brought up to date: " + slash.Some(forgotten))
	}
	return err
}
