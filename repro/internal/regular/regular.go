// Package regular reads files that a command left, and refuses anything but a regular
// file: a FIFO would block.
package regular

import (
	"errors"
	"io"
	"os"
)

// Open opens a regular file.
func Open(path string) (*os.File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	return os.Open(path)
}

// Head returns a regular file's first bytes, up to limit.
func Head(path string, limit int64) ([]byte, error) {
	file, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}
