package content

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"sync"

	"lineal/snapshot/internal/blob"
	"lineal/snapshot/internal/chunk"
)

// Ranges reads parts of one file, and only the pages of its chunk list that lead
// to them. It checks each chunk, but cannot check the file's own id. It is safe for
// concurrent use.
type Ranges struct {
	reader *Reader
	ctx    context.Context
	file   File

	mu  sync.Mutex
	top blob.Key
	// pages and chunks hold those read lately, and are emptied when they are full.
	pages  map[blob.Key]chunk.Page
	chunks map[blob.Key][]byte
}

const cachedChunks = 32

// Ranges returns a reader of a file, whose Size must be known.
func (r *Reader) Ranges(ctx context.Context, file File) *Ranges {
	return &Ranges{reader: r, ctx: ctx, file: file}
}

// ReadAt is that of an io.ReaderAt.
func (f *Ranges) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 || offset >= f.file.Size {
		return 0, io.EOF
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	n := int(min(int64(len(p)), f.file.Size-offset))
	if err := f.read(p[:n], offset); err != nil {
		return 0, &FileError{f.file.Name, err}
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

// read takes the first layout on trust, since to check one means to read its whole
// list. Only if that fails does it look for a complete one.
func (f *Ranges) read(p []byte, offset int64) error {
	if f.top.ID.IsZero() {
		_ = f.reader.search(f.ctx, f.file.ID.Short, func(s *Store) (bool, error) {
			entries, err := s.entries(f.ctx, f.file.ID)
			for _, e := range entries {
				if e.Key.Kind <= blob.Head {
					f.top = e.Key
					return true, nil
				}
			}
			return false, err
		})
	}
	if !f.top.ID.IsZero() {
		if err := f.fill(p, offset); !IsLoss(err) {
			return err
		}
	}
	layouts, err := f.reader.layouts(f.ctx, f.file.ID)
	if err != nil {
		return err
	}
	f.top = layouts[0].Key
	return f.fill(p, offset)
}

// A placed piece begins at an offset of its file.
type placed struct {
	piece
	offset int64
}

func (f *Ranges) fill(p []byte, offset int64) error {
	wanted, err := f.under(nil, placed{piece{f.top, f.file.Size}, 0}, 0, offset, offset+int64(len(p)))
	if err != nil {
		return err
	}
	put := func(at placed, data []byte) error {
		if int64(len(data)) != at.size {
			return fmt.Errorf("%w: its chunk list gives a wrong size for %v", ErrDamaged, at.key)
		}
		copy(p[max(0, at.offset-offset):], data[max(0, offset-at.offset):])
		return nil
	}
	var absent []placed
	for _, at := range wanted {
		if data, ok := f.chunks[at.key]; !ok {
			absent = append(absent, at)
		} else if err := put(at, data); err != nil {
			return err
		}
	}
	if f.chunks == nil || len(f.chunks) >= cachedChunks {
		f.chunks = map[blob.Key][]byte{}
	}
	var caching sync.Mutex
	return fetch(f.ctx, f.reader, func(fetcher *fetcher[placed]) error {
		for _, at := range absent {
			where, err := f.reader.locate(fetcher.ctx, at.key)
			if err == nil {
				err = fetcher.add(where, at)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}, func(_ context.Context, w *window[placed]) error {
		for _, b := range w.blobs {
			if b.err != nil {
				return b.err
			}
			if err := put(b.tag, b.data); err != nil {
				return err
			}
			// A chunk at either end also has bytes that a neighbouring read will want.
			if b.tag == wanted[0] || b.tag == wanted[len(wanted)-1] {
				caching.Lock()
				f.chunks[b.Key] = bytes.Clone(b.data)
				caching.Unlock()
			}
		}
		return nil
	})
}

// under appends the chunks at or under a piece that hold bytes from start to end.
func (f *Ranges) under(found []placed, at placed, level int, start, end int64) ([]placed, error) {
	if at.key.Kind == blob.Data {
		return append(found, at), nil
	}
	page, ok := f.pages[at.key]
	var err error
	if !ok {
		if page, err = f.reader.listPage(f.ctx, at.piece, level); err != nil {
			return nil, err
		}
		if f.pages == nil || len(f.pages) == cachedPages {
			f.pages = map[blob.Key]chunk.Page{}
		}
		f.pages[at.key] = page
	}
	if page.Size() != at.size {
		return nil, fmt.Errorf("%w: %v covers %d bytes, not %d", ErrDamaged, at.key, page.Size(), at.size)
	}
	for _, ref := range page.Refs {
		if at.offset < end && at.offset+ref.Size > start {
			if found, err = f.under(found, placed{piece{page.Key(ref), ref.Size}, at.offset}, page.Level-1, start, end); err != nil {
				return nil, err
			}
		}
		at.offset += ref.Size
	}
	return found, nil
}
