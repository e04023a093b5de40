package repro

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"lineal/lineage"
	"lineal/snapshot"
)

// MadeBy returns those of the versions that a run of the job made.
func MadeBy(ctx context.Context, repo *snapshot.Repository, job string, versions []*snapshot.Version) (made []*snapshot.Version, err error) {
	for _, v := range versions {
		if v.Run.IsZero() {
			continue
		}
		record, err := repo.Record(ctx, v.Run)
		if err != nil {
			return nil, err
		}
		if start, ok := lineage.StartOf(record); ok && start.Job == job {
			made = append(made, v)
		}
	}
	return made, nil
}

// ResolveToExpire is [ResolveVersions] for a caller that gives up bytes. RUN stands for every
// version that it or its group made. Of those it spares, with a warning, one that a tag or
// branch points at, and one that holds a file that the run did not write.
func ResolveToExpire(ctx context.Context, repo *snapshot.Repository, ref string) (targets []*snapshot.Target, err error) {
	_, r, err := resolve(ctx, repo, ref)
	if _, inner, _ := strings.Cut(ref, ":"); err != nil || r == nil || inner != "" || len(r.Outputs) == 0 && r.Group == "" {
		return ResolveVersions(ctx, repo, ref)
	}
	if r, err = r.Whole(ctx, repo); err != nil {
		return nil, err
	}
	all, err := r.madeVersions(ctx, repo)
	if err != nil {
		return nil, err
	}
	for _, p := range all {
		if p.version.Expired {
			continue
		}
		if why, err := whySpared(ctx, repo, p.version, all); err != nil {
			return nil, err
		} else if why != "" {
			repo.Options().Warn(fmt.Sprintf("%s is spared, since %s; to give it up, name that version", p.version, why))
		} else {
			targets = append(targets, snapshot.Whole(p.version))
		}
	}
	return targets, nil
}

// A madeVersion is a version that a run made, with what the run wrote of it.
type madeVersion struct {
	version *snapshot.Version
	out     Output
}

// madeVersions returns the run's outputs, and the versions in which an update reused them.
func (r *Run) madeVersions(ctx context.Context, repo *snapshot.Repository) (all []madeVersion, err error) {
	for _, out := range r.Outputs {
		first, err := repo.Version(ctx, out.Version)
		if err != nil {
			return nil, err
		}
		for v, err := range repo.Versions(ctx, out.Dataset) {
			if err != nil {
				return nil, err
			}
			if v.ID == first.ID || !v.Run.IsZero() && v.Run == first.Run && v.Root == first.Root {
				all = append(all, madeVersion{v, out})
			}
		}
	}
	return all, nil
}

// whySpared says why one of a run's versions is not the run's alone, if it is not.
func whySpared(ctx context.Context, repo *snapshot.Repository, v *snapshot.Version, all []madeVersion) (string, error) {
	refs, err := repo.Refs(ctx, v.Dataset)
	if err != nil {
		return "", err
	}
	for _, ref := range refs {
		if ref.Version == v.ID || slices.Contains(ref.Diverged, v.ID) {
			return fmt.Sprintf("the %s %s points at it", ref.Type(), ref.Name), nil
		}
	}
	if slices.ContainsFunc(all, func(p madeVersion) bool { return p.version == v && p.out.Covers("") }) {
		return "", nil
	}
	for item, err := range repo.Walk(ctx, v.Root) {
		if err != nil {
			return "", err
		}
		wrote := func(p madeVersion) bool {
			there := &snapshot.Target{Version: p.version, Path: item.Path}
			return p.version.Dataset == v.Dataset && !p.out.KeptMore && p.out.wrote(item.Path) &&
				(p.version == v || repo.Lookup(ctx, there) == nil && there.Node.ID == item.ID)
		}
		if item.Type != snapshot.Folder && !slices.ContainsFunc(all, wrote) {
			return "it holds files that the run did not write", nil
		}
	}
	return "", nil
}

// Needing returns the runs that could not be replayed without the versions' files,
// and the models that those runs made.
func Needing(ctx context.Context, repo *snapshot.Repository, versions []*snapshot.Version) (runs, models []*lineage.Node, err error) {
	runs = []*lineage.Node{}
	var ids []snapshot.ID
	for _, v := range versions {
		ids = append(ids, v.ID)
	}
	query := lineage.Query{Direction: lineage.Downstream, Depth: 1, Kinds: []string{lineage.KindRun, "model"}}
	result, err := lineage.Open(repo).Walk(ctx, ids, query)
	if err != nil {
		return nil, nil, err
	}
	needs, made := map[snapshot.ID]bool{}, map[snapshot.ID]bool{}
	for _, n := range result.Nodes {
		if n.Kind == lineage.KindRun && !n.Replay {
			runs, needs[n.ID] = append(runs, n), true
		}
	}
	for _, e := range result.Edges {
		made[e.To] = made[e.To] || needs[e.From]
	}
	return runs, slices.DeleteFunc(result.Nodes, func(n *lineage.Node) bool { return n.Kind != "model" || !made[n.ID] }), nil
}
