package snapshot

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"lineal/objstore"
	"lineal/objstore/journal"
	"lineal/snapshot/internal/content"
)

// append writes the entry that build makes for the newest state, trying until it
// wins a slot. It writes nothing for an entry that says nothing, and fails with
// errStale if an object that the entry adds or retires has been retired.
func (r *Repository) append(ctx context.Context, build func(*state) (*journal.Entry, error)) error {
	for losses := 0; ; losses++ {
		began := time.Now()
		st, err := r.refresh(ctx)
		if err != nil {
			return err
		}
		e, err := build(st)
		if err != nil || len(e.Adds)+len(e.Retires)+len(e.Records) == 0 {
			return err
		}
		if r.current().at != st.at {
			continue // the slot is known to be taken, as when this writer has just saved its progress
		}
		if err := cmp.Or(r.mayWrite(st, e.Op), r.checkUnretired(ctx, e)); err != nil {
			return err
		}
		e.Time = r.opts.Now()
		if err = r.log.Append(ctx, st.at, e); err == nil {
			r.appended(ctx, e)
			return nil
		}
		if !errors.Is(err, journal.ErrTaken) {
			return r.journalError(err)
		}
		r.fallBehind()
		// The pause thins the crowd, and has a ceiling so that no one starves.
		pause := min(time.Since(began), 50*time.Millisecond) * time.Duration(min(losses, 6))
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(rand.N(pause + 1)):
		}
	}
}

func (r *Repository) checkUnretired(ctx context.Context, e *journal.Entry) error {
	keys := slices.Clone(e.Retires)
	for _, o := range e.Adds {
		keys = append(keys, o.Key)
	}
	if len(keys) == 0 {
		return nil
	}
	return r.view(ctx, func(c catalog) error {
		if c.retired(keys...) {
			return errStale
		}
		return nil
	})
}

// appended takes in an entry that is committed. If that fails, the next use
// tries again and reports it.
func (r *Repository) appended(ctx context.Context, e *journal.Entry) {
	r.memory.see(e.Position())
	r.fallBehind()
	r.refreshing.Lock()
	err := r.catalog.Take(ctx, e)
	if err == nil {
		_, err = r.adopt(ctx, e.Position())
	}
	if r.refreshing.Unlock(); err != nil {
		_ = r.Refresh(ctx)
	}
}

// mergeTables keeps the index short. It is housekeeping: a later writer will do
// it if this one fails, or loses to another that merged the same tables.
func (r *Repository) mergeTables(ctx context.Context, added int) {
	if !r.content.MergeDue(added) {
		return
	}
	if swap, err := r.content.Merge(ctx); err == nil {
		_ = r.swap(ctx, "merge index", swap)
	}
}

// swap appends an entry that moves content between objects and frees none.
func (r *Repository) swap(ctx context.Context, op string, s content.Swap) error {
	return r.append(ctx, func(*state) (*journal.Entry, error) {
		return &journal.Entry{Op: op, Adds: s.Adds, Retires: s.Retires}, nil
	})
}

// checkWritable makes sure, once, that a remote enforces create-only writes. If
// it does not, the same bytes land on themselves and no harm is done.
func (r *Repository) checkWritable(ctx context.Context, at journal.Position) error {
	r.mu.Lock()
	probed := r.probed
	r.mu.Unlock()
	if probed {
		return nil
	}
	// An append into a hole would fork the chain.
	hole := make(chan error, 1)
	go func() { hole <- r.log.CheckEnd(ctx, at.Number) }()
	switch err, holeErr := refused(r.name, r.format.write(ctx, r.objects, objstore.IfAbsent)), <-hole; {
	case err != nil:
		return err
	case holeErr != nil:
		return r.journalError(holeErr)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.probed = true
	return nil
}
