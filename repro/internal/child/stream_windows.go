package child

import (
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/windows"
)

func openStream(dst io.Writer) (*stream, error) { return openPipe(dst) }

// sameFile is false for pipes and consoles, which have no identity to compare.
func sameFile(a, b os.FileInfo) bool { return a.Mode().IsRegular() && os.SameFile(a, b) }

func isReaderGone(err error) bool {
	return errors.Is(err, windows.ERROR_BROKEN_PIPE) || errors.Is(err, windows.ERROR_NO_DATA) ||
		errors.Is(err, io.ErrClosedPipe)
}

// A source is our end of a stream. Anonymous pipes have no deadlines here, so
// a goroutine does the reading.
type source struct {
	chunks  chan []byte // of at most bufferSize bytes
	expired chan struct{}
	close   func()
}

func newSource(file *os.File) *source {
	closed := make(chan struct{})
	s := &source{chunks: make(chan []byte), expired: make(chan struct{})}
	s.close = sync.OnceFunc(func() {
		close(closed)
		go func() { _ = file.Close() }() // Close may wait for a pending Read
	})
	go func() {
		defer close(s.chunks)
		// One buffer is filled while the receiver copies from the other.
		buf, spare := make([]byte, bufferSize), make([]byte, bufferSize)
		for {
			n, err := file.Read(buf)
			if err != nil {
				return
			}
			select {
			case s.chunks <- buf[:n]:
				buf, spare = spare, buf
			case <-closed:
				return
			}
		}
	}()
	return s
}

func (s *source) read(p []byte) (int, error) {
	select {
	case <-s.expired:
		return 0, os.ErrDeadlineExceeded
	case chunk, open := <-s.chunks:
		if !open {
			return 0, io.EOF
		}
		return copy(p, chunk), nil
	}
}

// expireIn makes read fail with os.ErrDeadlineExceeded after d.
func (s *source) expireIn(d time.Duration) { time.AfterFunc(d, func() { close(s.expired) }) }

// readBuffered waits only briefly. open is false once no writer is left.
func (s *source) readBuffered(p []byte) (n int, open bool) {
	select {
	case <-time.After(50 * time.Millisecond):
		return 0, true
	case chunk, open := <-s.chunks:
		return copy(p, chunk), open
	}
}
