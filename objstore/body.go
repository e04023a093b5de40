package objstore

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"sync"
)

// copyBody writes all of body to w, and fails if it is shorter than its Size.
// A *bytes.Reader goes in one Write with no copy, and keeps its position.
func copyBody(w io.Writer, body Body) error {
	size := body.Size()
	if size == 0 {
		return nil
	}
	if r, ok := body.(*bytes.Reader); ok {
		whole := *r
		if _, err := whole.Seek(0, io.SeekStart); err != nil {
			return err
		}
		_, err := whole.WriteTo(w)
		return err
	}
	// The wrapper hides ReadFrom, which would ignore the larger buffer.
	n, err := io.CopyBuffer(struct{ io.Writer }{w}, io.NewSectionReader(body, 0, size), make([]byte, min(size, 1<<20)))
	if err == nil && n != size {
		err = fmt.Errorf("the body ended after %d of %d bytes: %w", n, size, io.ErrUnexpectedEOF)
	}
	return err
}

// A lentBody can be taken back from net/http, which may go on reading after an
// early reply, when the caller is already reusing its buffer.
type lentBody struct {
	mu   sync.RWMutex
	body Body
}

func (l *lentBody) ReadAt(p []byte, offset int64) (int, error) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	if l.body == nil {
		return 0, fs.ErrClosed
	}
	return l.body.ReadAt(p, offset)
}

func (l *lentBody) reclaim() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.body = nil
}

type readCloser struct {
	io.Reader
	io.Closer
}

// A describedBody says in its errors which object was being read.
type describedBody struct {
	io.ReadCloser
	describe func(error) error
}

func (b describedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // Only a bare io.EOF is a clean end.
		err = b.describe(err)
	}
	return n, err
}
