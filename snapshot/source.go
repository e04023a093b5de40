package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"lineal/snapshot/internal/disk"
	"lineal/snapshot/internal/ignore"
	"lineal/snapshot/internal/scan"
	"lineal/snapshot/internal/tree"
)

const ignoreName = ".linealignore"

// A Source is a file or folder on disk, and the rules for what is part of it.
type Source struct {
	// Path is where it is.
	Path string

	filter scan.Filter
	cache  string
	// seen, if set, is shown each file and link.
	seen func(Item)
}

// SourceAt returns the source at a slash-separated path under root. It obeys the
// .linealignore files from root down.
func SourceAt(root, name string) (Source, error) {
	s := Source{Path: filepath.Join(root, filepath.FromSlash(name)), filter: scan.Filter{Prefix: name, Files: []string{ignoreName}}}
	dir := ""
	for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '/' }) {
		if err := s.obey(dir, filepath.Join(root, filepath.FromSlash(dir), ignoreName)); err != nil {
			return s, err
		}
		dir = tree.Join(dir, part)
	}
	return s, nil
}

// Remembering returns the source with a stat cache, for a large one that is no dataset.
func (r *Repository) Remembering(s Source) Source {
	s.cache = filepath.Join(r.cache, "stat", fileName("\x00"+s.Path))
	return s
}

// Ignores reports whether a slash-separated path under the source is left out.
func (s Source) Ignores(inner string) bool {
	dir, name := s.Path, s.filter.Prefix
	for part := range strings.FieldsFuncSeq(inner, func(r rune) bool { return r == '/' }) {
		_ = s.obey(name, filepath.Join(dir, ignoreName)) // a scan reports a failure
		dir, name = filepath.Join(dir, part), tree.Join(name, part)
		info, err := os.Lstat(dir)
		if s.filter.Rules != nil && s.filter.Rules.Ignores(name, name != tree.Join(s.filter.Prefix, inner) || err == nil && info.IsDir()) {
			return true
		}
	}
	return false
}

// obey adds the rules in a file, if there is one, as those of the folder dir.
func (s *Source) obey(dir, file string) error {
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return nil //nolint:nilerr // a folder that cannot be entered is reported when it is read
	}
	text, err := readUpTo(file, ignore.MaxSize)
	if err == nil {
		s.filter.Rules, err = s.filter.Rules.With(dir, text)
	}
	return err
}

func readUpTo(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("%s is above the limit of %d bytes", path, limit)
	}
	return data, err
}

// Source returns where a dataset's files are, whether or not they exist.
func (w *Workspace) Source(dataset string) (Source, error) {
	return w.source(w.saved(dataset))
}

func (w *Workspace) source(co checkout) (s Source, err error) {
	if co.Source != "" {
		s, err = SourceAt(co.Source, "")
	} else {
		s, err = SourceAt(w.root, co.Dataset)
	}
	s.cache = filepath.Join(w.cache, "stat", fileName(co.Dataset))
	if real, _ := filepath.EvalSymlinks(s.Path); real != "" {
		if _, ok := within(real, w.root); ok {
			return s, fmt.Errorf("%s holds the whole workspace, and so cannot be a dataset", s.Path)
		}
	}
	return s, err
}

// Code returns the workspace less its datasets, its folder remotes, what git or
// lineal ignores, and what lineal writes. Exclude leaves out more, by a path from
// the top. Vet may refuse a file that is about to be read, on any goroutine.
// Either may be nil.
func (w *Workspace) Code(ctx context.Context, exclude func(path string, mode fs.FileMode) bool, vet func(path string, size int64) bool) (Source, error) {
	names, err := query(ctx, w.Repository, func(c catalog) ([]string, error) {
		// The name of an outside dataset says nothing of the folder with that name.
		return slices.DeleteFunc(c.datasets(), c.isOutside), nil
	})
	remotes, configErr := w.Remotes()
	names = append(names, lockName, ".gitignore")
	for _, r := range remotes {
		if name, ok := within(w.root, r.URL); ok && filepath.IsAbs(r.URL) {
			names = append(names, name)
		}
	}
	for _, co := range w.outside() {
		if name, ok := within(w.root, co.Source); ok {
			names = append(names, name)
		}
	}
	out := map[string]bool{}
	for _, name := range names {
		out[name] = true
	}
	modes := map[disk.Kind]fs.FileMode{disk.Folder: fs.ModeDir, disk.Link: fs.ModeSymlink, disk.Other: fs.ModeIrregular}
	s := Source{Path: w.root, cache: filepath.Join(w.cache, "stat", "code")}
	s.filter = scan.Filter{Files: []string{".gitignore", ignoreName}, Vet: vet, Exclude: func(path string, kind disk.Kind) bool {
		_, name := tree.Split(path)
		return out[path] || name == workspaceDir || name == ".git" || exclude != nil && exclude(path, modes[kind])
	}}
	return s, errors.Join(err, configErr, s.obey("", filepath.Join(w.root, ".git", "info", "exclude")))
}

// clockSkew is how far a file server's clock may be behind this host's.
const clockSkew = 5 * time.Minute

func (s Source) options() scan.Options {
	opts := scan.Options{Filter: s.filter, Cache: s.cache}
	if disk.OnNetwork(s.Path) {
		opts.Now = func() time.Time { return time.Now().Add(-clockSkew) }
	}
	return opts
}

func (s Source) exists() bool {
	_, err := os.Stat(s.Path)
	return !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR)
}

// ignores reports whether the rules from above the source leave out a file in it.
func (s Source) ignores(file string) bool {
	for at := file; at != ""; at, _ = tree.Split(at) {
		if s.filter.Rules.Ignores(tree.Join(s.filter.Prefix, at), at != file) {
			return true
		}
	}
	return false
}

// empty reports whether the source is absent, or a folder with nothing in it.
func (s Source) empty() bool {
	if info, err := os.Stat(s.Path); err != nil || !info.IsDir() {
		return !s.exists()
	}
	dir, err := os.Open(s.Path)
	if err != nil {
		return false
	}
	defer dir.Close()
	_, err = dir.Readdirnames(1)
	return errors.Is(err, io.EOF)
}

// check fails, naming the path, unless there is something at it to read.
func (s Source) check() error {
	if !s.exists() {
		return fmt.Errorf("%s: %w", s.Path, fs.ErrNotExist)
	}
	_, err := os.Stat(s.Path)
	return err
}
