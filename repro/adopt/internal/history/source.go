package history

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"

	"lineal/objstore"
)

// A Fuse keeps an import from waiting on a dead server once for each thing that is left.
// After a failure that may be the server's own it calls Probe, and if that fails too, so
// does every later call, at once. It is safe for concurrent use.
type Fuse struct {
	Server string
	Probe  func(context.Context) error

	mu    sync.Mutex
	blown error
}

// ErrStopped reports something that was not asked for, since its server had failed for good.
var ErrStopped = errors.New("stopped answering")

// Do makes a call, unless the fuse has blown.
func (f *Fuse) Do(ctx context.Context, call func() error) error {
	f.mu.Lock()
	blown := f.blown
	if f.mu.Unlock(); blown != nil {
		return blown
	}
	err := call()
	if err == nil || errors.Is(err, objstore.ErrNotFound) || ctx.Err() != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.blown == nil {
		if cause := f.Probe(ctx); cause != nil && !errors.Is(cause, objstore.ErrNotFound) && !errors.Is(cause, objstore.ErrDenied) && ctx.Err() == nil {
			f.blown = fmt.Errorf("%s %w: %v", f.Server, ErrStopped, cause)
		}
	}
	return err
}

// Open is Do for a call that opens something.
func (f *Fuse) Open(ctx context.Context, open func() (io.ReadCloser, error)) (body io.ReadCloser, err error) {
	err = f.Do(ctx, func() (err error) {
		body, err = open()
		return err
	})
	return body, err
}

// A Disk is an *os.Root, which no path leads out of, or AnyPath.
type Disk interface {
	Stat(name string) (fs.FileInfo, error)
	Open(name string) (*os.File, error)
}

// AnyPath is the whole file system.
type AnyPath struct{}

// Stat is os.Stat.
func (AnyPath) Stat(name string) (fs.FileInfo, error) { return os.Stat(name) }

// Open is os.Open.
func (AnyPath) Open(name string) (*os.File, error) { return os.Open(name) }

// OpenFile opens a plain file, and refuses a FIFO or a device, which may never end.
func OpenFile(disk Disk, name string) (io.ReadCloser, error) {
	if info, err := disk.Stat(name); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a plain file", name)
	}
	f, err := disk.Open(name)
	if err != nil {
		return nil, err
	}
	return f, nil
}

// ReadAll returns all that was opened, and refuses more than limit bytes.
func ReadAll(limit int64, open func() (io.ReadCloser, error)) ([]byte, error) {
	body, err := open()
	if err != nil {
		return nil, err
	}
	defer body.Close()
	data, err := io.ReadAll(io.LimitReader(body, limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("it is above the limit of %d MiB", limit>>20)
	}
	return data, err
}
