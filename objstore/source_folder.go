package objstore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A folderSource is a folder on disk, by its absolute path. It follows a link only to a
// file inside itself. Its files have no pins, since no time on disk proves them unchanged.
type folderSource string

func openFolderSource(location string) (Source, error) {
	if schemeOf(location) == "file" {
		u, err := url.Parse(location)
		if err != nil || u.RawQuery != "" {
			return nil, errFileURL
		}
		if location, err = folderAt(u); err != nil {
			return nil, err
		}
	}
	dir, err := filepath.Abs(location)
	return folderSource(dir), err
}

// FolderOf returns the absolute path of a source that is on disk.
func FolderOf(source Source) (string, bool) {
	dir, ok := source.(folderSource)
	return string(dir), ok
}

func (s folderSource) String() string {
	return "file:///" + strings.TrimPrefix(filepath.ToSlash(string(s)), "/")
}

func (s folderSource) Files(ctx context.Context) iter.Seq2[SourceFile, error] {
	return func(yield func(SourceFile, error) bool) {
		files, err := s.list(ctx)
		if err == nil && files == nil {
			err = ErrNotFound
		}
		if err != nil {
			yield(SourceFile{}, fmt.Errorf("list %s: %w", string(s), err))
			return
		}
		slices.SortFunc(files, func(a, b SourceFile) int { return strings.Compare(a.Path, b.Path) })
		for _, file := range files {
			if !yield(file, nil) {
				return
			}
		}
	}
}

func (s folderSource) list(ctx context.Context) (files []SourceFile, err error) {
	if info, err := os.Stat(string(s)); errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNotFound
	} else if err == nil && !info.IsDir() {
		return nil, errors.New("a source on disk is a folder; to version one file, commit it")
	}
	root, err := os.OpenRoot(string(s))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	err = fs.WalkDir(root.FS(), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return errors.Join(err, ctx.Err())
		}
		switch info, err := root.Stat(path); {
		case errors.Is(err, fs.ErrNotExist) && entry.Type().IsRegular(): // deleted meanwhile
		case err != nil:
			return err
		case !info.Mode().IsRegular():
			return fmt.Errorf("%q is not a plain file", path)
		default:
			files = append(files, SourceFile{Path: path, Size: info.Size()})
		}
		return nil
	})
	return files, err
}

func (s folderSource) Open(_ context.Context, file SourceFile) (io.ReadCloser, error) {
	name := filepath.Join(string(s), file.Path)
	f, err := os.OpenInRoot(string(s), filepath.FromSlash(file.Path))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read %s: %w", name, ErrNotFound)
	} else if err != nil {
		return nil, err
	}
	before, err := f.Stat()
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return &steadyFile{f, before, file.Size}, nil
}

// A steadyFile ends with ErrChanged unless it stayed as it was listed.
type steadyFile struct {
	file   *os.File
	before fs.FileInfo
	left   int64
}

func (f *steadyFile) Close() error { return f.file.Close() }

func (f *steadyFile) Read(p []byte) (int, error) {
	n, err := f.file.Read(p)
	if f.left -= int64(n); f.left >= 0 && !errors.Is(err, io.EOF) {
		return n, err
	}
	if after, fault := f.file.Stat(); fault != nil || f.left != 0 || !after.ModTime().Equal(f.before.ModTime()) {
		return n, fmt.Errorf("read %s: %w", f.file.Name(), ErrChanged)
	}
	return n, err
}
