package content

import (
	"context"
	"iter"
	"slices"

	"lineal/objstore/journal"
	"lineal/snapshot/internal/pack"
)

// A Swap is objects that take the place of others, in one entry.
type Swap struct {
	Adds    []journal.Object
	Retires []string
}

const (
	// maxTables is how many tables may be live before the small ones are merged.
	maxTables = 10
	// smallPack is the size below which metadata packs are merged with them.
	smallPack = metadataPackSize / 4
)

// MergeDue reports whether the writer that has just added the given number of
// tables should merge. Of many writers at once, only one in five is told to.
func (s *Store) MergeDue(added int) bool {
	n := len(s.tables()) - maxTables
	return n > 0 && (n-1)%5 < added
}

// Merge writes one table in place of the smallest ones, and joins their small
// metadata packs, so that a search or a clone touches few objects however long
// the history is. Every blob stays, and no table is rewritten before the others
// have grown to half its size.
func (s *Store) Merge(ctx context.Context) (Swap, error) {
	tables := s.tables()
	keep, sum := len(tables), int64(0)
	for keep > 0 && (keep > maxTables-4 || tables[keep-1].Size <= max(2*sum, 16<<10)) {
		keep--
		sum += tables[keep].Size
	}
	var small []pack.Info
	for _, t := range tables[keep:] {
		packs, err := t.packs(ctx)
		if err != nil {
			return Swap{}, err
		}
		for _, p := range packs {
			if p.Name.Class() == pack.Metadata && p.Size < smallPack {
				small = append(small, p)
			}
		}
	}
	w := s.NewWriter(ctx)
	defer w.Close()
	gone := map[pack.Name]bool{}
	if len(small) > 1 {
		for _, p := range small {
			if err := w.absorb(ctx, p); err != nil {
				return Swap{}, err
			}
			gone[p.Name] = true
		}
	}
	if err := w.sealAll(); err != nil {
		return Swap{}, err
	}
	return s.rewrite(ctx, tables[keep:], gone, w.packs, pack.Sorted(w.entries))
}

// absorb adds every blob of a pack, checked, whether or not the store has it.
func (w *Writer) absorb(ctx context.Context, p pack.Info) error {
	data := make([]byte, p.Size)
	if err := w.store.read(ctx, p.Name, 0, data); err != nil {
		return err
	}
	entries, err := pack.Contents(p.Name, data)
	blobs := make([]packed, len(entries))
	for i := 0; i < len(entries) && err == nil; i++ {
		e := entries[i]
		blobs[i] = packed{e.Key, data[e.Offset:][:e.Stored], int(e.Size)}
		_, err = pack.Expand(e, blobs[i].stored, nil)
	}
	if err != nil {
		w.store.Forget(p.Name.Key())
		return w.store.damaged(p.Name.Key(), err)
	}
	return w.add(pack.Metadata, blobs)
}

// rewrite writes one table with what the old ones list outside the packs that
// are gone, and with the new packs.
func (s *Store) rewrite(ctx context.Context, old []*table, gone map[pack.Name]bool, added []pack.Info, entries iter.Seq2[pack.Entry, error]) (Swap, error) {
	var swap Swap
	packs, sorted := slices.Clone(added), []iter.Seq2[pack.Entry, error]{entries}
	for _, p := range added {
		swap.Adds = append(swap.Adds, journal.Object{Key: p.Name.Key(), Size: p.Size})
	}
	for _, t := range old {
		listed, err := t.packs(ctx)
		if err != nil {
			return Swap{}, err
		}
		for _, p := range listed {
			if gone[p.Name] {
				swap.Retires = append(swap.Retires, p.Name.Key())
			} else {
				packs = append(packs, p)
			}
		}
		swap.Retires, sorted = append(swap.Retires, t.Key), append(sorted, t.entries(ctx))
	}
	if len(packs) == 0 {
		return swap, nil
	}
	table, err := s.putTable(ctx, packs, pack.Merge(sorted...))
	swap.Adds = append(swap.Adds, table)
	return swap, err
}

// Drop returns the swap that retires the given packs, where they are present,
// and rewrites the tables that list them. It does not save what they hold.
func (s *Store) Drop(ctx context.Context, gone map[pack.Name]bool) (swap Swap, err error) {
	err = s.fresh(ctx, func() error {
		var old []*table
		for _, t := range s.tables() {
			packs, err := t.packs(ctx)
			if err != nil {
				return err
			}
			if slices.ContainsFunc(packs, func(p pack.Info) bool { return gone[p.Name] }) {
				old = append(old, t)
			}
		}
		swap, err = s.rewrite(ctx, old, gone, nil, pack.Sorted(nil))
		return err
	})
	return swap, err
}
