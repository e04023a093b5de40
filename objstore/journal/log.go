package journal

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"iter"
	"sync"
	"time"

	"lineal/objstore"
)

var (
	// ErrTaken reports that another writer appended first.
	ErrTaken = errors.New("another writer appended first")
	// ErrRewritten reports a log that no longer holds an entry it once held.
	ErrRewritten = errors.New("the journal was rewound or rewritten")
)

// A DamagedError reports an entry that is missing, altered or out of its chain.
type DamagedError struct {
	Number uint64
	Reason string
}

func (e *DamagedError) Error() string {
	return fmt.Sprintf("journal entry %d is damaged: %s", e.Number, e.Reason)
}

// A Log is the journal of one store. Any number of processes may share it.
type Log struct {
	store objstore.Store
}

// New returns the log kept in store.
func New(store objstore.Store) *Log { return &Log{store: store} }

const entryPrefix = "journal/"

func entryKey(n uint64) string { return fmt.Sprintf("%s%012d", entryPrefix, n) }

// Entry reads one entry, without checking its place in the chain.
func (l *Log) Entry(ctx context.Context, n uint64) (*Entry, error) {
	raw, err := objstore.ReadAll(ctx, l.store, entryKey(n), maxEntrySize)
	if errors.Is(err, objstore.ErrTooLarge) {
		return nil, &DamagedError{n, "it is above the size limit"}
	}
	if err != nil {
		return nil, err
	}
	e, err := Decode(raw)
	if err != nil {
		return nil, &DamagedError{n, err.Error()}
	}
	if e.Number != n {
		return nil, &DamagedError{n, fmt.Sprintf("it holds entry %d", e.Number)}
	}
	return e, nil
}

// Holds fails with ErrRewritten unless the log still has the entry at p.
func (l *Log) Holds(ctx context.Context, p Position) error {
	if p.Number == 0 {
		return nil
	}
	e, err := l.Entry(ctx, p.Number)
	switch {
	case errors.Is(err, objstore.ErrNotFound):
		return fmt.Errorf("%w: entry %d is gone", ErrRewritten, p.Number)
	case err != nil:
		return err
	case e.Position() != p:
		return fmt.Errorf("%w: entry %d is not the one seen before", ErrRewritten, p.Number)
	}
	return nil
}

// Read yields the entries that follow from, each checked against the one
// before. It fails with ErrRewritten if the log does not pass through from.
func (l *Log) Read(ctx context.Context, from Position) iter.Seq2[*Entry, error] {
	return func(yield func(*Entry, error) bool) {
		l.read(ctx, from, (&pass{log: l, from: from}).stride)(yield)
	}
}

// ReadEach is Read from the start with no help from checkpoints, so that it
// finds any damaged entry. It costs one request per entry.
func (l *Log) ReadEach(ctx context.Context) iter.Seq2[*Entry, error] {
	return l.read(ctx, Position{}, func(ctx context.Context, at Position) ([]*Entry, error) {
		return l.several(ctx, at, at.Number/8+1)
	})
}

func (l *Log) read(ctx context.Context, from Position, next stride) iter.Seq2[*Entry, error] {
	return func(yield func(*Entry, error) bool) {
		for at := from; ; {
			entries, err := next(ctx, at)
			if errors.Is(err, objstore.ErrNotFound) {
				entries, err = l.atEnd(ctx, from, at)
			}
			if err == nil && len(entries) > 0 && entries[0].Prev != at.Hash {
				if err = l.Holds(ctx, from); err == nil {
					err = &DamagedError{at.Number + 1, "it does not follow the entry before it"}
				}
			}
			if err != nil {
				yield(nil, err)
			}
			if err != nil || len(entries) == 0 {
				return
			}
			for _, e := range entries {
				if !yield(e, nil) {
					return
				}
				at = e.Position()
			}
		}
	}
}

// atEnd tells the end of the log from a hole in it, where an append would fork
// the chain. It returns the next entry if that has appeared meanwhile.
func (l *Log) atEnd(ctx context.Context, from, at Position) ([]*Entry, error) {
	more, err := l.goesOn(ctx, from, at.Number+1)
	if err != nil {
		return nil, err
	}
	if more {
		entries, err := l.several(ctx, at, 1)
		if errors.Is(err, objstore.ErrNotFound) {
			err = &DamagedError{at.Number + 1, "it is missing, though later entries exist"}
		}
		return entries, err
	}
	if at == from {
		return nil, l.Holds(ctx, from)
	}
	return nil, nil
}

