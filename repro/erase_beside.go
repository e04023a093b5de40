package repro

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"lineal/lineage"
	"lineal/snapshot"
	"lineal/snapshot/table"
)

// findBeside searches the tables that went into what the erased row went into, and were not
// made from it. Of each dataset it takes the newest version that has the key, used or not.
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
		if below[n.ID] || listed[n.Name] || n.Version == "" || n.Namespace != "" || n.Kind == "model" || n.Kind == "metric" {
			continue
		}
		listed[n.Name] = true
		v, unsearched, err := plan.NewestSurvivor(ctx, n.Name)
		// Most inputs have no such column, so the files that lack it are not listed.
		r.BesideUnsearched = append(r.BesideUnsearched, slices.DeleteFunc(unsearched, lacksColumn)...)
		switch {
		case err != nil:
			r.BesideUnsearched = append(r.BesideUnsearched, fmt.Sprintf("%s: %v", n.Name, err))
		case v == nil:
		case v.ID == n.ID:
			r.Beside = append(r.Beside, n)
		default:
			r.Beside = append(r.Beside, &lineage.Node{ID: v.ID, Kind: n.Kind, Name: n.Name, Version: v.ID.String(), Time: v.Time, Depth: n.Depth})
		}
	}
	return context.Cause(ctx)
}

// lacksColumn reports whether that is the reason for which a file was not searched.
func lacksColumn(reason string) bool {
	return strings.Contains(reason, " "+table.ErrNoColumn.Error()+` "`)
}
