package rows

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"lineal/snapshot"
	"lineal/snapshot/table"
)

// ErrNoSecret reports a pseudonym that cannot be looked for.
var ErrNoSecret = errors.New("that is a pseudonym, which needs the secret that made it")

// KeyOf returns the columns that name the rows of a dataset: those of its newest version that
// was committed with any, or else the newest that row lineage was recorded with.
func (l Lineage) KeyOf(ctx context.Context, dataset string) (key []string, err error) {
	var versions []snapshot.ID
	for v, err := range l.Repo.Versions(ctx, dataset) {
		if err != nil {
			return nil, err
		} else if len(v.Key) > 0 {
			return v.Key, nil
		}
		versions = append(versions, v.ID)
	}
	s := l.session(ctx)
	for _, id := range versions {
		records, err := s.about(id)
		if err != nil {
			return nil, err
		}
		for _, r := range slices.Backward(records) {
			if r.Table.Version == id {
				return r.Table.Key, nil
			}
		}
	}
	return nil, nil
}

// Keys returns the values in some columns of the rows at a start. The columns default to the
// table's recorded key.
func (l Lineage) Keys(ctx context.Context, start Start, columns []string) (keys [][]string, err error) {
	s, t := l.session(ctx), &snapshot.Target{Version: start.Target.Version, Path: start.Target.Path}
	if err := l.Repo.Lookup(ctx, t); err != nil {
		return nil, err
	}
	h, err := s.keyed(t, start.Key)
	if err != nil {
		return nil, err
	}
	q, err := s.find(h, start.Row)
	if err != nil || q.found.IsEmpty() {
		return nil, err
	}
	if h, err = s.keyed(t, columns); err != nil {
		return nil, err
	}
	var present []int64
	for n := range each(q.found) {
		now, _ := h.erased.present(n)
		present = append(present, now)
	}
	selected, err := h.Select(h.key...)
	if err != nil {
		return nil, err
	}
	err = h.Pick(ctx, selected, present, func(row table.Row) {
		key := make([]string, len(selected))
		for i := range key {
			key[i] = string(row.Value(i).Text)
		}
		q.mu.Lock()
		defer q.mu.Unlock()
		keys = append(keys, key)
	})
	return keys, err
}

// Reveal returns the key that a pseudonym stands for in any version of a dataset. It returns
// any other row as it is.
func (l Lineage) Reveal(ctx context.Context, dataset, path string, columns, row []string) ([]string, error) {
	if !isPseudonym(row) || l.Secret == "" {
		return row, nil
	}
	for v, err := range l.Repo.Versions(ctx, dataset) {
		if err != nil {
			return nil, err
		}
		keys, err := l.Keys(ctx, Start{Target: &snapshot.Target{Version: v, Path: path}, Key: columns, Row: row}, columns)
		if len(keys) > 0 || err != nil && !isGone(err) && !isMalformed(err) && !errors.Is(err, table.ErrNoColumn) && !errors.Is(err, snapshot.ErrUnknown) {
			return slices.Concat(keys[:min(len(keys), 1)]...), err
		}
	}
	return nil, fmt.Errorf("no row that can be read in %s has the pseudonym %s; it was erased, or another secret made it, or else give the key itself", dataset, row[0])
}

// Missed adds to the error of a search that found no row that it lacked a secret, if it did.
func (l Lineage) Missed(row []string, err error) error {
	if l.Secret == "" && isPseudonym(row) && (errors.Is(err, table.ErrNoRow) || errors.Is(err, snapshot.ErrNoRow)) {
		return fmt.Errorf("%w: %w", err, ErrNoSecret)
	}
	return err
}

// Claimed returns the versions whose rows are recorded as made from a version's, though no
// run is known to have done that.
func (l Lineage) Claimed(ctx context.Context, from snapshot.ID) (made []snapshot.ID, err error) {
	records, err := l.session(ctx).about(from)
	for _, r := range records {
		if slices.ContainsFunc(r.Sources, func(in source) bool { return in.Claimed && in.Version == from }) {
			made = append(made, r.Table.Version)
		}
	}
	return made, err
}
