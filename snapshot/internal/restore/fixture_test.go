package restore

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"lineal/objstore"
	"lineal/objstore/journal"
	"lineal/snapshot/internal/content"
	"lineal/snapshot/internal/pack"
	"lineal/snapshot/internal/scan"
	"lineal/snapshot/internal/tree"
)

// The properties run from one seed unless -rapid.seed names another.
func init() { _ = flag.Set("rapid.seed", "1") }

type failer interface {
	Helper()
	Fatal(...any)
}

func check(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A layout maps each path under a folder to "folder", "file:BYTES",
// "executable:BYTES" or "link:TARGET".
type layout map[string]string

func (l layout) write(t failer, dir string) string {
	t.Helper()
	check(t, os.MkdirAll(dir, 0o777))
	for _, name := range slices.Sorted(maps.Keys(l)) {
		path := filepath.Join(dir, name)
		switch kind, data, _ := strings.Cut(l[name], ":"); kind {
		case "folder":
			check(t, os.Mkdir(path, 0o777))
		case "link":
			check(t, os.Symlink(data, path))
		case "executable":
			check(t, os.WriteFile(path, []byte(data), 0o777))
		default:
			check(t, os.WriteFile(path, []byte(data), 0o666))
		}
	}
	return dir
}

// expect fails unless dir holds the layout and nothing else.
func (l layout) expect(t failer, dir string) {
	t.Helper()
	left := maps.Clone(l)
	check(t, filepath.Walk(dir, func(path string, info os.FileInfo, err error) error {
		if err != nil || path == dir {
			return err
		}
		got, name := "folder", filepath.ToSlash(path[len(dir)+1:])
		if info.Mode().IsRegular() {
			var data []byte
			data, err = os.ReadFile(path)
			if got = "file:" + string(data); info.Mode()&0o100 != 0 {
				got = "executable:" + string(data)
			}
		} else if !info.IsDir() {
			got, err = os.Readlink(path)
			got = "link:" + got
		}
		if delete(left, name); err == nil && got != l[name] {
			err = fmt.Errorf("%q is %.40q, want %.40q", name, got, l[name])
		}
		return err
	}))
	if len(left) > 0 {
		t.Fatal(fmt.Sprintf("missing %q", slices.Sorted(maps.Keys(left))))
	}
}

// A fixture is a store to restore from.
type fixture struct {
	t      failer
	ctx    context.Context
	store  *content.Store
	tables []journal.Object
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t, ctx: t.Context(), store: &content.Store{Objects: objstore.NewMemory(), Name: "memory", Cache: t.TempDir()}}
	t.Cleanup(func() { check(t, f.store.Close()) })
	return f
}

func (f *fixture) save(write func(*content.Writer) (tree.Node, error)) tree.Node {
	f.t.Helper()
	w := f.store.NewWriter(f.ctx)
	defer w.Close()
	root, err := write(w)
	objects, flushErr := w.Flush()
	check(f.t, errors.Join(err, flushErr))
	f.tables = append(f.tables, slices.DeleteFunc(objects, func(o journal.Object) bool { return !content.IsTableKey(o.Key) })...)
	f.store.Use(f.tables)
	return root
}

// craft stores a layout without putting it on a disk, and without checking it.
func (f *fixture) craft(l layout) tree.Node {
	return f.save(func(w *content.Writer) (tree.Node, error) {
		b := tree.NewBuilder(w.PutMetadata)
		for _, path := range slices.SortedFunc(maps.Keys(l), tree.ComparePaths) {
			kind, data, _ := strings.Cut(l[path], ":")
			n, err := tree.NewLink(data), error(nil)
			if kind != "link" {
				n = tree.Node{Files: 1}
				check(f.t, n.Type.UnmarshalText([]byte(kind)))
			}
			if n.Type.IsFile() {
				n.ID, n.Size, err = scan.Stream(f.ctx, strings.NewReader(data), pack.Data, scan.Options{Writer: w})
			}
			check(f.t, errors.Join(err, b.Add(path, n)))
		}
		return b.Finish()
	})
}

func (f *fixture) options(target tree.Node, base, path string) Options {
	return Options{Reader: content.NewReader(f.store), Target: target, Name: "data", Base: base, Path: path, Scratch: f.store.Cache}
}

func (f *fixture) apply(p *Plan, err error) error {
	if err != nil {
		return err
	}
	defer p.Close()
	return p.Apply(f.ctx, func(int64) {})
}

func (f *fixture) restore(opts Options) error { return f.apply(NewPlan(f.ctx, opts)) }
