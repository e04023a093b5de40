package ingest

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"lineal/lineage"
	"lineal/lineage/sql"
	"lineal/snapshot"
)

// follow notes the tables that a statement empties, and returns the schemas that it leaves.
// A table that is gone keeps its last.
func (r *replay) follow(changes []sql.Change, at time.Time) (schemas []*lineage.Fact) {
	done := map[sql.Table]bool{{}: true}
	for _, c := range changes {
		if c.Empties {
			r.emptied[r.catalog.Name(c.Table)] = r.tick(at)
		}
		done[c.Table] = done[c.Table] || c.Kind == sql.TableDropped || c.Kind == sql.TableRenamed
		for _, t := range []sql.Table{c.Table, c.NewTable} {
			if !done[t] && !t.Temporary {
				done[t], schemas = true, append(schemas, schemaFact(r.catalog.Name(t), r.catalog.Fields(t)))
			}
		}
	}
	return schemas
}

// endEmptied ends the edges of the statements that filled a table before it was dropped or
// made anew. A table that others are made from, and that nothing has filled since, keeps
// them: it is the only way from its sources to those others. Each round may free more.
func (r *replay) endEmptied(path string) error {
	waiting := slices.SortedFunc(maps.Keys(r.emptied), func(a, b lineage.Name) int { return strings.Compare(a.String(), b.String()) })
	for {
		var facts []*lineage.Fact
		waiting = slices.DeleteFunc(waiting, func(table lineage.Name) bool {
			at := r.emptied[table]
			stale, refilled := r.writers(table, at)
			if stale != nil && !refilled && slices.ContainsFunc(r.around(table, lineage.Downstream).Nodes, isOtherAsset) {
				return false
			}
			for _, job := range stale {
				if f := ending(job, table); r.ready(f, at, path, 1) {
					facts = append(facts, f)
				}
			}
			return true
		})
		if err := r.store(slices.Values(facts)); err != nil || facts == nil {
			return err
		}
	}
}

func isOtherAsset(n *lineage.Node) bool { return n.Depth > 0 && n.Kind != lineage.KindJob }

// around returns what is one hop from a table.
func (r *replay) around(table lineage.Name, way lineage.Direction) (near *lineage.Result) {
	subject, err := r.graph.Locate(r.ctx, table)
	if err == nil {
		near, err = r.graph.Explore(r.ctx, subject, lineage.Query{Direction: way, Depth: 1, Assets: true})
	}
	if err != nil && !errors.Is(err, snapshot.ErrUnknown) {
		r.err = cmp.Or(r.err, err)
	}
	return cmp.Or(near, &lineage.Result{})
}

// writers returns the jobs of logs that last filled a table before a time and still have
// inputs, and whether anything has filled it since.
func (r *replay) writers(table lineage.Name, at time.Time) (stale []lineage.Name, refilled bool) {
	near, last, reads := r.around(table, lineage.Upstream), map[snapshot.ID]time.Time{}, map[snapshot.ID]bool{}
	for _, e := range near.Edges {
		if reads[e.To] = reads[e.To] || !e.Past; e.To == near.Nodes[0].ID {
			last[e.From] = e.LastSeen
		}
	}
	for _, n := range near.Nodes {
		if wrote, writes := last[n.ID]; writes && wrote.After(at) {
			refilled = true
		} else if writes && reads[n.ID] && n.Kind == lineage.KindJob && n.Namespace == r.space && fills(n.Name, table.Name) {
			stale = append(stale, nameOf(n))
		}
	}
	return stale, refilled
}

// fills reports whether a job is named as [replay.jobs] names those that write a table.
func fills(job, table string) bool {
	_, rest, _ := strings.Cut(job, ":")
	return job == "view:"+table || strings.HasPrefix(rest, table+":") && len(rest) == len(table)+1+markSize
}
