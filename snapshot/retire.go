package snapshot

import (
	"context"
	"errors"
	"slices"

	"lineal/snapshot/internal/content"
	"lineal/snapshot/internal/pack"
)

// A retirement is packs to be taken out of a store, with no loss to any record.
type retirement struct {
	op      string
	packs   map[pack.Name]bool
	orphans []string
	extent  func(*Record) content.Extent
	from    *content.Reader
}

// retire does not rely on the plan for safety. It looks for every blob of every
// record outside the packs that go, and copies what it does not find. Whenever it
// loses its slot it does the same for the records that it missed. It returns the
// size of the objects that take their place.
func (r *Repository) retire(ctx context.Context, job retirement) (stored int64, err error) {
	var l ledger
	var spared uint64
	var swap *content.Swap
	spare := func(tx *Tx) error {
		if err := l.update(ctx, r); err != nil || l.malformed != nil {
			return errors.Join(append(l.malformed, err)...)
		}
		upTo := r.current().at.Number
		roots, err := r.rootsAfter(ctx, spared, job.extent)
		if spared = upTo; err != nil {
			return err
		}
		return tx.copy(ctx, "repacking", job.from, roots)
	}
	stored, err = r.update(ctx, job.op, func(tx *Tx) error {
		tx.writer.Avoid, spared, swap = job.packs, 0, nil
		return spare(tx)
	}, func(tx *Tx) error {
		if err := spare(tx); err != nil {
			return err
		}
		if swap == nil || slices.ContainsFunc(swap.Retires, func(key string) bool { _, gone := l.retired[key]; return gone }) {
			dropped, err := r.content.Drop(ctx, job.packs)
			if swap = &dropped; err != nil {
				return err
			}
		}
		e := &tx.entry
		e.Adds, e.Frees = swap.Adds, len(swap.Retires) > 0
		if e.Retires = slices.Concat(swap.Retires, slices.DeleteFunc(slices.Clone(job.orphans), l.knows)); len(e.Retires) == 0 {
			return nil
		}
		return tx.addOperation(ctx, Operation{Name: job.op, Objects: len(e.Retires)})
	})
	for i := 0; swap != nil && i < len(swap.Adds); i++ {
		stored += swap.Adds[i].Size
	}
	return stored, err
}
