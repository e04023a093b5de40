package repro

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"

	"lineal/repro/internal/redact"
	"lineal/snapshot"
)

const (
	// maxCodeFile is the size above which a file is taken for data.
	maxCodeFile = 32 << 20
	// maxSearched is the size above which a file is not searched as text.
	maxSearched = 4 << 20
	// Code past either of these is stored with a warning.
	muchCode, manyFiles = 256 << 20, 20_000
)

// A codeFilter chooses which of a workspace's files are a run's code.
type codeFilter struct {
	source snapshot.Source
	root   string
	// data has the run's datasets, and above the folders over any dataset.
	data, above map[string]bool
	// others has the datasets that the run does not declare.
	others []string
	// console has the files that the command's output goes to.
	console []fs.FileInfo

	mu sync.Mutex
	// left says, by path, why a file that the run may need was left out.
	left map[string]string
	// links says which links lead out of the workspace.
	links map[string]bool
}

func newCodeFilter(ctx context.Context, w *snapshot.Workspace, d declared, console Console) (*codeFilter, error) {
	f := &codeFilter{root: w.Root(), data: map[string]bool{}, above: map[string]bool{}, left: map[string]string{}, links: map[string]bool{}}
	datasets, err := w.Datasets(ctx)
	if err != nil {
		return nil, err
	}
	for _, out := range d.outputs {
		if !out.matched { // a match may be a file that the command only reads
			f.data[out.Dataset] = true
		}
	}
	for _, dataset := range d.inputs {
		f.data[dataset] = true
	}
	f.others = slices.DeleteFunc(slices.Clone(datasets), func(dataset string) bool { return f.data[dataset] })
	for _, dataset := range slices.AppendSeq(datasets, maps.Keys(f.data)) {
		for dir := path.Dir(dataset); dir != "."; dir = path.Dir(dir) {
			f.above[dir] = true
		}
	}
	for _, stream := range []any{console.Stdout, console.Stderr} {
		if file, ok := stream.(*os.File); ok {
			if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
				f.console = append(f.console, info)
			}
		}
	}
	f.source, err = w.Code(ctx, f.exclude, f.vet)
	return f, err
}

// undeclared reports whether a path exists in a dataset that the run does not declare.
func (f *codeFilter) undeclared(name string) bool {
	_, err := os.Stat(at(f.root, name))
	return err == nil && slices.ContainsFunc(f.others, func(dataset string) bool { return under(name, dataset) })
}

// snapshot stores the code. A file that cannot be read, or that something else is
// writing, is left out: it should not stop the command.
func (f *codeFilter) snapshot(ctx context.Context, tx *snapshot.Tx) (snapshot.Node, error) {
	for {
		n, err := tx.Snapshot(ctx, f.source)
		var name, why string
		if changing, ok := errors.AsType[*snapshot.ChangingError](err); ok {
			name, why = changing.Path, "it kept changing while it was read"
		} else if failed, ok := errors.AsType[*fs.PathError](err); ok && errors.Is(err, fs.ErrPermission) {
			name, why = failed.Path, "it could not be read"
		}
		rel, relErr := filepath.Rel(f.root, name)
		if rel = filepath.ToSlash(rel); relErr != nil || rel == "." || !filepath.IsLocal(rel) || under(rel, ".lineal") || !f.leave(rel, why) {
			return n, err
		}
	}
}

// leave notes why a path is left out, and reports whether that is news.
func (f *codeFilter) leave(name, why string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	_, known := f.left[name]
	f.left[name] = why
	return !known
}

func (f *codeFilter) exclude(name string, mode fs.FileMode) bool {
	f.mu.Lock()
	_, left := f.left[name]
	f.mu.Unlock()
	switch {
	case left || f.data[name] || mode&fs.ModeIrregular != 0 || isCache(path.Base(name)):
		return true
	case (mode.IsDir() || mode&fs.ModeSymlink != 0) && isInstalled(at(f.root, name)):
		return true
	case redact.SecretName(name) && (!mode.IsDir() || strings.HasPrefix(path.Base(name), ".")):
		f.leave(name, "files of that name hold secrets")
		return true
	case mode&fs.ModeSymlink == 0:
		return false
	case f.above[name]:
		return true // a replay makes a real folder here
	}
	target, err := filepath.EvalSymlinks(at(f.root, name))
	root, _ := filepath.EvalSymlinks(f.root)
	if rel, _ := filepath.Rel(root, target); err == nil && !filepath.IsLocal(rel) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.links[name] = true
	}
	return false
}

func isCache(name string) bool {
	switch name {
	case "__pycache__", ".ipynb_checkpoints", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".cache", ".tox", ".nox",
		".pixi", ".venv", "node_modules", ".hg", ".svn", ".dvc", ".DS_Store":
		return true
	}
	return false
}

// isInstalled reports whether a folder is an environment, a cache or a store.
func isInstalled(dir string) bool {
	has := func(name string) bool { _, err := os.Lstat(at(dir, name)); return err == nil }
	return has("pyvenv.cfg") || has("conda-meta") || has("CACHEDIR.TAG") || has("journal/000000000001")
}

func (f *codeFilter) vet(name string, size int64) bool {
	if len(f.console) > 0 {
		if info, err := os.Stat(at(f.root, name)); err == nil && slices.ContainsFunc(f.console, func(c fs.FileInfo) bool { return os.SameFile(c, info) }) {
			return false
		}
	}
	why := ""
	if size > maxCodeFile {
		why = fmt.Sprintf("it has %s; if the command reads it, make it a dataset with -i %s", humanize.IBytes(uint64(size)), name)
	} else if size <= maxSearched {
		text, _ := os.ReadFile(at(f.root, name)) // the scan reports a failure
		if secret := redact.Holds(text); secret != "" {
			why = "it holds " + secret
		}
	}
	if why != "" {
		f.leave(name, why)
	}
	return why == ""
}

// gaps tells of what a replay of the code may lack.
func (f *codeFilter) gaps(code snapshot.Node) (gaps []string) {
	const listed = 20
	names := slices.Sorted(maps.Keys(f.left))
	for _, name := range names[:min(len(names), listed)] {
		gaps = append(gaps, fmt.Sprintf("%s was left out of the code: %s", name, f.left[name]))
	}
	if len(names) > listed {
		gaps = append(gaps, "also left out of the code: "+some(names[listed:]))
	}
	if len(f.links) > 0 {
		gaps = append(gaps, "what these links lead to lies outside the workspace, and was not stored: "+some(slices.Sorted(maps.Keys(f.links))))
	}
	if code.Size > muchCode || code.Files > manyFiles {
		gaps = append(gaps, fmt.Sprintf("the code has %d files of %s in all; commit the data among them, or list it in .linealignore", code.Files, humanize.IBytes(uint64(code.Size))))
	}
	return gaps
}
