//go:build unix

package child

import (
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// openStream settles for a pipe where no pty can be had, as in some containers.
func openStream(dst io.Writer) (*stream, error) {
	if file, ok := dst.(*os.File); ok {
		if s, err := openTerminal(file); err == nil {
			return s, nil
		}
	}
	return openPipe(dst)
}

func sameFile(a, b os.FileInfo) bool { return os.SameFile(a, b) }

func isReaderGone(err error) bool {
	return errors.Is(err, unix.EPIPE) || errors.Is(err, unix.ECONNRESET) || errors.Is(err, io.ErrClosedPipe)
}

// A source is our end of a stream. Its file is in non-blocking mode.
type source struct{ file *os.File }

func newSource(file *os.File) *source { return &source{file: file} }

func (s *source) read(p []byte) (int, error) { return s.file.Read(p) }

// expireIn makes read fail with os.ErrDeadlineExceeded after d.
func (s *source) expireIn(d time.Duration) {
	_ = s.file.SetReadDeadline(time.Now().Add(d)) // fails once closed
}

// readBuffered reads without waiting. open is false once no writer is left.
func (s *source) readBuffered(p []byte) (n int, open bool) {
	err := control(s.file, func(fd int) (err error) {
		for {
			if n, err = unix.Read(fd, p); !errors.Is(err, unix.EINTR) {
				return err
			}
		}
	})
	return max(n, 0), n > 0 || errors.Is(err, unix.EAGAIN)
}

func (s *source) close() { _ = s.file.Close() }

// control calls fn with the file's descriptor. Unlike File.Fd, it leaves the
// blocking mode alone and is safe against a concurrent Close.
func control(file *os.File, fn func(fd int) error) error {
	conn, err := file.SyscallConn()
	if err != nil {
		return err
	}
	var fnErr error
	err = conn.Control(func(fd uintptr) { fnErr = fn(int(fd)) })
	return errors.Join(err, fnErr)
}
