package content

import (
	"context"

	"lineal/snapshot/internal/blob"
	"lineal/snapshot/internal/pack"
)

// A Usage says how much of a pack some roots need.
type Usage struct {
	pack.Info
	// Stored and Live count the bytes of all its blobs, and of those needed.
	Stored, Live int64
}

// Usage marks one copy of each blob under the roots, at a cost of one bit per
// blob, and returns the result for every pack.
func (s *Store) Usage(ctx context.Context, roots []Root) (map[pack.Name]*Usage, error) {
	tables := s.tables()
	usage, marks := map[pack.Name]*Usage{}, make([][]uint64, len(tables))
	for i, t := range tables {
		packs, err := t.packs(ctx)
		if err != nil {
			return nil, err
		}
		for _, p := range packs {
			usage[p.Name] = &Usage{Info: p}
		}
		count := 0
		for e, err := range t.entries(ctx) {
			if err != nil {
				return nil, err
			}
			usage[e.Pack].Stored += int64(e.Stored)
			count++
		}
		marks[i] = make([]uint64, count/64+1)
	}
	mark := func(key blob.Key, _ pack.Class, _ Place) (err error) {
		for i, found := 0, false; i < len(tables) && !found && err == nil; i++ {
			err = tables[i].use(ctx, func(index *pack.Table) error {
				return index.Find(&key.ID, func(e pack.Entry, n int64) bool {
					if found = e.Key == key; found && marks[i][n/64]&(1<<(n%64)) == 0 {
						marks[i][n/64] |= 1 << (n % 64)
						usage[e.Pack].Live += int64(e.Stored)
					}
					return !found
				})
			})
		}
		return err
	}
	own := NewReader(s)
	walker := Walker{Reader: own, Visit: mark, Here: func(at Place) (bool, error) { return own.Lists(ctx, at.ID) }}
	return usage, walker.Walk(ctx, roots)
}
