package repro

import (
	"context"
	"fmt"
	"slices"

	"lineal/lineage"
	"lineal/snapshot"
)

// MadeBy returns those of the versions that a run of the job made, to be expired. It spares,
// with a warning, the job's present result: what its newest good run made, and a name still means.
func MadeBy(ctx context.Context, repo *snapshot.Repository, job string, versions []*snapshot.Version) (made []*snapshot.Version, err error) {
	newest, err := newestResult(ctx, repo, job)
	if err != nil {
		return nil, err
	}
	for _, v := range versions {
		if v.Run.IsZero() {
			continue
		}
		record, err := repo.Record(ctx, v.Run)
		if err != nil {
			return nil, err
		}
		if start, ok := lineage.StartOf(record); !ok || start.Job != job {
			continue
		}
		if newest != nil && (v.Run == newest.ID || slices.Contains(newest.Members, v.Run)) {
			if head, err := repo.Head(ctx, v.Dataset); err == nil && head.Version.ID == v.ID {
				repo.Options().Warn(fmt.Sprintf("%s is spared, as the newest result of %s; to give that up too: lineal expire %s", v, job, v))
				continue
			}
		}
		made = append(made, v)
	}
	return made, nil
}

// newestResult returns the job's newest run that succeeded and stored something, or nil.
func newestResult(ctx context.Context, repo *snapshot.Repository, job string) (*Run, error) {
	for record, err := range repo.Records(ctx, lineage.KindRun) {
		if err != nil {
			return nil, err
		}
		if start, _ := lineage.StartOf(record); start.Job != job || !start.Replays.IsZero() {
			continue
		}
		if r, err := load(ctx, repo, record); err != nil {
			return nil, err
		} else if r.Status == lineage.Succeeded && len(r.Outputs) > 0 {
			return r.Whole(ctx, repo)
		}
	}
	return nil, nil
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
