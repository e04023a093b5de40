package snapshot

import (
	"context"
	"errors"
	"fmt"

	"lineal/objstore/journal"
)

// Refresh takes in what other writers have added.
func (r *Repository) Refresh(ctx context.Context) error {
	_, err := r.refresh(ctx)
	return err
}

func (r *Repository) refresh(ctx context.Context) (*state, error) {
	r.refreshing.Lock()
	defer r.refreshing.Unlock()
	seen := r.memory.seen()
	// Most often nothing is new, and the catalog need not be opened.
	if st := r.known(); st != nil && (seen.Number < st.at.Number || seen == st.at) {
		if ends, err := r.log.EndsAt(ctx, st.at); ends {
			return st, nil
		} else if err != nil {
			return nil, r.journalError(err)
		}
	}
	if err := r.catalog.Update(ctx); err != nil {
		return nil, r.journalError(err)
	}
	return r.adopt(ctx, seen)
}

// adopt makes the catalog's state the repository's, if it passes through seen.
func (r *Repository) adopt(ctx context.Context, seen journal.Position) (*state, error) {
	var st *state
	err := r.catalog.View(ctx, func(tx *journal.Tx) error {
		c := catalog{tx}
		if st = c.state(); !c.holds(seen) {
			return fmt.Errorf("%w: entry %d is gone, or is not the one seen before", journal.ErrRewritten, seen.Number)
		}
		return nil
	})
	if err != nil {
		return nil, r.journalError(err)
	}
	r.content.Erase(st.erased.files)
	r.content.Use(st.tables)
	r.mu.Lock()
	r.state, r.behind = st, false
	r.mu.Unlock()
	if st.at != seen {
		r.memory.see(st.at)
	}
	return st, nil
}

func (r *Repository) journalError(err error) error {
	if errors.Is(err, ErrNewerFormat) || errors.Is(err, context.Canceled) {
		return err
	}
	return &StoreError{Store: r.name, Local: r.workspace != nil, Err: err}
}

// A StoreError reports a store whose journal could not be read.
type StoreError struct {
	Store string
	// Local is set for a workspace's own store.
	Local bool
	Err   error
}

func (e *StoreError) Error() string { return fmt.Sprintf("%s: %v", e.Store, e.Err) }

func (e *StoreError) Unwrap() error { return e.Err }

func (r *Repository) current() *state {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.state
}

// known returns the state, unless the journal is known to have gone past it.
func (r *Repository) known() *state {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.behind {
		return nil
	}
	return r.state
}

// fallBehind makes the next use read the journal.
func (r *Repository) fallBehind() {
	r.refreshing.Lock() // a refresh under way may have begun too early
	defer r.refreshing.Unlock()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.behind = true
}

// ready reads the journal, unless that has been done.
func (r *Repository) ready(ctx context.Context) error { return r.reach(ctx, 0) }

// reach reads the journal, unless that has been done up to the given entry.
func (r *Repository) reach(ctx context.Context, entry uint64) error {
	if st := r.known(); st != nil && st.at.Number >= entry {
		return nil
	}
	return r.Refresh(ctx)
}

// view runs one query on the catalog. Fn may be called again, and must not read
// content or wait. Afterwards the content of all that it saw can be read, though
// another process may have taken the catalog past the tables that were in use.
func (r *Repository) view(ctx context.Context, fn func(catalog) error) error {
	if err := r.ready(ctx); err != nil {
		return err
	}
	var at uint64
	err := r.catalog.View(ctx, func(tx *journal.Tx) error {
		at = tx.Position().Number
		return fn(catalog{tx})
	})
	if err != nil {
		return err
	}
	return r.reach(ctx, at)
}

// query is view for a function with a result.
func query[T any](ctx context.Context, r *Repository, fn func(catalog) (T, error)) (result T, err error) {
	err = r.view(ctx, func(c catalog) (err error) {
		result, err = fn(c)
		return err
	})
	return result, err
}
