package journal

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync/atomic"
	"time"
)

// A Projection is a sorted table of keys and values that is a function of a
// log. It lives in a bbolt file, with its cursor, and is built again whenever
// that file is missing, damaged, of another schema or of another log.
//
// The file is open only during one call of a View or Write function, and blocks
// other processes meanwhile: such a function must not wait on a network or a
// user. It may be called again after a rebuild.
type Projection struct {
	Log  *Log
	Path string
	// Schema names the meaning of the keys. Change it and files are rebuilt.
	Schema string
	// Project returns the change that the entries make to the table. No lock
	// is held while it runs.
	Project func(ctx context.Context, entries []*Entry, batch *Batch) (func(*Tx) error, error)
	// Rewritten, if set, is called before a file of another log is discarded. An
	// error from it keeps the file, and ends the update.
	Rewritten func(context.Context) error
	// Dense leaves pages nearly full, which suits keys that mostly come in order.
	Dense bool

	// held is set by Hold.
	held *held
	// reached is the newest entry that View must reflect.
	reached atomic.Uint64
}

// A cursor says what a file reflects. Build tells a file from its replacement.
type cursor struct {
	Schema string
	Build  string
	At     Position
}

const (
	tableName = "keyvalue"
	cursorKey = "\xffcursor"
	// batchBytes bounds the entries that one transaction takes in.
	batchBytes = 4 << 20
	lockWait   = 10 * time.Minute
	// maxRebuilds stops a bad disk from causing rebuilds for ever.
	maxRebuilds = 3
)

var (
	errBroken = errors.New("the index is damaged")
	// errMoved reports that another process changed the file meanwhile.
	errMoved = errors.New("the index has moved on")
)

// Update brings the table up to the end of the log.
func (p *Projection) Update(ctx context.Context) error {
	for rebuilds := 0; ; {
		err := p.catchUp(ctx)
		if errors.Is(err, errMoved) {
			continue
		}
		if !errors.Is(err, errBroken) && !errors.Is(err, ErrRewritten) || rebuilds == maxRebuilds {
			return err
		}
		if errors.Is(err, ErrRewritten) && p.Rewritten != nil {
			if err := p.Rewritten(ctx); err != nil {
				return err
			}
		}
		rebuilds++
		if err := p.Discard(); err != nil {
			return err
		}
	}
}

// Take adds an entry that was just appended, with no look at the log. It fails unless
// the table ends just before that entry; Update then does the work.
func (p *Projection) Take(ctx context.Context, e *Entry) error {
	b := &Batch{p: p}
	if err := p.transact(ctx, readOnly, func(tx *Tx) error { b.from = tx.cursor; return nil }); err != nil {
		return err
	}
	if b.from.At != (Position{Number: e.Number - 1, Hash: e.Prev}) {
		return errMoved
	}
	err := b.take(ctx, []*Entry{e})
	if err == nil {
		p.reached.Store(e.Number)
	}
	return err
}

// Discard deletes the file, so that the next use rebuilds it.
func (p *Projection) Discard() error {
	defer p.held.shut()()
	if err := os.Remove(p.Path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("remove the index: %w", err)
	}
	return nil
}

func (p *Projection) catchUp(ctx context.Context) error {
	b := &Batch{p: p}
	if err := p.transact(ctx, readOnly, func(tx *Tx) error { b.from = tx.cursor; return nil }); errors.Is(err, fs.ErrNotExist) {
		err = p.transact(ctx, readWrite, func(tx *Tx) error { b.from = tx.cursor; return nil })
		if err != nil {
			return err
		}
	} else if err != nil {
		return err
	}
	var entries []*Entry
	size := 0
	for e, err := range p.Log.Read(ctx, b.from.At) {
		if err != nil {
			return err
		}
		if entries, size = append(entries, e), size+len(e.raw); size >= batchBytes {
			if err := b.take(ctx, entries); err != nil {
				return err
			}
			entries, size = nil, 0
		}
	}
	if len(entries) > 0 {
		if err := b.take(ctx, entries); err != nil {
			return err
		}
	}
	p.reached.Store(b.from.At.Number)
	return nil
}

// View calls fn with the table, as of the last Update or later.
func (p *Projection) View(ctx context.Context, fn func(*Tx) error) error {
	for rebuilds, discarded := 0, false; ; rebuilds++ {
		stale := true
		err := p.transact(ctx, readOnly, func(tx *Tx) error {
			if stale = tx.cursor.At.Number < p.reached.Load(); stale {
				return errMoved
			}
			return fn(tx)
		})
		broken := errors.Is(err, errBroken)
		if !broken && (!stale || !errors.Is(err, errMoved) && !errors.Is(err, fs.ErrNotExist)) || rebuilds == maxRebuilds {
			return err
		}
		if broken && discarded {
			return err // the fault is not the file's, so the new one is kept
		} else if broken {
			discarded = true
			if err := p.Discard(); err != nil {
				return err
			}
		}
		if err := p.Update(ctx); err != nil {
			return err
		}
	}
}

// A Batch lets Project use the table before its change is applied.
type Batch struct {
	p    *Projection
	from cursor
}

// View calls fn with the table as it is before the batch's entries.
func (b *Batch) View(ctx context.Context, fn func(*Tx) error) error {
	return b.transact(ctx, readOnly, fn)
}

// Write stores part of a large change early, to bound memory. Readers may see
// it, and it may be done again, without the rest.
func (b *Batch) Write(ctx context.Context, fn func(*Tx) error) error {
	return b.transact(ctx, readWrite, fn)
}

func (b *Batch) transact(ctx context.Context, mode access, fn func(*Tx) error) error {
	opened := false
	err := b.p.transact(ctx, mode, func(tx *Tx) error {
		if opened = true; tx.cursor != b.from {
			return errMoved
		}
		return fn(tx)
	})
	if !opened && errors.Is(err, fs.ErrNotExist) {
		return errMoved
	}
	return err
}

func (b *Batch) take(ctx context.Context, entries []*Entry) error {
	change, err := b.p.Project(ctx, entries, b)
	if err != nil {
		return err
	}
	at := entries[len(entries)-1].Position()
	err = b.Write(ctx, func(tx *Tx) error {
		defer func() { tx.cursor.At = at }()
		return change(tx)
	})
	if err == nil {
		b.from.At = at
	}
	return err
}
