package table

import (
	"context"
	"errors"
	"io"
	"path"
	"slices"
	"strings"
	"sync"

	"lineal/snapshot"
)

// FindRows is the [snapshot.RowFinder] for tables. A key must match as the file
// writes it, so 007 is not 7.
func FindRows(ctx context.Context, repo *snapshot.Repository, file *snapshot.Target, columns []string, match func(key [][]byte) bool) (found snapshot.FoundRows, err error) {
	if name := path.Base(file.Path); file.Path != "" && formatByName(name) == 0 && !strings.HasPrefix(name, "part-") {
		return snapshot.FoundRows{Unsearched: file.String() + " is not named as a table"}, nil
	}
	t, err := Open(ctx, Stored(repo, file), Options{})
	if err == nil && len(t.Columns()) > 0 {
		found.Numbers, err = t.matching(ctx, columns, match)
	}
	if _, malformed := errors.AsType[*Error](err); malformed || errors.Is(err, ErrNoColumn) {
		return snapshot.FoundRows{Unsearched: err.Error()}, nil
	}
	// The table is opened again so that a long history does not stay in memory.
	found.WriteWithout = func(ctx context.Context, w io.Writer) error {
		t, err := Open(ctx, Stored(repo, file), Options{})
		if err != nil {
			return err
		}
		parts, err := t.Parts(ctx)
		if err != nil {
			return err
		}
		return t.WriteWithout(ctx, w, parts[0], found.Numbers)
	}
	return found, err
}

func (t *Table) matching(ctx context.Context, names []string, match func([][]byte) bool) (numbers []int64, err error) {
	columns, err := t.Select(names...)
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	err = t.Scan(ctx, columns, func(b *Batch) error {
		key := make([][]byte, len(columns))
		for row := range b.Len {
			for i := range key {
				key[i] = b.Value(row, i).Text
			}
			if match(key) {
				mu.Lock()
				numbers = append(numbers, b.First+int64(row))
				mu.Unlock()
			}
		}
		return nil
	})
	slices.Sort(numbers)
	return numbers, err
}

// remains returns what erasures have left of a stored part, and notes what they took.
func (t *Table) remains(ctx context.Context, item snapshot.Item) (n snapshot.Node, ok bool, err error) {
	n, err = t.source.repo.Readable(ctx, item.Node, t.source.nameOf(item.Path))
	switch {
	case errors.Is(err, snapshot.ErrErased) && item.Path != "":
		t.note(note{"erased " + item.Path, item.Path, "it was erased on purpose, so the table is read without this part"})
		return n, false, nil
	case err == nil && n != item.Node:
		t.note(note{"redacted " + item.Path, item.Path, "it is redacted, and is read without the rows that were erased"})
	}
	return n, err == nil, err
}
