// Package whole writes a file in one step, and never over one of another kind.
package whole

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// A Kind is a sort of file, which is known by how it begins.
type Kind struct{ Name, Magic string }

// Is reports whether a path is a plain file of the kind.
func (k Kind) Is(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, len(k.Magic))
	_, err = io.ReadFull(file, start)
	return err == nil && string(start) == k.Magic
}

// CheckPath keeps a mistyped command from destroying a model or a key. It allows only a new or
// empty file, or one of the kind.
func (k Kind) CheckPath(path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil || info.Mode().IsRegular() && info.Size() == 0 || k.Is(path):
		return err
	}
	return fmt.Errorf("%s is there already, and is no %s; name another file", path, k.Name)
}

// Write leaves at a path either all that write gives, or what was there. The file that it
// hands over is open for reading too.
func (k Kind) Write(path string, write func(*os.File) error) error {
	if err := k.CheckPath(path); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(filepath.Dir(path), ".lineal-audit-"+rand.Text()), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return fmt.Errorf("write %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(file.Name())
	if err = write(file); err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}
