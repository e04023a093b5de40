package audit

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"lineal/lineage/rows"
	"lineal/repro/audit/internal/words"
	"lineal/snapshot"
	"lineal/snapshot/table"
)

// An Overlap is what some evaluation data has in common with some training data.
type Overlap struct {
	Training   string `json:"training"`
	Evaluation string `json:"evaluation"`
	// Basis says why that is taken to be the evaluation data.
	Basis string `json:"basis"`
	// Shared of the evaluation data's Total rows or files, as Unit says, are in the training
	// data too. Rows are paired one to one, and compared in Columns.
	Unit    string   `json:"unit"`
	Total   int64    `json:"total"`
	Shared  int64    `json:"shared"`
	Columns []string `json:"columns,omitempty"`
	// SharedKeys counts the rows that have the Key of a training row, if one is recorded.
	Key        []string `json:"key,omitempty"`
	SharedKeys int64    `json:"shared_keys,omitempty"`
	// Text says all that in a sentence.
	Text string `json:"text"`
}

// Found reports whether the two have anything in common.
func (o Overlap) Found() bool { return o.Shared+o.SharedKeys > 0 }

func (r *Report) compare(ctx context.Context, train, test part) {
	e := r.Evaluation
	o := Overlap{Training: r.nameOf(Subject{Version: train.Version.ID, Path: train.Path}), Evaluation: test.String(), Basis: test.basis}
	if r.nodes[test.Version.ID] != nil {
		o.Evaluation = r.nameOf(Subject{Version: test.Version.ID, Path: test.Path})
	}
	if slices.ContainsFunc(e.Overlaps, func(old Overlap) bool { return old.Training == o.Training && old.Evaluation == o.Evaluation }) {
		return
	} else if len(e.Overlaps)+len(e.Notes) >= maxOverlaps {
		e.note("there are more pairs of training and evaluation data, which were not compared")
		return
	}
	var err error
	switch trainTable, testTable := r.isTable(ctx, train.Target), r.isTable(ctx, test.Target); {
	case trainTable && testTable:
		err = r.compareRows(ctx, &o, train.Target, test.Target)
	case train.Version.Expired || test.Version.Expired:
		if err = fmt.Errorf("one of them %w", snapshot.ErrExpired); train.Node.Type == snapshot.Folder && test.Node.Type == snapshot.Folder {
			e.note("only the ids of the files of %s and %s were compared, since %v", o.Evaluation, o.Training, err)
			err = r.compareFiles(ctx, &o, train.Node, test.Node)
		}
	case train.Node.Type == snapshot.Folder && test.Node.Type == snapshot.Folder || train.Node.ID == test.Node.ID:
		err = r.compareFiles(ctx, &o, train.Node, test.Node)
	default:
		e.note("%s was not compared with %s: they are not two readable tables, nor two folders", o.Evaluation, o.Training)
		return
	}
	if err != nil {
		e.note("%s was not compared with %s: %v", o.Evaluation, o.Training, err)
		return
	}
	if train.Node.ID == test.Node.ID {
		o.Text += "; they are the same bytes, and a split made inside the code is not recorded"
	}
	e.Overlaps = append(e.Overlaps, o)
}

func (r *Report) isTable(ctx context.Context, t *snapshot.Target) bool {
	tables, err := rows.Tables(ctx, r.repo, t)
	return err == nil && len(tables) == 1 && tables[0].Path == t.Path
}

func (r *Report) compareRows(ctx context.Context, o *Overlap, train, test *snapshot.Target) error {
	var formats [2]table.Options
	for i, t := range []*snapshot.Target{train, test} {
		var err error
		if formats[i], err = rows.FormatOf(ctx, r.repo, t); err != nil {
			return err
		}
	}
	if !reflect.DeepEqual(formats[0], formats[1]) {
		return errors.New("their rows were recorded with different format flags")
	}
	formats[0].Progress = r.repo.Options().Progress
	compare := func(noKey bool) (*table.Diff, error) {
		return table.Compare(ctx, table.Stored(r.repo, train), table.Stored(r.repo, test), table.DiffOptions{Options: formats[0], NoKey: noKey})
	}
	d, err := compare(false)
	if err == nil && len(d.Key) > 0 {
		o.Key, o.SharedKeys = d.Key, d.Rows.Unchanged+d.Rows.Changed
		d, err = compare(true)
	}
	if err != nil {
		return err
	}
	for _, m := range d.Moves {
		o.Columns = append(o.Columns, m.Name)
	}
	slices.Sort(o.Columns)
	o.Unit, o.Total, o.Shared = "rows", d.Rows.New, d.Rows.Unchanged
	o.Text = fmt.Sprintf("%d of the %d rows of %s are also in %s, going by %s", o.Shared, o.Total, o.Evaluation, o.Training, words.Some(o.Columns, ", "))
	if o.Key != nil {
		o.Text += fmt.Sprintf("; %d have the %s of a training row", o.SharedKeys, strings.Join(o.Key, ", "))
	}
	return nil
}

// compareFiles goes by ids, and so reads no file.
func (r *Report) compareFiles(ctx context.Context, o *Overlap, train, test snapshot.Node) error {
	copies := map[snapshot.ID]int64{}
	for item, err := range r.repo.Walk(ctx, test) {
		if err != nil {
			return err
		} else if item.Type.IsFile() && item.Size > 0 {
			copies[item.ID]++
			o.Total++
		}
	}
	for item, err := range r.repo.Walk(ctx, train) {
		if err != nil {
			return err
		}
		o.Shared += copies[item.ID]
		delete(copies, item.ID)
	}
	o.Unit = "files"
	o.Text = fmt.Sprintf("%d of the %d files of %s have the same bytes as a file of %s", o.Shared, o.Total, o.Evaluation, o.Training)
	return nil
}
