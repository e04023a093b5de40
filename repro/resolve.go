package repro

import (
	"context"
	"errors"
	"strings"

	"lineal/lineage"
	"lineal/snapshot"
)

// Resolve is [snapshot.Repository.Resolve] that also takes RUN[:PATH], for a run's
// code. Such a target has no place in the workspace.
func Resolve(ctx context.Context, repo *snapshot.Repository, ref string) (*snapshot.Target, error) {
	t, err := repo.Resolve(ctx, ref)
	if !errors.Is(err, snapshot.ErrUnknown) {
		return t, err
	}
	name, inner, _ := strings.Cut(ref, ":")
	id, runErr := lineage.FindRun(ctx, repo, name)
	if errors.Is(runErr, snapshot.ErrUnknown) && name != "last" {
		return nil, err
	} else if runErr != nil {
		return nil, runErr
	}
	r, err := Load(ctx, repo, id)
	if err != nil {
		return nil, err
	}
	t = &snapshot.Target{Version: &snapshot.Version{ID: id, Dataset: "code of run", Root: r.Code, Outside: true}, Path: inner}
	return t, repo.Lookup(ctx, t)
}
