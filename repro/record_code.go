package repro

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"

	"lineal/repro/internal/gitinfo"
	"lineal/repro/internal/observe"
	"lineal/repro/internal/redact"
	"lineal/repro/internal/slash"
	"lineal/snapshot"
)

const (
	// Code past either of these is stored with a warning.
	muchCode, manyFiles = 256 << 20, 20_000
)

// A codeFilter chooses which of a workspace's files are a run's code as it starts.
type codeFilter struct {
	source  snapshot.Source
	root    string
	secrets *redact.Secrets
	// traced narrows it to source and what git tracks: the rest is added if it is read.
	traced  bool
	tracked map[string]bool
	// data has the run's datasets, and above the folders over any dataset.
	data, above map[string]bool
	// others has the datasets that the run does not declare.
	others []string
	// console has the files that the command's output goes to.
	console []fs.FileInfo
	// of is the run, which may have a notebook.
	of *recorder

	mu sync.Mutex
	// left says, by path, why a file that the run may need was left out.
	left map[string]string
	// links says which links lead out of the workspace.
	links map[string]bool
}

func newCodeFilter(ctx context.Context, r *recorder) (*codeFilter, error) {
	f := &codeFilter{
		root: r.Root, secrets: r.secrets, traced: r.Watch == Traced, console: r.spec.files(), of: r,
		data: map[string]bool{}, left: map[string]string{}, links: map[string]bool{},
	}
	if f.traced {
		f.tracked = gitinfo.Tracked(ctx, r.Root)
	}
	datasets, err := r.w.Datasets(ctx)
	if err != nil {
		return nil, err
	}
	for _, out := range r.outputs {
		if !out.matched { // a match may be a file that the command only reads
			f.data[out.Dataset] = true
		}
	}
	for _, dataset := range r.inputs {
		f.data[dataset] = true
	}
	f.others = slices.DeleteFunc(slices.Clone(datasets), func(dataset string) bool { return f.data[dataset] })
	f.above = foldersAbove(slices.Values(slices.AppendSeq(datasets, maps.Keys(f.data))))
	f.source, err = r.w.Code(ctx, f.exclude, f.vet)
	return f, err
}

// foldersAbove returns the set of folders that hold any of the paths.
func foldersAbove(paths iter.Seq[string]) map[string]bool {
	above := map[string]bool{}
	for name := range paths {
		for dir := range slash.Up(path.Dir(name)) {
			if above[dir] {
				break
			}
			above[dir] = true
		}
	}
	return above
}

// undeclared reports whether a path exists in a dataset that the run does not declare.
func (f *codeFilter) undeclared(name string) bool {
	_, err := os.Stat(slash.At(f.root, name))
	return err == nil && slices.ContainsFunc(f.others, func(dataset string) bool { return slash.Under(name, dataset) })
}

// snapshot stores the code. A file that cannot be read, or that something else is
// writing, is left out: it should not stop the command.
func (f *codeFilter) snapshot(ctx context.Context, tx *snapshot.Tx) (snapshot.Node, error) {
	added := map[string]snapshot.Node{}
	if f.of.notebook != nil {
		n, err := tx.Store(ctx, bytes.NewReader(f.of.notebook))
		if added[f.of.block().Notebook] = n; err != nil {
			return n, err
		}
	}
	for {
		n, err := tx.Amend(ctx, f.source, added)
		var name, why string
		if changing, ok := errors.AsType[*snapshot.ChangingError](err); ok {
			name, why = changing.Path, "it kept changing while it was read"
		} else if failed, ok := errors.AsType[*fs.PathError](err); ok && errors.Is(err, fs.ErrPermission) {
			name, why = failed.Path, "it could not be read"
		}
		rel, relErr := filepath.Rel(f.root, name)
		if rel = filepath.ToSlash(rel); relErr != nil || rel == "." || !filepath.IsLocal(rel) || slash.Under(rel, ".lineal") || !f.leave(rel, why) {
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
	case left || f.data[name] || mode&fs.ModeIrregular != 0 || observe.IsCache(path.Base(name)):
		return true
	case f.of.remade[name]:
		return true
	case f.of.notebook != nil && path.Ext(name) == ".ipynb" && !strings.Contains(f.of.sources, path.Base(name)):
		return true // its cells are the code, and it changes with each of their outputs
	case (mode.IsDir() || mode&fs.ModeSymlink != 0) && observe.IsInstalled(slash.At(f.root, name)):
		return true
	case redact.SecretName(name) && (!mode.IsDir() || strings.HasPrefix(path.Base(name), ".")):
		if !f.traced {
			f.leave(name, "files of that name hold secrets")
		}
		return true
	case f.traced && !mode.IsDir() && !f.tracked[name] && (mode&fs.ModeSymlink != 0 || !observe.IsSource(name)):
		return true
	case mode&fs.ModeSymlink == 0:
		return false
	case f.above[name]:
		return true // a replay makes a real folder here
	case f.traced:
		return false
	}
	target, err := filepath.EvalSymlinks(slash.At(f.root, name))
	root, _ := filepath.EvalSymlinks(f.root)
	if rel, _ := filepath.Rel(root, target); err == nil && !filepath.IsLocal(rel) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.links[name] = true
	}
	return false
}

func (f *codeFilter) vet(name string, size int64) bool {
	if observe.IsConsole(f.console, slash.At(f.root, name)) || f.traced && size > observe.MaxCode {
		return false
	}
	why := ""
	if size > observe.MaxCode {
		why = fmt.Sprintf("it has %s; if the command reads it, make it a dataset with -i %s", humanize.IBytes(uint64(size)), name)
	} else if size <= observe.MaxSearched {
		text, _ := os.ReadFile(slash.At(f.root, name)) // the scan reports a failure
		if secret := f.secrets.Holds(text); secret != "" {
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
		gaps = append(gaps, "also left out of the code: "+slash.Some(names[listed:]))
	}
	if len(f.links) > 0 {
		gaps = append(gaps, "what these links lead to lies outside the workspace, and was not stored: "+slash.Some(slices.Sorted(maps.Keys(f.links))))
	}
	if code.Size > muchCode || code.Files > manyFiles {
		gaps = append(gaps, fmt.Sprintf("the code has %d files of %s in all; commit the data among them, or list it in .linealignore", code.Files, humanize.IBytes(uint64(code.Size))))
	}
	return gaps
}
