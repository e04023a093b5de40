package repro

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"lineal/lineage"
	"lineal/repro/internal/slash"
	"lineal/snapshot"
)

// Resolve is [snapshot.Repository.Resolve] that also takes a run. RUN is its code, which
// has no place in the workspace. RUN:PATH is what it wrote at that path from the top of
// the workspace, or else what it had there as code or input.
func Resolve(ctx context.Context, repo *snapshot.Repository, ref string) (*snapshot.Target, error) {
	t, r, err := resolve(ctx, repo, ref)
	if r == nil {
		return t, err
	}
	_, inner, _ := strings.Cut(ref, ":")
	return r.at(ctx, repo, inner)
}

// ResolveVersions is [Resolve] for a caller that acts on versions, as to tag them:
// RUN stands for each of its outputs, and never for its code.
func ResolveVersions(ctx context.Context, repo *snapshot.Repository, ref string) (targets []*snapshot.Target, err error) {
	t, r, err := resolve(ctx, repo, ref)
	if _, inner, _ := strings.Cut(ref, ":"); r != nil && inner != "" {
		if t, err = r.at(ctx, repo, inner); err == nil && t.Version.ID == r.ID {
			err = fmt.Errorf("%s is in the code of %s, which is no version", inner, r)
		}
	}
	if err != nil {
		return nil, err
	} else if t != nil {
		return []*snapshot.Target{t}, nil
	}
	if r, err = r.Whole(ctx, repo); err != nil {
		return nil, err
	}
	for _, out := range r.Outputs {
		v, err := repo.Version(ctx, out.Version)
		if err != nil {
			return nil, err
		}
		// Of a group's versions of one dataset, the last has all.
		targets = slices.DeleteFunc(targets, func(t *snapshot.Target) bool { return slices.Contains(v.Parents, t.Version.ID) })
		targets = append(targets, snapshot.Whole(v))
	}
	if len(targets) == 0 {
		return nil, fmt.Errorf("%s stored no output, so it stands for no version", r)
	}
	return targets, nil
}

// resolve returns what a ref names, or else the run that it begins with.
func resolve(ctx context.Context, repo *snapshot.Repository, ref string) (*snapshot.Target, *Run, error) {
	t, err := repo.Resolve(ctx, ref)
	if !errors.Is(err, snapshot.ErrUnknown) {
		return t, nil, err
	}
	name, _, _ := strings.Cut(ref, ":")
	id, runErr := lineage.FindRun(ctx, repo, name)
	if errors.Is(runErr, snapshot.ErrUnknown) && name != "last" {
		return nil, nil, err
	} else if runErr != nil {
		return nil, nil, runErr
	}
	r, err := Load(ctx, repo, id)
	return nil, r, err
}

// at returns what the run left at a path from the top of the workspace.
func (r *Run) at(ctx context.Context, repo *snapshot.Repository, name string) (*snapshot.Target, error) {
	key := strings.Trim(path.Clean("/"+name), "/")
	in := func(dataset string, version snapshot.ID) (*snapshot.Target, error) {
		v, err := repo.Version(ctx, version)
		if err != nil {
			return nil, err
		}
		t := &snapshot.Target{Version: v, Path: slash.Inside(key, dataset)}
		return t, repo.Lookup(ctx, t)
	}
	var outputs []string
	for _, out := range r.Outputs {
		if outputs = append(outputs, out.Dataset); slash.Under(key, out.Dataset) {
			return in(out.Dataset, out.Version)
		}
	}
	for _, input := range r.Inputs {
		if slash.Under(key, input.Dataset) {
			return in(input.Dataset, input.Version)
		}
	}
	t := &snapshot.Target{Version: &snapshot.Version{ID: r.ID, Dataset: "code of run", Root: r.Code, Outside: true}, Path: name}
	err := repo.Lookup(ctx, t)
	if errors.Is(err, snapshot.ErrUnknown) && len(outputs) > 0 {
		err = fmt.Errorf("%w path %s in %s, whose outputs are %s", snapshot.ErrUnknown, name, r, slash.Some(outputs))
	}
	return t, err
}
