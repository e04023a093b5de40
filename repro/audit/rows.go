package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"lineal/lineage"
	"lineal/lineage/rows"
	"lineal/snapshot"
	"lineal/snapshot/table"
)

// rowLimit bounds the nodes that are listed from one row.
const rowLimit = 1000

// merge adds another part of the graph, which lies some hops further on.
func merge(into, from *lineage.Result, hops int) {
	nodes, edges := map[snapshot.ID]*lineage.Node{}, map[[2]snapshot.ID]int{}
	for _, n := range into.Nodes {
		nodes[n.ID] = n
	}
	for i, e := range into.Edges {
		edges[[2]snapshot.ID{e.From, e.To}] = i
	}
	for _, n := range from.Nodes {
		if old := nodes[n.ID]; old != nil {
			old.Depth, old.More = min(old.Depth, n.Depth+hops), old.More && n.More
		} else {
			moved := *n
			moved.Depth, into.Nodes = n.Depth+hops, append(into.Nodes, &moved)
		}
	}
	for _, e := range from.Edges {
		if i, ok := edges[[2]snapshot.ID{e.From, e.To}]; ok {
			into.Edges[i].Uncertain = into.Edges[i].Uncertain && e.Uncertain
		} else {
			into.Edges = append(into.Edges, e)
		}
	}
	into.Truncated = into.Truncated || from.Truncated
	slices.SortStableFunc(into.Nodes, func(a, b *lineage.Node) int { return a.Depth - b.Depth })
}

// A RowReport adds one row to a report.
type RowReport struct {
	*Report
	// Rows is the walk from the row, whose nodes the report's graph has too. It goes upstream
	// from a table's own row, and to a model from the rows behind it.
	Rows *lineage.Result   `json:"-"`
	Way  lineage.Direction `json:"-"`
	// Found is unset if no table behind a model has the row.
	Found bool `json:"row_found"`
	// Caveats are the gaps that bear on where the row went.
	Caveats []string `json:"-"`
}

// OfRow is [OfName], and then follows the row of a table that has a key. For a model, it follows the
// rows with that key in every table behind it. The key's columns default to the recorded ones.
func OfRow(ctx context.Context, l rows.Lineage, name string, key, row []string) (*RowReport, error) {
	report, err := OfName(ctx, l, name)
	if err != nil {
		return nil, err
	}
	r := &RowReport{Report: report, Rows: &lineage.Result{}}
	var tables []*snapshot.Target
	for _, s := range r.Subjects {
		if v := r.Version(s.Version); v != nil && v.Kind != "model" {
			tables = append(tables, &snapshot.Target{Version: v.Version, Path: s.Path})
		}
	}
	if tables == nil {
		r.Way = lineage.Downstream
		if tables, err = r.tablesBehind(ctx, l.Repo); err != nil {
			return nil, err
		}
	}
	for _, t := range tables {
		answer, err := l.Follow(ctx, []rows.Start{{Target: t, Key: key, Row: row}}, lineage.Query{Direction: r.Way, Limit: rowLimit})
		switch behind := r.Way == lineage.Downstream; {
		case behind && errors.Is(err, table.ErrNoRow):
			if missed, ok := errors.AsType[*snapshot.NearError](err); ok {
				for _, near := range missed.Near {
					r.caveat(near.String())
				}
			} else if errors.Is(err, rows.ErrNoSecret) {
				return nil, err
			}
		case behind && err != nil && ctx.Err() == nil:
			r.gap("%s was not searched for the row: %v", t, err)
		case err != nil:
			return nil, err
		case behind && !hasRow(answer):
			r.caveat(fmt.Sprintf("%s was not searched for the row: %s", t, answer.Notes[0]))
			r.addCaveats(answer)
		default:
			r.add(answer)
		}
	}
	// A row is as deep as its table.
	for _, n := range r.Rows.Nodes {
		if id, err := snapshot.ParseID(n.Version); err == nil && r.Way == lineage.Downstream {
			n.Depth = r.Node(id).Depth
		}
	}
	rowsOnly := &lineage.Result{Nodes: r.Rows.Nodes, Edges: r.Rows.Edges, Truncated: r.Rows.Truncated}
	if r.Way == lineage.Downstream {
		rowsOnly.Nodes = slices.DeleteFunc(slices.Clone(rowsOnly.Nodes), func(n *lineage.Node) bool { return n.Kind != lineage.KindRow })
	}
	merge(r.Result, rowsOnly, 0)
	return r, nil
}

func (r *RowReport) tablesBehind(ctx context.Context, repo *snapshot.Repository) (all []*snapshot.Target, err error) {
	for _, v := range slices.Backward(r.Versions) {
		if v.Kind == "model" || v.Kind == "metric" {
			continue
		} else if v.Expired {
			r.gap("%s was not searched for the row, since it is expired", v.Version)
			continue
		}
		tables, err := rows.Tables(ctx, repo, snapshot.Whole(v.Version))
		if err != nil {
			return nil, err
		} else if tables == nil {
			r.gap("%s was not searched for the row, since it is no table", v.Version)
		}
		all = append(all, tables...)
	}
	return all, nil
}

// hasRow reports whether a walk began at a row. If not, its first note says why.
func hasRow(answer *rows.Answer) bool {
	return slices.ContainsFunc(answer.Nodes, func(n *lineage.Node) bool { return n.Depth == 0 && n.Kind == lineage.KindRow })
}

func (r *RowReport) caveat(text string) {
	if !slices.Contains(r.Caveats, text) {
		r.Caveats = append(r.Caveats, text)
		r.gap("%s", text)
	}
}

// addCaveats takes those of a walk that are about the versions in the report.
func (r *RowReport) addCaveats(answer *rows.Answer) {
	for _, c := range answer.Caveats {
		if r.Node(c.Version) != nil {
			r.caveat(c.Text)
		}
	}
}

// add takes in a walk. Of one downstream it keeps only what is behind the subjects.
func (r *RowReport) add(answer *rows.Answer) {
	if r.Found = r.Found || hasRow(answer); r.Way == lineage.Downstream {
		kept := map[snapshot.ID]bool{}
		answer.Nodes = slices.DeleteFunc(answer.Nodes, func(n *lineage.Node) bool {
			id := n.ID
			if n.Kind == lineage.KindRow {
				id, _ = snapshot.ParseID(n.Version)
			}
			kept[n.ID] = r.Node(id) != nil && n.Namespace == ""
			return !kept[n.ID]
		})
		answer.Edges = slices.DeleteFunc(answer.Edges, func(e lineage.Edge) bool { return !kept[e.From] || !kept[e.To] })
	}
	r.addCaveats(answer)
	for _, note := range answer.Notes {
		if r.Way == lineage.Upstream && !slices.Contains(r.Gaps, note) {
			r.gap("%s", note)
		}
	}
	merge(r.Rows, answer.Result, 0)
}
