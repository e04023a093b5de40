package repro

import (
	"context"
	"fmt"

	"lineal/lineage"
	"lineal/snapshot"
)

// findBeside searches the tables that went into what the erased row went into, and were not
// made from it. It stops at the first version of each dataset that has the key.
func (r *Reach) findBeside(ctx context.Context, repo *snapshot.Repository, g *lineage.Graph, plan *snapshot.Erasure, down []*lineage.Node) error {
	var subjects []snapshot.ID
	below, listed := map[snapshot.ID]bool{}, map[string]bool{}
	for _, n := range down {
		if below[n.ID] = true; n.Namespace == "" && (n.Version != "" || n.Kind == lineage.KindRun) {
			subjects = append(subjects, n.ID)
		}
	}
	for _, n := range r.Holding {
		listed[n.Name] = true
	}
	up, err := g.Walk(ctx, subjects, lineage.Query{Direction: lineage.Upstream})
	if err != nil {
		return err
	}
	for _, n := range up.Nodes {
		if below[n.ID] || listed[n.Name] || n.Version == "" || n.Namespace != "" || n.Expired || n.Kind == "model" || n.Kind == "metric" {
			continue
		}
		v, err := repo.Version(ctx, n.ID)
		if err != nil {
			return err
		}
		// Most inputs have no such column, so the files that lack it are not listed.
		if found, _, err := plan.Survivors(ctx, v); err != nil {
			r.Unsearched = append(r.Unsearched, fmt.Sprintf("%s: %v", v, err))
		} else if found {
			listed[n.Name], r.Beside = true, append(r.Beside, n)
		}
	}
	return context.Cause(ctx)
}
