package scan

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/zeebo/blake3"

	"lineal/snapshot/internal/blob"
	"lineal/snapshot/internal/content"
	"lineal/snapshot/internal/disk"
	"lineal/snapshot/internal/pack"
	"lineal/snapshot/internal/tree"
)

// readAttempts is how often a file that changes while it is read is tried.
const readAttempts = 3

// A worker reads files. Short ones go into its arena until that is full, and
// then to the writer together.
type worker struct {
	*scanner
	arena []byte
	blobs content.Batch
	// now is a time before the batch's files were looked at.
	now time.Time
}

func (s *scanner) read(ctx context.Context) error {
	w := worker{scanner: s, blobs: content.Batch{Writer: s.Writer, Class: pack.Data}}
	for b := range s.work {
		w.now = s.Now()
		for i := range b.items {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			item := &b.items[i]
			if err := w.fill(ctx, b.dir, item); errors.Is(err, errVanished) && item.Path != "" {
				item.Skip = vanished
			} else if err != nil {
				return err
			}
		}
		if err := w.flush(); err != nil {
			return err
		}
		close(b.done)
	}
	return nil
}

func (w *worker) flush() error {
	w.arena = w.arena[:0]
	if w.Writer == nil {
		return nil
	}
	return w.blobs.Flush()
}

var errVanished = fmt.Errorf("it was deleted while it was read: %w", fs.ErrNotExist)

// orVanished tells a user's file that is gone from a stored object that is.
func orVanished(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return errVanished
	}
	return err
}

func (w *worker) fill(ctx context.Context, dir *disk.Dir, item *Item) error {
	switch {
	case item.Skip != Included:
	case item.Stat.Kind == disk.Folder:
		item.Type = tree.Folder
	case item.Stat.Kind == disk.Link:
		target, err := dir.Readlink(item.name)
		if err == nil && len(target) > tree.MaxTarget {
			err = fmt.Errorf("%s: a link's target is limited to %d bytes", dir.Path(item.name), tree.MaxTarget)
		}
		item.Node = tree.NewLink(target)
		return orVanished(err)
	case item.Stat.Kind == disk.Regular:
		err := w.file(ctx, dir, item)
		item.Size, item.Files = item.Stat.Size, 1
		if item.Stat.Executable {
			item.Type = tree.Executable
		}
		return err
	default:
		item.Skip = Special
	}
	return nil
}

func (w *worker) file(ctx context.Context, dir *disk.Dir, item *Item) error {
	if ok, err := w.unchanged(dir, item); ok || err != nil {
		item.Settled = ok
		return err
	}
	item.Read = true
	for range readAttempts {
		if steady, err := w.readOnce(ctx, dir, item); steady || err != nil {
			return err
		}
	}
	return &ChangingError{dir.Path(item.name)}
}

// unchanged reports whether the cache's answer stands. The cache is no proof
// that the store holds the bytes, so a writer is asked too.
func (w *worker) unchanged(dir *disk.Dir, item *Item) (bool, error) {
	if item.ID.IsZero() {
		return false, nil
	}
	if stat, err := dir.Stat(item.name); stat != item.Stat || w.Writer == nil {
		return stat == item.Stat, err
	}
	return w.Writer.HasFile(item.ID, item.Stat.Size <= int64(w.Sizes.Max))
}

// readOnce reads the file, and reports whether it stayed the same meanwhile.
func (w *worker) readOnce(ctx context.Context, dir *disk.Dir, item *Item) (steady bool, err error) {
	f, err := dir.Open(item.name)
	if err != nil {
		return false, orVanished(err)
	}
	defer f.Close()
	if item.Stat, err = f.Stat(); err != nil {
		return false, err
	}
	if item.Stat.Kind != disk.Regular {
		item.Skip = Special
		return item.Stat.Kind != disk.Folder, nil
	}
	if vet := w.Filter.Vet; vet != nil && !vet(item.Path, item.Stat.Size) {
		item.Skip = Ignored
		return true, nil
	}
	var size int64
	if item.Stat.Size <= int64(w.Sizes.Max) {
		item.ID, size, err = w.readShort(f, int(item.Stat.Size))
	} else if item.ID, size, err = w.readErased(ctx, dir, item); err == nil && item.ID.IsZero() {
		item.ID, size, err = w.readLong(ctx, f, item.Stat.Size)
	}
	if err != nil {
		return false, err
	}
	after, err := f.Stat()
	steady = after == item.Stat && size == after.Size
	item.Settled = steady && after.SettledBy(w.now)
	return steady, err
}

// readErased returns the id of a long file only if that is erased. Chunks are stored
// before a file's id is known, so one with the size of an erased file is hashed first.
func (w *worker) readErased(ctx context.Context, dir *disk.Dir, item *Item) (blob.ID, int64, error) {
	if w.Writer == nil || !w.Writer.Erased().HasSize(item.Stat.Size) {
		return blob.ID{}, 0, nil
	}
	f, err := dir.Open(item.name)
	if err != nil {
		return blob.ID{}, 0, orVanished(err)
	}
	defer f.Close()
	id, size, err := Stream(ctx, io.LimitReader(f, item.Stat.Size+1), pack.Data, Options{})
	if !w.Writer.Erased().Has(id) {
		id = blob.ID{}
	}
	return id, size, err
}

func (w *worker) readShort(f io.Reader, size int) (blob.ID, int64, error) {
	if cap(w.arena)-len(w.arena) <= size {
		if err := w.flush(); err != nil {
			return blob.ID{}, 0, err
		}
		if w.arena == nil {
			w.arena = make([]byte, 0, 4*w.Sizes.Max+1)
		}
	}
	// One byte more than expected shows a file that is longer than it says.
	data := w.arena[len(w.arena):][:size+1]
	n, err := io.ReadAtLeast(f, data, max(size, 1))
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return blob.ID{}, 0, err
	}
	w.Progress(int64(n))
	key := blob.Key{ID: blake3.Sum256(data[:n])}
	if w.Writer == nil || n != size || w.Writer.Erased().Has(key.ID) {
		return key.ID, int64(n), nil
	}
	w.arena = w.arena[:len(w.arena)+n]
	return key.ID, int64(n), w.blobs.Add(key, data[:n])
}
