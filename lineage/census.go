package lineage

import (
	"context"

	"lineal/lineage/internal/nodes"
)

// A Census counts all that the graph has ever had, before names are joined.
type Census struct {
	Jobs int `json:"jobs"`
	Runs int `json:"runs"`
	// Datasets leaves out the Mentioned names, which only facets or aliases have.
	Datasets  int `json:"datasets"`
	Mentioned int `json:"mentioned"`
	// Reads and Writes are the edges from datasets to jobs, and back.
	Reads  int `json:"dataset_to_job_edges"`
	Writes int `json:"job_to_dataset_edges"`
	// WholeEdges lead from a column to all of a dataset.
	ColumnEdges int `json:"column_edges"`
	WholeEdges  int `json:"dataset_level_column_edges"`
	// Joins are the pairs of names that are said to be one asset.
	Joins int `json:"symlinks"`
}

// eachNode calls visit with every asset and job, forgetting as it goes what the scope
// has read.
func (s *scope) eachNode(ctx context.Context, visit func(nodes.Record)) error {
	for n, count := nodes.Number(1), s.Count(); n <= count; n++ {
		if visit(s.Read(n)); n%1024 == 0 {
			if s.forget(); ctx.Err() != nil {
				return context.Cause(ctx)
			}
		}
	}
	return nil
}

func (c *Census) add(s *scope, node *nodes.Record) {
	switch {
	case node.Class == nodes.Job:
		c.Jobs++
		for range node.Edges(nodes.In) {
			c.Reads++
		}
		for range node.Edges(nodes.Out) {
			c.Writes++
		}
	case node.Class == nodes.Asset && node.Flags&nodes.Stated != 0:
		c.Datasets++
	case node.Class == nodes.Asset:
		c.Mentioned++
	}
	if node.Flags&nodes.Joined != 0 {
		for other, t := range s.ties(node.Number) {
			if other > node.Number && !t.undone {
				c.Joins++
			}
		}
	}
}

// finish counts what is not found from the nodes.
func (c *Census) finish(ctx context.Context, s *scope) error {
	var last nodes.RunID
	for id := range s.RunsAt(nil) {
		if id != last {
			c.Runs, last = c.Runs+1, id
		}
		if c.Runs%1024 == 0 && ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	type edge struct {
		from       nodes.Number
		source, to string
	}
	var asset nodes.Number
	met, values := map[edge]bool{}, map[string]bool{}
	for key := range s.Scan(keyFedBy) {
		if n := nodes.NumberAt(key); n != asset {
			asset, met, values = n, map[edge]bool{}, map[string]bool{}
		}
		for stated := range s.statings(columnsHolder(asset, nodes.NumberAt(key[4:])), facetColumns) {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			} else if values[stated.digest()] {
				continue
			}
			values[stated.digest()] = true
			for to, source := range valueOf[*Columns](s, stated).all() {
				if e := (edge{s.findAsset(source.Name), source.Column, to}); !met[e] && to == "" {
					met[e], c.WholeEdges = true, c.WholeEdges+1
				} else if !met[e] {
					met[e], c.ColumnEdges = true, c.ColumnEdges+1
				}
			}
		}
	}
	return nil
}
