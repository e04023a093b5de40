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

// A RowReport adds one row to a report.
type RowReport struct {
	*Report
	// Rows is the walk from the row, whose nodes the report's graph has too. It goes upstream
	// from a table's own row, and to a model from the rows behind it.
	Rows *lineage.Result   `json:"-"`
	Way  lineage.Direction `json:"-"`
	// Found is unset if no table behind a model has the row.
	Found bool `json:"row_found"`
	// Readings say which inputs of a model's own run have it, or a row that was made from it.
	Readings []string `json:"row_readings"`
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
	r := &RowReport{Report: report, Rows: &lineage.Result{}, Readings: []string{}}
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
	if r.Way == lineage.Downstream {
		err = r.searchBehind(ctx, l, tables, key, row)
	} else {
		err = r.followOwn(ctx, l, tables, key, row)
	}
	if err != nil {
		return nil, err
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
	r.tagRows(r.Rows.Nodes...)
	r.sayWhereRead()
	merge(r.Result, rowsOnly, 0)
	return r, nil
}

func (r *RowReport) followOwn(ctx context.Context, l rows.Lineage, tables []*snapshot.Target, key, row []string) error {
	for _, t := range tables {
		answer, err := l.Follow(ctx, []rows.Start{{Target: t, Key: key, Row: row}}, lineage.Query{Limit: rowLimit})
		if err != nil {
			return err
		}
		r.add(answer)
	}
	return nil
}

// searchBehind looks in each table by the given key, or else by its own. It then tries the rest by
// the columns in which the row was found, as a customer's purchases have her id under another key.
func (r *RowReport) searchBehind(ctx context.Context, l rows.Lineage, tables []*snapshot.Target, key, row []string) error {
	keys, failures, settled, searched := [][]string{key}, map[*snapshot.Target]error{}, map[*snapshot.Target]bool{}, false
	for i := 0; i < len(keys); i++ {
		for _, t := range tables {
			if settled[t] {
				continue
			}
			answer, err := l.Follow(ctx, []rows.Start{{Target: t, Key: keys[i], Row: row}}, lineage.Query{Direction: lineage.Downstream, Limit: rowLimit})
			switch missed, isNear := errors.AsType[*snapshot.NearError](err); {
			case ctx.Err() != nil:
				return context.Cause(ctx)
			case errors.Is(err, rows.ErrNoSecret):
				return err
			case errors.Is(err, table.ErrNoRow):
				searched = true
				delete(failures, t)
				for j := 0; isNear && j < len(missed.Near); j++ {
					r.caveat(missed.Near[j].String())
				}
			case err != nil && i == 0:
				failures[t] = err
			case err != nil:
			case !hasRow(answer):
				r.caveat(fmt.Sprintf("%s was not searched for the row: %v", t, answer.Unsearched[0]))
				r.addCaveats(answer)
				searched, settled[t] = true, true
			default:
				if key == nil && !slices.ContainsFunc(keys, func(old []string) bool { return slices.Equal(old, answer.Key) }) {
					keys = append(keys, answer.Key)
				}
				r.add(answer)
				searched, settled[t] = true, true
			}
		}
	}
	for _, t := range tables {
		if err := failures[t]; err != nil && !searched {
			return fmt.Errorf("no table behind %s could be searched for the row: %w", r.Answer.Subject, err)
		} else if err != nil && !settled[t] {
			r.gap("%s was not searched for the row: %v", t, err)
		}
	}
	return nil
}

// sayWhereRead tells which inputs of the runs that made the subjects have the row, or one made from it.
func (r *RowReport) sayWhereRead() {
	for _, s := range r.Subjects {
		run := r.Run(s.Run)
		for i := 0; run != nil && r.Way == lineage.Downstream && i < len(run.Inputs); i++ {
			in := run.Inputs[i]
			at := slices.IndexFunc(r.Rows.Nodes, func(n *lineage.Node) bool { return n.Kind == lineage.KindRow && n.Version == in.Version.String() })
			if at < 0 {
				continue
			}
			text := fmt.Sprintf("%s had it in its input %s", run, r.Name(in.Version))
			if isHeldOut(r.Rows.Nodes[at]) {
				text += ", which is named like a test set"
			}
			if !slices.Contains(r.Readings, text) {
				r.Readings = append(r.Readings, text)
			}
		}
	}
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
