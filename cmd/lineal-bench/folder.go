package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// A digest covers the names and bytes of a folder's files. It shares no code
// with the tools that it checks. Empty folders are left out, since git drops them.
type digest [sha256.Size]byte

func digestFolder(dir string) (digest, error) {
	sum, buf := sha256.New(), make([]byte, 256*kib)
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if !entry.Type().IsRegular() {
			return fmt.Errorf("%s is not a regular file", path)
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		// The wrapper hides File.WriteTo, which would allocate a buffer per file.
		size, err := io.CopyBuffer(sum, struct{ io.Reader }{file}, buf)
		fmt.Fprintf(sum, "\x00%s\x00%d\x00", path[len(dir):], size)
		return err
	})
	return digest(sum.Sum(nil)), err
}

// sizeOf adds up the files at or under some paths of dir, which need not exist.
func sizeOf(dir string, paths []string) (total int64, err error) {
	for _, path := range paths {
		err := filepath.WalkDir(filepath.Join(dir, path), func(_ string, entry fs.DirEntry, err error) error {
			if errors.Is(err, fs.ErrNotExist) {
				return nil
			}
			if err != nil || entry.IsDir() {
				return err
			}
			info, err := entry.Info()
			if err == nil {
				total += info.Size()
			}
			return err
		})
		if err != nil {
			return 0, err
		}
	}
	return total, nil
}

// evictFolder takes the bytes of a folder's files out of the page cache. Opening
// each one leaves its inode there, whatever the folder's size.
func evictFolder(dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			err = evict(path)
		}
		if errors.Is(err, fs.ErrNotExist) { // the server's temporary files come and go
			return nil
		}
		return err
	})
}
