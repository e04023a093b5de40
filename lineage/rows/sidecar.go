package rows

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"lineal/lineage/rows/internal/ids"
	"lineal/snapshot/table"
)

// ownID takes the table's own name off the id of one of its rows.
func (r *recording) ownID(id []byte) []byte {
	if name, rest, ok := bytes.Cut(id, []byte(":")); ok && slices.Contains(r.ownNames, string(name)) {
		return rest
	}
	return id
}

// pairColumns returns those of Pairs that have the child, its parents, and maybe their table.
func (r *recording) pairColumns(t *table.Table) ([]string, error) {
	left := slices.Clone(t.Columns())
	take := func(names ...string) string {
		for _, name := range names {
			if i := slices.IndexFunc(left, func(column string) bool { return strings.EqualFold(column, name) }); i >= 0 {
				name = left[i]
				left = slices.Delete(left, i, i+1)
				return name
			}
		}
		return ""
	}
	like := func(stems ...string) (names []string) {
		for _, stem := range stems {
			for _, ending := range []string{"", "s", "_id", "_ids", "_key", "_keys", "_row", "_rows", "_row_id", "_row_ids", "_record_id", "_record_ids"} {
				names = append(names, stem+ending)
			}
		}
		return names
	}
	parents := r.Parents
	if parents == "" {
		parents = take(like("parent", "input", "source")...)
	} else if take(parents) == "" {
		return nil, fmt.Errorf("%s %w %q", r.Pairs, table.ErrNoColumn, parents)
	}
	scope := take("parent_dataset", "parent_table", "source_dataset", "source_table")
	child := take(slices.Concat(like("child", "output", "target"), []string{strings.Join(r.child.key, ":"), "id", "key", "row_id", "record_id"})...)
	if len(left) == 1 && child == "" && parents != "" {
		child = left[0]
	} else if len(left) == 1 && parents == "" && child != "" {
		parents = left[0]
	}
	if child == "" || parents == "" {
		return nil, fmt.Errorf("%s does not say which of %s is the child and which the parent; call them child and parent, or name the parents with --parents",
			r.Pairs, strings.Join(t.Columns(), ", "))
	}
	return slices.DeleteFunc([]string{child, parents, scope}, func(name string) bool { return name == "" }), nil
}

// readPairs finds the child of each row of Pairs, and then reads its parents.
func (r *recording) readPairs() error {
	opts := r.PairsFormat
	opts.Warn, opts.Progress = r.options().Warn, r.options().Progress
	t, err := table.Open(r.ctx, *r.Pairs, opts)
	if err != nil {
		return err
	}
	names, err := r.pairColumns(t)
	if err != nil {
		return err
	}
	columns, _ := t.Select(names...)
	err = t.Scan(r.ctx, columns, func(b *table.Batch) (err error) {
		w := r.workers[b.Worker]
		for row := 0; row < b.Len && err == nil; row++ {
			in, n := ids.Anywhere, b.First+int64(row)
			if len(columns) > 2 && len(b.Value(row, 2).Text) > 0 {
				if in, err = w.parser.Named(string(b.Value(row, 2).Text)); err != nil {
					return fmt.Errorf("%s, row %d: %w", r.Pairs, n, err)
				}
			}
			err = w.put(w.paired, r.ownID(b.Value(row, 0).Text), claim, in, uint64(n), b.Value(row, 1).Text)
		}
		return err
	})
	if err != nil {
		return err
	}
	defer r.paired.Close()
	return r.inShards(r.paired, (*worker).pair)
}

func (w *worker) pair(entries records) error {
	var current []byte
	var children bag
	for entry, err := range entries {
		if err != nil {
			return err
		}
		id, role, in, n, parents := splitEntry(entry)
		if !bytes.Equal(id, current) {
			current = append(current[:0], id...)
			children.clear()
		}
		if role == holder && len(id) > 0 {
			children.add(n)
		} else if role == claim && children.size == 0 {
			w.r.unmatched(id, 0)
		} else if role == claim {
			for w.row = range children.all {
				if err := w.parser.Cell(in, parents); err != nil {
					return fmt.Errorf("%s, row %d: %w", w.r.Pairs, n, err)
				}
			}
		}
	}
	return nil
}
