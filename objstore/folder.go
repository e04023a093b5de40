package objstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
)

// A Folder is a [Store] that keeps each object as a file, on a local or a
// network file system. Files and folders are created with the user's umask.
//
// A write in progress, or one whose process was killed, is an object under
// "tmp/". Deleting it makes that write fail and harms nothing else.
type Folder struct {
	root string
	// durable holds the subfolders whose names are known to be on disk.
	durable sync.Map
}

// NewFolder returns the store in dir. It creates nothing until the first Put,
// and a missing folder reads as empty.
func NewFolder(dir string) *Folder {
	if abs, err := filepath.Abs(dir); err == nil {
		dir = abs
	}
	return &Folder{root: filepath.Clean(dir)}
}

// String returns the folder's absolute path.
func (f *Folder) String() string { return f.root }

// Path returns the name of the file that holds key, or "" for an invalid key.
// The file is never changed in place, so it is safe to map into memory.
func (f *Folder) Path(key string) string {
	name, _ := f.file(key)
	return name
}

func (f *Folder) file(key string) (string, error) {
	if err := checkKey(key); err != nil {
		return "", err
	}
	local, err := filepath.Localize(key)
	if err != nil {
		return "", fmt.Errorf("%q is not a valid key on this system: %w", key, fs.ErrInvalid)
	}
	return filepath.Join(f.root, local), nil
}

// Get implements [Store].
func (f *Folder) Get(ctx context.Context, key string, span Span) (io.ReadCloser, error) {
	name, err := f.file(key)
	if err := cmp.Or(ctx.Err(), err, span.check()); err != nil {
		return nil, err
	}
	file, size, err := openRegular(name)
	if f.absent(err) {
		err = ErrNotFound
	}
	if err != nil {
		return nil, f.failure("get", key, err)
	}
	offset, length := span.within(size)
	return readCloser{io.NewSectionReader(file, offset, length), file}, nil
}

func openRegular(name string) (*os.File, int64, error) {
	// Without O_NONBLOCK, opening a named pipe would wait for ever.
	file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	switch {
	case err != nil:
	case info.Mode().IsRegular():
		return file, info.Size(), nil
	case info.IsDir():
		err = fs.ErrNotExist
	default:
		err = fmt.Errorf("%s is not a regular file", name)
	}
	_ = file.Close()
	return nil, 0, err
}

// Delete implements [Store]. It leaves empty folders, which a racing Put may
// be about to use.
func (f *Folder) Delete(ctx context.Context, key string) error {
	name, err := f.file(key)
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return err
	}
	if info, err := os.Lstat(name); f.absent(err) || err == nil && info.IsDir() {
		return nil
	}
	if err := os.Remove(name); err != nil && !f.absent(err) {
		return f.failure("delete", key, err)
	}
	return f.failure("delete", key, syncDir(filepath.Dir(name)))
}

// absent reports whether err means that there is no such object. A store whose
// root is a file is a mistake, not an empty store.
func (f *Folder) absent(err error) bool {
	if errors.Is(err, syscall.ENOTDIR) {
		info, err := os.Stat(f.root)
		return errors.Is(err, fs.ErrNotExist) || err == nil && info.IsDir()
	}
	return errors.Is(err, fs.ErrNotExist)
}

func (f *Folder) failure(verb, key string, err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
		err = deniedError{err}
	}
	return fmt.Errorf("%s %s in %s: %w", verb, key, f.root, err)
}

// A deniedError matches ErrDenied without saying "permission denied" twice.
type deniedError struct{ error }

func (e deniedError) Unwrap() []error { return []error{ErrDenied, e.error} }
