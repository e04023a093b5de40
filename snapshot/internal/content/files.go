package content

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"sync"

	"github.com/zeebo/blake3"

	"lineal/snapshot/internal/blob"
)

// A File is a file to read, and where its bytes go.
type File struct {
	ID blob.ID
	// Size is what the file must have, or -1 if that is not known.
	Size int64
	// Name stands for the file in errors.
	Name string
	// Open is called on any goroutine, once the first bytes have been checked.
	Open func() (io.WriteCloser, error)
}

// A FileError reports a file that could not be read.
type FileError struct {
	Name string
	Err  error
}

func (e *FileError) Error() string { return fmt.Sprintf("read %s: %v", e.Name, e.Err) }

func (e *FileError) Unwrap() error { return e.Err }

// A transfer is one file on its way.
type transfer struct {
	File
	out  io.WriteCloser
	hash *blake3.Hasher // nil for a file that is one blob
	left int64
}

type fileChunk struct {
	*transfer
	first bool
}

// ReadFiles writes many files at once, in few large reads. Each chunk is checked
// before it is written, and a file's own id before its last chunk is. Progress is
// told of the bytes written.
func (r *Reader) ReadFiles(ctx context.Context, files iter.Seq2[File, error], progress func(int64)) error {
	var unfinished sync.Map // of long files, to be closed on failure
	defer unfinished.Range(func(t, _ any) bool {
		if out := t.(*transfer).out; out != nil {
			_ = out.Close()
		}
		return true
	})
	produce := func(f *fetcher[fileChunk]) error {
		for file, err := range files {
			if err != nil {
				return err
			}
			t := &transfer{File: file}
			if err := r.request(f, t, &unfinished); err != nil {
				if f.ctx.Err() != nil {
					return context.Cause(f.ctx)
				}
				return &FileError{file.Name, r.orErased(f.ctx, file.ID, err)}
			}
		}
		return nil
	}
	return fetch(ctx, r, produce, func(ctx context.Context, w *window[fileChunk]) error {
		if !w.blobs[0].tag.first {
			if err := w.awaitTurn(ctx); err != nil {
				return err
			}
		}
		for i := range w.blobs {
			b := &w.blobs[i]
			if b.err != nil {
				return &FileError{b.tag.Name, r.orErased(ctx, b.tag.ID, b.err)}
			}
			if err := b.tag.write(b.data); err != nil {
				return err
			}
			if b.tag.left == 0 && b.tag.hash != nil {
				unfinished.Delete(b.tag.transfer)
			}
		}
		progress(int64(w.size))
		return nil
	})
}

func (r *Reader) request(f *fetcher[fileChunk], t *transfer, unfinished *sync.Map) error {
	layouts, err := r.layouts(f.ctx, t.ID)
	if err != nil {
		return err
	}
	l := layouts[0]
	if t.left = l.size; t.Size >= 0 && l.size != t.Size {
		return fmt.Errorf("%w: it has %d bytes, and its folder says %d", ErrDamaged, l.size, t.Size)
	}
	if l.Key.Kind == blob.Data {
		return f.add(l.located, fileChunk{t, true})
	}
	t.hash = blake3.New()
	unfinished.Store(t, nil)
	first := true
	for p, err := range r.pieces(f.ctx, l.Key) {
		if err != nil {
			return err
		}
		if p.key.Kind != blob.Data {
			continue
		}
		at, err := r.locate(f.ctx, p.key)
		if err == nil && int64(at.Size) != p.size {
			err = fmt.Errorf("%w: its chunk list gives a wrong size for %v", ErrDamaged, p.key)
		}
		if err == nil {
			err = f.add(at, fileChunk{t, first})
		}
		if err != nil {
			return err
		}
		first = false
	}
	return nil
}

func (t *transfer) write(data []byte) (err error) {
	if t.left -= int64(len(data)); t.hash != nil {
		_, _ = t.hash.Write(data)
		if t.left == 0 && !bytes.Equal(t.hash.Sum(nil), t.ID[:]) {
			return &FileError{t.Name, fmt.Errorf("%w: its chunks do not add up to its id", ErrDamaged)}
		}
	}
	if t.out == nil {
		out, err := t.Open()
		if err != nil {
			return err
		}
		t.out = out
	}
	if _, err = t.out.Write(data); err != nil || t.left == 0 {
		err = errors.Join(err, t.out.Close())
		t.out = nil
	}
	return err
}

// ReadFile writes one file to w.
func (r *Reader) ReadFile(ctx context.Context, id blob.ID, name string, w io.Writer, progress func(int64)) error {
	file := File{ID: id, Size: -1, Name: name, Open: func() (io.WriteCloser, error) { return NopCloser{w}, nil }}
	return r.ReadFiles(ctx, func(yield func(File, error) bool) { yield(file, nil) }, progress)
}

// A NopCloser is a writer with nothing to close.
type NopCloser struct{ io.Writer }

// Close does nothing.
func (NopCloser) Close() error { return nil }

// ReadSmall returns a whole file, and refuses one of more than limit bytes.
func (r *Reader) ReadSmall(ctx context.Context, id blob.ID, limit int64) ([]byte, error) {
	layouts, err := r.layouts(ctx, id)
	if err != nil {
		return nil, r.orErased(ctx, id, err)
	}
	if layouts[0].size > limit {
		return nil, fmt.Errorf("file %s has %d bytes, and the limit is %d", id.Short(), layouts[0].size, limit)
	}
	if layouts[0].Key.Kind == blob.Data {
		data, _, err := r.blob(ctx, layouts[0].Key)
		return data, r.orErased(ctx, id, err)
	}
	var buf bytes.Buffer
	err = r.ReadFile(ctx, id, "file "+id.Short(), &buf, func(int64) {})
	return buf.Bytes(), err
}
