//go:build unix

package objstore

import (
	"errors"
	"os"
	"syscall"
)

// syncDir makes the names in dir durable, where the file system offers that.
func syncDir(dir string) error {
	file, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := file.Sync(); !unsupported(err) {
		return err
	}
	return nil
}

// unsupported reports whether the file system lacks the call that failed.
func unsupported(err error) bool {
	return errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL)
}
