package question

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"lineal/lineage"
	"lineal/lineage/predictions"
	"lineal/lineage/rows"
	"lineal/snapshot"
)

// A Row is the one that a question starts from, if it has Values.
type Row struct{ Key, Values []string }

// ParseRow reads the parameters that name a row.
func ParseRow(values url.Values) (Row, error) {
	row := Row{Key: values["key"], Values: values["row"]}
	switch {
	case row.Values == nil && row.Key != nil:
		return row, &Invalid{"key", "effect only with row", row.Key[0]}
	case slices.Equal(row.Values, []string{""}):
		return row, &Invalid{"row", "a key", ""}
	case row.Values != nil && values.Get("column") != "":
		return row, &Invalid{"row", "no column", values.Get("column")}
	case row.Values != nil && (&reader{Values: values}).flag("assets"):
		return row, &Invalid{"row", "versions", "assets"}
	}
	return row, nil
}

// An Answer is that of trace or impact.
type Answer struct {
	*lineage.Result
	// Notes are set for a row.
	Notes []string `json:"notes,omitzero"`
	// Loops are those that lie within the result.
	Loops []predictions.Loop `json:"loops,omitempty"`
}

// Rows returns the repository's row lineage.
func (a Asker) Rows() rows.Lineage {
	return rows.Lineage{Repo: a.Repo, Graph: a.Graph, Secret: a.RowSecret}
}

// Follow is Walk that may start from a row.
func (a Asker) Follow(ctx context.Context, name lineage.Name, row Row, q lineage.Query) (*Answer, error) {
	if row.Values == nil {
		result, err := a.Walk(ctx, name, q)
		if err != nil {
			return nil, err
		}
		return &Answer{Result: result, Loops: predictions.Loops(result)}, nil
	}
	tables, err := a.tables(ctx, name, q)
	if err != nil {
		return nil, err
	} else if len(tables) == 0 {
		return nil, fmt.Errorf("%w table %s: only a version of a dataset in this repository has rows", snapshot.ErrUnknown, name)
	}
	var starts []rows.Start
	for _, t := range tables {
		starts = append(starts, rows.Start{Target: t, Key: row.Key, Row: row.Values})
	}
	found, err := a.Rows().Follow(ctx, starts, q)
	if err != nil {
		return nil, err
	}
	return &Answer{Result: found.Result, Notes: found.Notes, Loops: predictions.Loops(found.Result)}, nil
}

// tables returns those that a name stands for. Downstream, a path in a dataset means that
// path in every version, since a row outlives the bytes around it.
func (a Asker) tables(ctx context.Context, name lineage.Name, q lineage.Query) (found []*snapshot.Target, err error) {
	if err := a.Repo.Refresh(ctx); err != nil {
		return nil, err
	}
	t, err := a.Repo.Resolve(ctx, name.Name)
	switch own := err == nil && name.Namespace == ""; {
	case own && !t.Bare:
		return []*snapshot.Target{t}, nil
	case own && q.Direction == lineage.Downstream:
		for v, err := range a.Repo.Versions(ctx, t.Version.Dataset) {
			same := &snapshot.Target{Version: v, Path: t.Path}
			if err == nil {
				err = a.Repo.Lookup(ctx, same)
			}
			if err != nil && !errors.Is(err, snapshot.ErrUnknown) {
				return nil, err
			} else if err == nil && (q.At.IsZero() || !v.Time.After(q.At)) {
				found = append(found, same)
			}
		}
		return found, nil
	}
	subject, err := a.Subject(ctx, name, q)
	if err != nil {
		return nil, err
	}
	for _, m := range subject.Matches {
		if m.Version != nil {
			found = append(found, &snapshot.Target{Version: m.Version, Path: m.Path})
		}
	}
	return found, nil
}
