package channel

import (
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
)

// A Listener serves this user's processes on a Unix socket.
type Listener struct {
	// Address is a path, or "@" and an abstract name.
	Address string
	// Dir is the private folder that holds a path. Close removes it.
	Dir string

	listener net.Listener
	serving  sync.WaitGroup
	mu       sync.Mutex
	// open is nil once the listener is closed.
	open map[net.Conn]bool
}

// ListenOnDisk listens at a path, which a sandbox with its own network can be shown.
func ListenOnDisk(handle Handler) (*Listener, error) {
	parent := os.TempDir()
	if len(parent) > 70 && filepath.Separator == '/' {
		parent = "/tmp" // a socket's path has about 100 bytes
	}
	dir, err := os.MkdirTemp(parent, "lineal-")
	if err != nil {
		return nil, err
	}
	l, err := listen(filepath.Join(dir, "socket"), handle)
	if err != nil {
		os.Remove(dir)
		return nil, err
	}
	l.Dir = dir
	return l, nil
}

func listen(address string, handle Handler) (*Listener, error) {
	listener, err := net.Listen("unix", address)
	if err != nil {
		return nil, err
	}
	l := &Listener{Address: address, listener: listener, open: map[net.Conn]bool{}}
	l.serving.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				listener.Close() // so that no client waits for an answer
				return
			}
			l.serving.Go(func() { l.serve(conn, handle) })
		}
	})
	return l, nil
}

func (l *Listener) serve(conn net.Conn, handle Handler) {
	defer conn.Close()
	l.mu.Lock()
	welcome := l.open != nil && isOwn(conn)
	if welcome {
		l.open[conn] = true
	}
	if l.mu.Unlock(); !welcome {
		return
	}
	_ = Serve(conn, conn, handle) // the client has been told
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.open, conn)
}

// Close hangs up, and waits for the requests in hand. It may be called again.
func (l *Listener) Close() {
	l.listener.Close()
	l.mu.Lock()
	for conn := range l.open {
		conn.Close()
	}
	l.open = nil
	l.mu.Unlock()
	if l.serving.Wait(); l.Dir != "" {
		os.RemoveAll(l.Dir)
	}
}

// ErrAbsent reports an address at which nothing listens.
var ErrAbsent = errors.New("no lineal is listening")

// Relay joins two streams to the listener at an address, until that hangs up.
func Relay(address string, in io.Reader, out io.Writer) error {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: address, Net: "unix"})
	if err != nil {
		return errors.Join(ErrAbsent, err)
	}
	defer conn.Close()
	go func() {
		_, _ = io.Copy(conn, in) // the reply that does not come tells the client
		_ = conn.CloseWrite()
	}()
	_, err = io.Copy(out, conn)
	return err
}
