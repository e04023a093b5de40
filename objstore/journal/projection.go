package journal

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync/atomic"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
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
	// swept is set once the file's pages have been checked.
	swept atomic.Bool
}

// A cursor says what a file reflects. Build tells a file from its replacement.
type cursor struct {
	Schema string
	Build  string
	At     Position
}

const (
	// tableName has eight bytes, which aligns a small table in its page. bbolt
	// copies an unaligned one to the heap, where a damaged offset is fatal.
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
	for rebuilds := 0; ; rebuilds++ {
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
		if broken {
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

type access bool

const (
	readOnly  access = true
	readWrite access = false
)

// transact opens the file for one transaction. bbolt panics or faults on a
// damaged file, so both are turned into errBroken here.
func (p *Projection) transact(ctx context.Context, mode access, fn func(*Tx) error) (err error) {
	if p.held != nil {
		return p.transactHeld(ctx, mode, fn)
	}
	var file *os.File
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if r := recover(); r != nil {
			_ = file.Close()
			err = fmt.Errorf("%w: %s: %v", errBroken, p.Path, r)
		}
	}()
	db, err := p.open(ctx, mode, &file)
	if err != nil {
		return err
	}
	run := db.Update
	if mode == readOnly {
		run = db.View
	}
	err = run(func(btx *bbolt.Tx) error {
		if !p.swept.Load() && btx.Size() <= maxSwept && !soundPages(btx, file) {
			return fmt.Errorf("%w: %s: its pages do not form a tree", errBroken, p.Path)
		}
		p.swept.Store(true)
		return p.within(btx, fn)
	})
	return errors.Join(err, db.Close())
}

func (p *Projection) open(ctx context.Context, mode access, file **os.File) (*bbolt.DB, error) {
	if mode == readWrite {
		if err := os.MkdirAll(filepath.Dir(p.Path), 0o777); err != nil {
			return nil, err
		}
	}
	options := &bbolt.Options{
		ReadOnly:        bool(mode),
		PreLoadFreelist: !p.swept.Load(),
		Timeout:         time.Nanosecond, // bbolt's own wait is coarse and cannot be cancelled
		OpenFile: func(name string, flag int, perm os.FileMode) (f *os.File, err error) {
			if *file, err = os.OpenFile(name, flag, perm); err != nil || mode == readWrite {
				return *file, err
			}
			if info, err := (*file).Stat(); err == nil && info.Size() == 0 {
				// Another process has only just created it.
				return nil, errors.Join(fs.ErrNotExist, (*file).Close())
			}
			return *file, nil
		},
	}
	for wait, deadline := time.Millisecond, time.Now().Add(lockWait); ; wait = min(2*wait, 20*time.Millisecond) {
		db, err := bbolt.Open(p.Path, 0o666, options)
		var pathErr *fs.PathError
		switch {
		case err == nil:
			return db, nil
		case errors.As(err, &pathErr) || errors.Is(err, fs.ErrNotExist):
			return nil, fmt.Errorf("open the index: %w", err)
		case !errors.Is(err, bolterrors.ErrTimeout):
			return nil, fmt.Errorf("%w: %s: %w", errBroken, p.Path, err)
		case time.Now().After(deadline):
			return nil, fmt.Errorf("another process has held %s for %v", p.Path, lockWait)
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(wait):
		}
	}
}

func (p *Projection) within(btx *bbolt.Tx, fn func(*Tx) error) (err error) {
	tx := &Tx{bucket: btx.Bucket([]byte(tableName))}
	switch {
	case tx.bucket != nil:
		if json.Unmarshal(tx.Get(cursorKey), &tx.cursor) != nil || tx.cursor.Schema != p.Schema {
			return errBroken
		}
	case !btx.Writable():
		return fs.ErrNotExist
	default:
		if tx.bucket, err = btx.CreateBucket([]byte(tableName)); err != nil {
			return fmt.Errorf("%w: %w", errBroken, err)
		}
		tx.cursor = cursor{Schema: p.Schema, Build: rand.Text()}
	}
	if err := fn(tx); err != nil || !btx.Writable() {
		return err
	}
	encoded, err := json.Marshal(tx.cursor)
	if err != nil {
		return err
	}
	if tx.Put(cursorKey, encoded); p.Dense {
		tx.bucket.FillPercent = 0.9
	}
	return tx.flush()
}
