package repro

import (
	"context"
	"slices"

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
