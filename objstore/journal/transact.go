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
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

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
			// bbolt cannot be closed now, and its map keeps the lock until this process
			// ends. No one waits for the lock of a file that is gone.
			_ = file.Close()
			err = errors.Join(p.broken(r), p.Discard())
		}
	}()
	db, err := p.open(ctx, mode, &file)
	if err != nil {
		return err
	}
	return errors.Join(p.run(db, file, mode, func() {}, fn), db.Close())
}

// run runs one transaction, and calls opened once that has found its pages.
func (p *Projection) run(db *bbolt.DB, file *os.File, mode access, opened func(), fn func(*Tx) error) error {
	run := db.Update
	if mode == readOnly {
		run = db.View
	}
	return run(func(btx *bbolt.Tx) (err error) {
		defer func() {
			if r := recover(); r != nil {
				err = p.broken(r)
			}
		}()
		ps, err := openPages(btx, file)
		if opened(); err != nil {
			return err
		}
		return p.within(btx, &Tx{pages: ps}, fn)
	})
}

func (p *Projection) broken(cause any) error {
	return fmt.Errorf("%w: %s: %v", errBroken, p.Path, cause)
}

func (p *Projection) open(ctx context.Context, mode access, file **os.File) (*bbolt.DB, error) {
	if mode == readWrite {
		if err := os.MkdirAll(filepath.Dir(p.Path), 0o777); err != nil {
			return nil, err
		}
	}
	options := &bbolt.Options{
		ReadOnly: bool(mode),
		Timeout:  time.Nanosecond, // bbolt's own wait is coarse and cannot be cancelled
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

func (p *Projection) within(btx *bbolt.Tx, tx *Tx, fn func(*Tx) error) error {
	switch {
	case tx.pages.root.count() > 0:
		if json.Unmarshal(tx.Get(cursorKey), &tx.cursor) != nil || tx.cursor.Schema != p.Schema {
			return errBroken
		}
	case !btx.Writable():
		return fs.ErrNotExist
	default:
		tx.cursor = cursor{Schema: p.Schema, Build: rand.Text()}
	}
	if err := fn(tx); err != nil || !btx.Writable() {
		return err
	}
	encoded, err := json.Marshal(tx.cursor)
	if err != nil {
		return err
	}
	tx.Put(cursorKey, encoded)
	bucket, err := btx.CreateBucketIfNotExists([]byte(tableName))
	if err == nil && p.Dense {
		bucket.FillPercent = 0.9
	}
	if err == nil {
		err = tx.flush(bucket)
	}
	if errors.Is(err, bolterrors.ErrIncompatibleValue) {
		return fmt.Errorf("%w: %w", errBroken, err)
	}
	return err
}
