package snapshot

import (
	"context"
	"fmt"
	"iter"
	"time"

	"lineal/objstore/journal"
	"lineal/snapshot/internal/pack"
)

// entries yields the journal's entries after the given one, as the catalog has
// them.
func (r *Repository) entries(ctx context.Context, after uint64) iter.Seq2[*journal.Entry, error] {
	return func(yield func(*journal.Entry, error) bool) {
		for {
			page, err := query(ctx, r, func(c catalog) (page []*journal.Entry, err error) {
				size := 0
				for _, raw := range c.ScanFrom(keyEntry, number(after+1)) {
					e, err := journal.Decode(append([]byte(nil), raw...))
					if page, size = append(page, e), size+len(raw); err != nil || size > batchBytes {
						return page, err
					}
				}
				return page, ctx.Err()
			})
			if err != nil {
				yield(nil, err)
			}
			if err != nil || len(page) == 0 {
				return
			}
			for _, e := range page {
				if after = e.Number; !yield(e, nil) {
					return
				}
			}
		}
	}
}

// A ledger is what the journal says of a store's objects.
type ledger struct {
	// at is the last entry taken in.
	at      uint64
	added   map[string]addition
	retired map[string]time.Time
	// malformed tells of each record that cannot be read.
	malformed []error
}

type addition struct {
	size int64
	time time.Time
	// unfinished is set if a writer was only saving its progress.
	unfinished bool
}

// update takes in the entries that have come since the last time.
func (l *ledger) update(ctx context.Context, r *Repository) error {
	if l.added == nil {
		l.added, l.retired = map[string]addition{}, map[string]time.Time{}
	}
	for e, err := range r.entries(ctx, l.at) {
		if err != nil {
			return err
		}
		for _, o := range e.Adds {
			l.added[o.Key] = addition{o.Size, e.Time, e.Op == opUpload}
		}
		for _, key := range e.Retires {
			l.retired[key] = e.Time
		}
		for _, raw := range e.Records {
			if _, err := DecodeRecord(raw); err != nil {
				l.malformed = append(l.malformed, fmt.Errorf("%w: journal entry %d: %w", ErrDamaged, e.Number, err))
			}
		}
		l.at = e.Number
	}
	return nil
}

// knows reports whether an entry has added or retired the object.
func (l *ledger) knows(key string) bool {
	_, added := l.added[key]
	_, retired := l.retired[key]
	return added || retired
}

// present returns the size of each pack that was added and not retired.
func (l *ledger) present() map[pack.Name]int64 {
	packs := map[pack.Name]int64{}
	for key, a := range l.added {
		_, retired := l.retired[key]
		if name, ok := pack.ParseKey(key); ok && !retired {
			packs[name] = a.size
		}
	}
	return packs
}