// EndsAt reports whether the log passes through p, and has no entry after it. It
// takes the time of one request.
func (l *Log) EndsAt(ctx context.Context, p Position) (bool, error) {
	var next, beyond bool
	var nextErr, beyondErr error
	var looks sync.WaitGroup
	start := looks.Go
	if _, near := l.store.(*objstore.Folder); near {
		start = func(look func()) { look() } // a look costs less than waking a thread for it
	}
	start(func() { next, nextErr = l.exists(ctx, p.Number+1) })
	start(func() { beyond, beyondErr = l.goesOn(ctx, p, p.Number+1) })
	err := l.Holds(ctx, p)
	if looks.Wait(); errors.Is(err, ErrRewritten) {
		return false, nil
	}
	err = cmp.Or(nextErr, beyondErr, err)
	return !next && !beyond && err == nil, err
}

// CheckEnd fails if the log has a hole after entry n. Read sees past only one
// missing entry, and whoever deletes what the log does not name must be sure.
func (l *Log) CheckEnd(ctx context.Context, n uint64) error {
	_, err := l.atEnd(ctx, Position{}, Position{Number: n})
	return err
}

// goesOn reports whether an entry exists past n. Listing a folder costs as
// much as the log is long, so only a reader of the whole log lists; the others
// look one number ahead.
func (l *Log) goesOn(ctx context.Context, from Position, n uint64) (bool, error) {
	if from.Number == 0 {
		last, err := l.listPast(ctx, n, n)
		return last > n, err
	}
	return l.exists(ctx, n+1)
}

// listPast returns the number of the last entry past n, or n if there is none. It
// stops at the first that is above limit.
func (l *Log) listPast(ctx context.Context, n, limit uint64) (uint64, error) {
	for info, err := range l.store.List(ctx, entryPrefix, entryKey(n)) {
		if err != nil {
			return n, err
		}
		var found uint64
		if _, err := fmt.Sscanf(info.Key, entryPrefix+"%d", &found); err == nil && info.Key == entryKey(found) {
			if n = found; n > limit {
				break
			}
		}
	}
	return n, nil
}

func (l *Log) exists(ctx context.Context, n uint64) (bool, error) {
	body, err := l.store.Get(ctx, entryKey(n), objstore.Span{})
	if errors.Is(err, objstore.ErrNotFound) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return true, body.Close()
}

// Append writes e as the entry that follows after. It fails with ErrTaken when
// another writer got there first: read on, check for conflict, and try again.
// After any other error the entry may or may not be in the log.
func (l *Log) Append(ctx context.Context, after Position, e *Entry) error {
	e.Number, e.Prev, e.Token = after.Number+1, after.Hash, rand.Text()
	e.Time = e.Time.UTC().Truncate(time.Millisecond)
	if err := e.encode(); err != nil {
		return err
	}
	err := l.store.Put(ctx, entryKey(e.Number), bytes.NewReader(e.raw), objstore.IfAbsent)
	if err != nil {
		found, readErr := l.Entry(ctx, e.Number)
		switch {
		case readErr != nil && errors.Is(err, objstore.ErrConflict):
			return fmt.Errorf("read back journal entry %d: %w", e.Number, readErr)
		case readErr != nil:
			return fmt.Errorf("write journal entry %d: %w", e.Number, err)
		case found.Token != e.Token:
			return ErrTaken
		case !errors.Is(err, objstore.ErrConflict):
			// The entry is visible, but the failure may have been its fsync.
			if err := l.Replace(ctx, e); err != nil {
				return err
			}
		}
	}
	// Checkpoints only save requests, and WriteCheckpoints fills any gap.
	_ = l.checkpoint(ctx, e.Number)
	return nil
}

// PutBack writes a lost entry's exact bytes again, unless its number is taken.
func (l *Log) PutBack(ctx context.Context, e *Entry) error {
	if err := l.store.Put(ctx, entryKey(e.Number), bytes.NewReader(e.raw), objstore.IfAbsent); err != nil {
		return fmt.Errorf("write journal entry %d: %w", e.Number, err)
	}
	return nil
}

// Replace writes an entry's exact bytes again under its number.
func (l *Log) Replace(ctx context.Context, e *Entry) error {
	if err := l.store.Put(ctx, entryKey(e.Number), bytes.NewReader(e.raw), objstore.Always); err != nil {
		return fmt.Errorf("write journal entry %d: %w", e.Number, err)
	}
	return nil
}
