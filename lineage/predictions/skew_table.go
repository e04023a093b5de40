package predictions

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"lineal/lineage"
	"lineal/snapshot"
	"lineal/snapshot/table"
)

// trainingTable finds and opens it.
func (l Log) trainingTable(ctx context.Context, model *lineage.Subject, logged map[string]bool, o SkewOptions, s *Skew) (target *snapshot.Target, t *table.Table, err error) {
	q := lineage.Query{Written: model.Written}
	if o.Table == nil {
		q.Depth = 1
	}
	upstream, err := l.Graph.Walk(ctx, model.IDs(), q)
	if err != nil {
		return nil, nil, err
	}
	versions := slices.DeleteFunc(upstream.Nodes, func(n *lineage.Node) bool { return n.Depth == 0 || n.Version != n.ID.String() })
	if o.Table == nil {
		target, err = l.onlyTable(ctx, versions, logged, o.Reading, s)
	} else {
		target, err = l.asTrained(ctx, versions, *o.Table, s)
	}
	if err == nil {
		t, err = table.Open(ctx, table.Stored(l.Repo, target), o.Reading)
	}
	if err != nil {
		return nil, nil, err
	} else if !slices.ContainsFunc(t.Columns(), func(name string) bool { return logged[name] }) {
		return nil, nil, fmt.Errorf("%w: no column of %s is named as a logged feature is", ErrNoTable, target)
	} else if target.Node.Files > 1 {
		s.note("all the tables in %s were read as one; if some were not trained on, name one with --table", target)
	}
	return target, t, nil
}

// hasFeature passes over ids, which a table of labels has too.
func hasFeature(t *table.Table, logged map[string]bool) bool {
	return slices.ContainsFunc(t.Columns(), func(name string) bool { return logged[name] && !namedAsID(name) })
}

// onlyTable returns the one input that has any of the features. It does not choose among
// several, since a test set has the same columns as a training set.
func (l Log) onlyTable(ctx context.Context, inputs []*lineage.Node, logged map[string]bool, reading table.Options, s *Skew) (found *snapshot.Target, err error) {
	var names []string
	var unread error
	reading.Warn = nil
	for _, n := range inputs {
		v, err := l.Repo.Version(ctx, n.ID)
		if err != nil {
			return nil, err
		}
		t, err := table.Open(ctx, table.Stored(l.Repo, snapshot.Whole(v)), reading)
		if _, noTable := errors.AsType[*table.Error](err); err != nil && !noTable {
			unread = fmt.Errorf("%w: %s may be it, and cannot be read: %v", ErrNoTable, v, err)
		} else if err == nil && hasFeature(t, logged) {
			found, names = snapshot.Whole(v), append(names, v.String())
		}
	}
	switch {
	case len(names) > 1:
		return nil, fmt.Errorf("%w: it could be any of %s", ErrNoTable, strings.Join(names, ", "))
	case unread != nil:
		return nil, unread
	case found == nil:
		return nil, fmt.Errorf("%w: no table that the run of %s read has a column named as a logged feature is", ErrNoTable, s.Model)
	}
	return found, nil
}

// asTrained gives a bare name its nearest version upstream.
func (l Log) asTrained(ctx context.Context, upstream []*lineage.Node, t snapshot.Target, s *Skew) (_ *snapshot.Target, err error) {
	upstream = slices.DeleteFunc(upstream, func(n *lineage.Node) bool { return n.Name != t.Version.Dataset || !t.Bare && n.ID != t.Version.ID })
	switch {
	case len(upstream) == 0:
		s.note("nothing records that %s was made from %s", s.Model, &t)
		return &t, nil
	case len(upstream) > 1 && upstream[0].Depth == upstream[1].Depth:
		return nil, fmt.Errorf("%w: it could be %s or %s", ErrNoTable, upstream[0], upstream[1])
	case upstream[0].Depth > 1:
		s.note("the model's own run did not read %s, so a step between them may explain a difference", upstream[0])
	}
	if t.Version, err = l.Repo.Version(ctx, upstream[0].ID); err != nil {
		return nil, err
	}
	return &t, l.Repo.Lookup(ctx, &t)
}
