package rows

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"lineal/snapshot"
	"lineal/snapshot/table"
)

// Tables returns the tables at a target: itself, or if it is a folder of up to 64 things
// whose columns differ, those in each. It passes over what is empty or not named as a
// table. One that cannot be read is there, so that whoever opens it learns why.
func Tables(ctx context.Context, repo *snapshot.Repository, t *snapshot.Target) ([]*snapshot.Target, error) {
	return Lineage{Repo: repo}.session(ctx).tables(t)
}

// FormatOf returns the format that a table's row lineage was last recorded in, which is zero
// if it was all detected or none was recorded.
func FormatOf(ctx context.Context, repo *snapshot.Repository, t *snapshot.Target) (table.Options, error) {
	return Lineage{Repo: repo}.session(ctx).formatOf(t)
}

func (s *session) formatOf(t *snapshot.Target) (table.Options, error) {
	known, err := s.listings(placeOf(t))
	if len(known) == 0 {
		return table.Options{}, err
	}
	return known[0].Format, err
}

func (s *session) tables(t *snapshot.Target) ([]*snapshot.Target, error) {
	found, _, err := s.split(t)
	return found, err
}

// split also returns the columns, if it finds one table that can be read.
func (s *session) split(t *snapshot.Target) (found []*snapshot.Target, columns []string, err error) {
	const most = 64
	if named, err := s.holdsTable(t); !named {
		return nil, nil, err
	}
	switch opened, _, err := s.openTable(t, table.Options{}); {
	case err == nil && len(opened.Columns()) == 0:
		return nil, nil, nil
	case err == nil:
		columns = opened.Columns()
	case !isMalformed(err) && !errors.Is(err, snapshot.ErrErased):
		return nil, nil, err
	}
	inside, err := s.entries(t, most+1)
	if len(inside) == 0 || len(inside) > most || slices.ContainsFunc(inside, func(entry *snapshot.Target) bool { return strings.Contains(path.Base(entry.Path), "=") }) {
		return []*snapshot.Target{t}, columns, err
	}
	alike := columns != nil
	for _, entry := range inside {
		inner, own, err := s.split(entry)
		if err != nil {
			return nil, nil, err
		}
		found, alike = append(found, inner...), alike && (inner == nil || slices.Equal(own, columns))
	}
	if alike {
		return []*snapshot.Target{t}, columns, nil
	}
	return found, nil, nil
}

func isMalformed(err error) bool {
	_, is := errors.AsType[*table.Error](err)
	return is
}

// isGone reports a table whose rows can no longer be searched.
func isGone(err error) bool {
	return errors.Is(err, snapshot.ErrExpired) || errors.Is(err, snapshot.ErrErased) || errors.Is(err, errRenumbered)
}

func (s *session) holdsTable(t *snapshot.Target) (bool, error) {
	for item, err := range s.Repo.Walk(s.ctx, t.Node) {
		if err != nil || item.Type != snapshot.Folder && table.IsNamed(path.Join(nameOf(t), item.Path)) {
			return err == nil, err
		}
	}
	return false, nil
}

// entries returns the first of a folder's, less the hidden ones. A file has none.
func (s *session) entries(t *snapshot.Target, most int) (found []*snapshot.Target, err error) {
	if t.Node.Type != snapshot.Folder {
		return nil, nil
	}
	for item, err := range s.Repo.List(s.ctx, t.Node, "") {
		if err != nil || len(found) == most {
			return found, err
		}
		if !strings.HasPrefix(item.Path, ".") && !strings.HasPrefix(item.Path, "_") {
			found = append(found, &snapshot.Target{Version: t.Version, Path: path.Join(t.Path, item.Path), Node: item.Node})
		}
	}
	return found, nil
}

// widest returns the outermost folder that holds nothing but a table, so that the table
// has one place however it is named.
func (s *session) widest(t *snapshot.Target) (*snapshot.Target, error) {
	for t.Path != "" && !strings.Contains(t.Path, "=") && (t.Node.Type == snapshot.Folder || table.IsNamed(t.Path)) {
		outer := &snapshot.Target{Version: t.Version, Path: strings.TrimSuffix(path.Dir(t.Path), ".")}
		if err := s.Repo.Lookup(s.ctx, outer); err != nil {
			return nil, err
		}
		if inside, err := s.entries(outer, 2); err != nil || len(inside) != 1 || inside[0].Path != t.Path {
			return t, err
		}
		t = outer
	}
	return t, nil
}

func nameOf(t *snapshot.Target) string { return path.Join(t.Version.Dataset, t.Path) }

// namesOf returns a table's path, its file name and that less its extension. A folder that
// holds one thing goes by that thing's names too.
func (s *session) namesOf(t *snapshot.Target) (names []string, err error) {
	for inside := []*snapshot.Target{t}; len(inside) == 1 && err == nil; inside, err = s.entries(inside[0], 2) {
		name := nameOf(inside[0])
		stem, _, _ := strings.Cut(path.Base(name), ".")
		names = append(names, name, path.Base(name), stem)
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

// openTable reads a table in the format that this call was told, or else in the one that it was
// last recorded in, which it returns. Of with, it takes only where warnings and progress go.
func (s *session) openTable(t *snapshot.Target, with table.Options) (_ *table.Table, format table.Options, err error) {
	if format, err = s.formatOf(t); err != nil {
		return nil, format, err
	}
	if len(s.formats) > 0 {
		names, err := s.namesOf(t)
		if err != nil {
			return nil, format, err
		}
		for _, name := range append([]string{""}, names...) {
			if told, ok := s.formats[name]; ok {
				format = told
			}
		}
	}
	opts := format
	opts.Warn, opts.Progress, format.Warn, format.Progress = with.Warn, with.Progress, nil, nil
	opened, err := table.Open(s.ctx, table.Stored(s.Repo, t), opts)
	return opened, format, err
}
