package snapshot_test

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"lineal/snapshot"
)

// A tester is a *testing.T or a *rapid.T.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
	Context() context.Context
}

func noError(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// failsWith checks an error's class, unless that is nil, and what it says.
func failsWith(t tester, err, class error, words ...string) {
	t.Helper()
	if err == nil || class != nil && !errors.Is(err, class) {
		t.Fatalf("got error %v, want %v %q", err, class, words)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Fatalf("error %q does not mention %q", err, word)
		}
	}
}

func failsAs[E error](t tester, err error) { t.Helper(); _ = errorAs[E](t, err) }

func errorAs[E error](t tester, err error) E {
	t.Helper()
	found, ok := errors.AsType[E](err)
	if !ok {
		t.Fatalf("got error %v, want a %T", err, found)
	}
	return found
}

// A layout gives files by their paths. A path that ends in a slash is an empty
// folder. Content that begins with "->" is a link, and with "#!" is executable.
type layout map[string]string

func (l layout) writeTo(t tester, dir string) {
	t.Helper()
	for name, text := range l {
		path, mode := filepath.Join(dir, name), fs.FileMode(0o644)
		if strings.HasSuffix(name, "/") {
			noError(t, os.MkdirAll(path, 0o777))
			continue
		}
		noError(t, os.MkdirAll(filepath.Dir(path), 0o777))
		if target, ok := strings.CutPrefix(text, "->"); ok {
			noError(t, os.Symlink(target, path))
			continue
		}
		if strings.HasPrefix(text, "#!") {
			mode = 0o755
		}
		noError(t, errors.Join(os.WriteFile(path, []byte(text), mode), os.Chmod(path, mode)))
	}
}

// layoutOf reads all under dir but .lineal. It is empty if dir does not exist.
func layoutOf(t tester, dir string) layout {
	t.Helper()
	l := layout{}
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		path := filepath.Join(dir, e.Name())
		info, err := e.Info()
		noError(t, err)
		switch {
		case e.Name() == ".lineal":
		case e.IsDir():
			inner := layoutOf(t, path)
			for name, text := range inner {
				l[e.Name()+"/"+name] = text
			}
			if len(inner) == 0 {
				l[e.Name()+"/"] = ""
			}
		case e.Type() == fs.ModeSymlink:
			target, err := os.Readlink(path)
			noError(t, err)
			l[e.Name()] = "->" + target
		case e.Type().IsRegular():
			data, err := os.ReadFile(path)
			noError(t, err)
			if l[e.Name()] = string(data); (info.Mode()&0o100 != 0) != strings.HasPrefix(string(data), "#!") {
				l[e.Name()] += " (wrong mode)"
			}
		default:
			l[e.Name()] = "(special)"
		}
	}
	return l
}

func (l layout) mustBeIn(t tester, dir string) {
	t.Helper()
	if got := layoutOf(t, dir); !maps.Equal(got, l) {
		t.Fatalf("%s holds\n%.200q, want\n%.200q", dir, got, l)
	}
}

// A desk is one user's workspace. Its methods fail the test on any error.
type desk struct {
	*snapshot.Workspace
	t    tester
	ctx  context.Context
	opts snapshot.Options
	// bytesRead counts what commands read from the user's files.
	bytesRead atomic.Int64
	mu        sync.Mutex
	warnings  []string
}

func newDesk(t *testing.T) *desk {
	t.Helper()
	return deskAt(t, t.TempDir(), snapshot.Options{}, snapshot.Init)
}

func deskAt(t tester, dir string, opts snapshot.Options, open func(context.Context, string, snapshot.Options) (*snapshot.Workspace, error)) *desk {
	t.Helper()
	d := &desk{t: t, ctx: t.Context(), opts: opts}
	d.opts.Warn = func(text string) {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.warnings = append(d.warnings, text)
	}
	d.opts.Progress = func(task string, _ int64) (func(int64), func()) {
		return func(n int64) {
			if task == "reading" || task == "storing" {
				d.bytesRead.Add(n)
			}
		}, func() {}
	}
	var err error
	d.Workspace, err = open(d.ctx, dir, d.opts)
	noError(t, err)
	t.Cleanup(func() { noError(t, d.Close()) })
	return d
}

// again opens the workspace as a new command in one of its folders would.
func (d *desk) again(dir string) *desk {
	d.t.Helper()
	return deskAt(d.t, d.path(dir), d.opts, snapshot.Find)
}

func (d *desk) path(name string) string { return filepath.Join(d.Root(), name) }

func (d *desk) write(l layout) { d.t.Helper(); l.writeTo(d.t, d.Root()) }

func (d *desk) remove(name string) { d.t.Helper(); noError(d.t, os.RemoveAll(d.path(name))) }

func (d *desk) holds(dir string, l layout) { d.t.Helper(); l.mustBeIn(d.t, d.path(dir)) }

func (d *desk) text(name string) string {
	d.t.Helper()
	data, err := os.ReadFile(d.path(name))
	noError(d.t, err)
	return string(data)
}

func (d *desk) warned(word string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.ContainsFunc(d.warnings, func(text string) bool { return strings.Contains(text, word) })
}
