package snapshot

import (
	"context"
	"errors"
	"slices"

	"lineal/snapshot/internal/content"
)

// A delivery takes records from one store to another.
type delivery struct {
	from, to *Repository
	op       string
	// extent is how much of an unexpired record's data goes with it.
	extent content.Extent
	// moves are all those on their way, by ref.
	moves map[refName][]*move
	// erasing has the files that the erasures on their way name.
	erasing map[ID]bool
	// screened, if set, are the erasures that the records were made to obey.
	screened *erasures
}

type refName struct{ dataset, ref string }

// batchBytes bounds the records of one entry.
const batchBytes = 4 << 20

// batch returns the first records, as many as go in one entry.
func batch(records []*Record) []*Record {
	size := 0
	for i, r := range records {
		if size += len(r.raw); size > batchBytes {
			return records[:i]
		}
	}
	return records
}

func (d *delivery) run(ctx context.Context, pending []*Record) (*Transfer, error) {
	// Each entry must make sense if it is the last. Erasures and expiries go first, so that
	// no record arrives without its data unexplained; moves go after their targets.
	d.expectErasures(pending)
	order := map[string]int{KindErasure: -2, KindExpiry: -1, KindMove: 1}
	slices.SortStableFunc(pending, func(a, b *Record) int { return order[a.Kind] - order[b.Kind] })
	d.moves = map[refName][]*move{}
	for _, r := range pending {
		if m, ok := r.move(); ok {
			d.moves[refName{m.Dataset, m.Ref}] = append(d.moves[refName{m.Dataset, m.Ref}], m)
		}
	}
	t := &Transfer{Records: map[string]int{}}
	for len(pending) > 0 {
		next := batch(pending)
		if err := d.deliver(ctx, next, t); err != nil {
			return nil, err
		}
		pending = pending[len(next):]
	}
	t.sortDiverged()
	return t, nil
}

// missing returns the records that the destination lacks, in their order.
func (d *delivery) missing(ctx context.Context) (missing []*Record, err error) {
	for from := ""; ; {
		var last string
		ids, err := query(ctx, d.from, func(c catalog) (ids []ID, err error) {
			for key := range c.ScanFrom(keyArrival, from) {
				if ids, last = append(ids, idIn(key)), string(key); len(ids) == 8192 {
					break
				}
			}
			return ids, nil
		})
		if len(ids) == 0 || err != nil {
			return missing, err
		}
		ids, err = query(ctx, d.to, func(c catalog) ([]ID, error) { return slices.DeleteFunc(slices.Clone(ids), c.has), nil })
		if err != nil {
			return nil, err
		}
		before := len(missing)
		err = d.from.view(ctx, func(c catalog) error {
			missing = missing[:before]
			for _, id := range ids {
				missing = append(missing, c.record(id))
			}
			return nil
		})
		if from = last + sep; err != nil {
			return nil, err
		}
	}
}

func (d *delivery) deliver(ctx context.Context, records []*Record, t *Transfer) error {
	store := func(tx *Tx) error {
		if now := d.to.current().erased; d.screened != nil && len(now.rules) > 0 && len(now.beyond(*d.screened)) > 0 {
			return errOvertaken
		}
		roots, err := query(ctx, d.to, func(c catalog) (roots []content.Root, err error) {
			for _, r := range records {
				if r.extent == content.Outline || c.expired(r.ID) {
					roots = append(roots, r.roots(content.Outline)...)
				} else {
					roots = append(roots, r.roots(d.extent)...)
				}
			}
			return roots, nil
		})
		if err != nil {
			return err
		}
		standIns, err := d.standIns(ctx, records)
		if err != nil {
			return err
		}
		add, done := d.to.opts.Progress(d.op+"ing", 0)
		defer done()
		job := content.Copy{From: d.from.reader, To: tx.writer, Erasing: d.erasing, Progress: add}
		err = job.Run(ctx, append(roots, standIns...))
		if damaged, ok := errors.AsType[*content.DamagedError](err); ok && d.op == opPull && damaged.Store == d.from.name && !content.IsTableKey(damaged.Key) {
			return d.salvage(ctx, job, records, roots, standIns)
		}
		return err
	}
	var sent []*Record
	var held []ID
	var diverged []Ref
	stored, err := d.to.update(ctx, d.op, store, func(tx *Tx) error {
		err := d.to.view(ctx, func(c catalog) error {
			sent, held, diverged = d.admit(c, records)
			return nil
		})
		for _, r := range sent {
			tx.entry.Records = append(tx.entry.Records, r.raw)
		}
		if d.op == opPull {
			tx.entry.NeedsToWrite = d.from.current().needsToWrite
		}
		if err != nil || len(sent) == 0 || d.op == opPull {
			return err
		}
		return tx.addOperation(ctx, Operation{Name: d.op, Records: len(sent)})
	})
	for _, r := range sent {
		t.Records[r.Kind]++
	}
	t.Bytes += stored
	t.held, t.Diverged = append(t.held, held...), append(t.Diverged, diverged...)
	return err
}

// salvage lets a pull go on past a damaged pack, which would otherwise keep all that is
// sound from every clone. What an erasure needs must still come, since bytes are deleted on its word.
func (d *delivery) salvage(ctx context.Context, job content.Copy, records []*Record, roots, needed []content.Root) error {
	for _, r := range records {
		if e, _ := r.erasure(); !e.Rule.IsZero() && d.to.current().at.Number > 0 {
			needed = append(needed, content.Root{ID: e.Rule, Extent: content.Full, Metadata: true, Name: r.String()})
		}
	}
	if err := job.Run(ctx, needed); err != nil {
		return err
	}
	d.from.memory.update(func(r *remembered) bool { r.Incomplete = true; return true })
	job.Salvage = true
	return job.Run(ctx, roots)
}

// admit sorts records into those that the destination takes now, and the moves
// that a push holds back.
func (d *delivery) admit(c catalog, records []*Record) (sent []*Record, held []ID, diverged []Ref) {
	holds := map[refName]bool{}
	for _, r := range records {
		if c.has(r.ID) {
			continue
		}
		if m, ok := r.move(); ok && d.op != opPull && !m.ByRun {
			name := refName{m.Dataset, m.Ref}
			if _, judged := holds[name]; !judged {
				var ref Ref
				if ref, holds[name] = wouldDiverge(c, name, d.moves[name]); holds[name] {
					diverged = append(diverged, ref)
				}
			}
			if holds[name] {
				held = append(held, r.ID)
				continue
			}
		}
		sent = append(sent, r)
	}
	return sent, held, diverged
}

// wouldDiverge returns a ref as more moves would leave it, and whether it would
// then point more ways than it does.
func wouldDiverge(c catalog, name refName, moves []*move) (Ref, bool) {
	before, replaced := c.ref(name.dataset, name.ref), map[ID]bool{}
	for _, m := range moves {
		for _, id := range m.Replaces {
			replaced[id] = true
		}
	}
	heads := slices.DeleteFunc(slices.Concat(before.heads, moves), func(m *move) bool { return replaced[m.id] || c.replaced(m) })
	after := settle(name.dataset, name.ref, heads)
	return after, len(after.Diverged) > len(before.Diverged)
}
