// Package declared brings into a graph what people write down in YAML, because nothing
// reports it. Start at [Ingest].
package declared

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"lineal/lineage"
	"lineal/lineage/openlineage"
	"lineal/snapshot"
)

// Options say how to read files. Root, Reject and Warn must be set.
type Options struct {
	// Namespace and Env are for the files that state none.
	Namespace, Env string
	// Root is the folder by whose paths the files with no id are known.
	Root string
	// Stdin is what the path "-" reads.
	Stdin io.Reader
	// Reject is told each mistake. A file that has one changes nothing.
	Reject, Warn func(openlineage.Fault)
}

// Ingest makes the graph have what the files declare, in place of what they declared before.
// The files may name each other's assets.
func Ingest(ctx context.Context, repo *snapshot.Repository, g *lineage.Graph, paths []string, o Options) (t lineage.Tally, err error) {
	r := &resolver{ctx: ctx, repo: repo, graph: g, sources: map[string]*file{}}
	for _, name := range paths {
		f, err := read(name, o)
		if err != nil {
			return t, err
		}
		if f.source == "" && f.faults == nil {
			f.nameAfter(o.Root)
		}
		if other := r.sources[f.source]; other != nil && f.source != "" {
			f.fault(f.idLine, "%s has the id %s too; give each file its own", other.path, f.source)
		} else {
			r.sources[f.source] = f
		}
		r.files = append(r.files, f)
	}
	declared, err := r.resolve()
	if err != nil {
		return t, err
	}
	for _, f := range r.files {
		f.tell(o)
	}
	if t, err = g.Declare(ctx, declared); err != nil {
		return t, err
	}
	return t, r.warnOfGone(o.Root, o.Warn)
}

// A file is one as it was written, before its names are looked up.
type file struct {
	path string
	// source is its id, or else its path in the workspace.
	source string
	idLine int
	assets []*asset

	faults, warnings []openlineage.Fault
}

// maxFaults bounds those that are kept of one file.
const maxFaults = 100

func (f *file) fault(line int, format string, args ...any) {
	f.faults = f.noted(f.faults, line, format, args)
}

func (f *file) warn(line int, format string, args ...any) {
	f.warnings = f.noted(f.warnings, line, format, args)
}

// noted has a mistake once, though aliases may repeat it.
func (f *file) noted(faults []openlineage.Fault, line int, format string, args []any) []openlineage.Fault {
	fault := openlineage.Fault{File: f.path, Line: max(line, 1), Reason: fmt.Sprintf(format, args...)}
	if len(faults) == maxFaults || slices.Contains(faults, fault) {
		return faults
	}
	return append(faults, fault)
}

func (f *file) tell(o Options) {
	faults, to := f.faults, o.Reject
	if faults == nil {
		faults, to = f.warnings, o.Warn
	}
	slices.SortStableFunc(faults, func(a, b openlineage.Fault) int { return cmp.Compare(a.Line, b.Line) })
	for _, fault := range faults {
		to(fault)
	}
}

func (f *file) nameAfter(root string) {
	if info, err := os.Stat(f.path); f.path == "-" || err == nil && !info.Mode().IsRegular() {
		f.fault(1, "a pipe has no path to be known by when it changes; add a line such as id: my-team")
		return
	}
	// The file itself may be a link, which keeps its name.
	dir, _ := filepath.Abs(filepath.Dir(f.path))
	root, _ = filepath.Abs(root)
	f.source = filepath.Join(dir, filepath.Base(f.path))
	if inside, err := filepath.Rel(root, f.source); err == nil {
		f.source = inside
	}
	f.source = filepath.ToSlash(f.source)
}

// warnOfGone tells of the files that were beside these, and whose declarations outlive them.
func (r *resolver) warnOfGone(root string, warn func(openlineage.Fault)) error {
	sources, err := r.graph.DeclarationSources(r.ctx)
	for _, source := range sources {
		beside := slices.ContainsFunc(r.files, func(f *file) bool { return f.idLine == 0 && path.Dir(f.source) == path.Dir(source) })
		if _, absent := os.Stat(filepath.Join(root, source)); beside && IsYAML(source) && errors.Is(absent, fs.ErrNotExist) {
			warn(openlineage.Fault{File: source, Line: 1, Reason: "the file is gone, but what it declared still holds; to end that, ingest an empty file at its path"})
		}
	}
	return err
}
