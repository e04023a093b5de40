package repro

import (
	"context"
	"fmt"
	"slices"

	"lineal/lineage"
	"lineal/lineage/predictions"
	"lineal/lineage/rows"
	"lineal/snapshot"
	"lineal/snapshot/table"
)

// A ServedPrediction is a logged one whose parent is a row that is being erased.
type ServedPrediction struct {
	Dataset string `json:"dataset"`
	ID      string `json:"id"`
}

// findServed looks in the logged batches for parents with the erased key, in the versions that have it.
func (r *Reach) findServed(ctx context.Context, l rows.Lineage, plan *snapshot.Erasure, have map[snapshot.ID]bool) error {
	known := map[predictions.Bound][][]string{}
	// A log names a parent by its table's recorded key, which the erasure may not have used.
	keysIn := func(at predictions.Bound) [][]string {
		if known[at] == nil {
			known[at] = [][]string{plan.Key}
			if v, err := l.Repo.Version(ctx, at.Version); err == nil {
				if keys, _ := l.Keys(ctx, rows.Start{Target: &snapshot.Target{Version: v, Path: at.Path}, Key: plan.Columns, Row: plan.Key}, nil); keys != nil {
					known[at] = keys
				}
			}
		}
		return known[at]
	}
	isErased := func(p predictions.Parent) bool {
		return have[p.Version] && slices.ContainsFunc(keysIn(p.Bound), func(key []string) bool {
			logged := table.KeyValues(len(key), []string{p.Key})
			return len(logged) == len(key) && snapshot.MatchKey(key).Compare(func(i int) []byte { return []byte(logged[i]) }) == snapshot.SameKey
		})
	}
	log, listed := predictions.Log{Repo: l.Repo, Graph: l.Graph}, map[ServedPrediction]bool{}
	for _, n := range r.Predictions {
		v, err := l.Repo.Version(ctx, n.ID)
		if err != nil {
			return err
		}
		if logged, err := log.Holds(ctx, v); err != nil {
			return err
		} else if !logged || v.Expired {
			continue
		}
		ids, err := log.Children(ctx, v, isErased)
		if err != nil {
			r.Unsearched = append(r.Unsearched, fmt.Sprintf("%s: %v", v, err))
		}
		for _, id := range ids {
			if p := (ServedPrediction{v.Dataset, id}); !listed[p] {
				listed[p], r.Served = true, append(r.Served, p)
			}
		}
	}
	return context.Cause(ctx)
}

// downFrom walks downstream, and on over the row links that no run made.
func downFrom(ctx context.Context, l rows.Lineage, subjects []snapshot.ID) (*lineage.Result, error) {
	asked := map[snapshot.ID]bool{}
	for {
		result, err := l.Graph.Walk(ctx, subjects, lineage.Query{Direction: lineage.Downstream})
		if err != nil {
			return nil, err
		}
		before := len(subjects)
		for _, n := range result.Nodes {
			if n.Version == "" || asked[n.ID] {
				continue
			}
			made, err := l.Claimed(ctx, n.ID)
			if asked[n.ID], subjects = true, append(subjects, made...); err != nil {
				return nil, err
			}
		}
		if len(subjects) == before {
			return result, nil
		}
	}
}
