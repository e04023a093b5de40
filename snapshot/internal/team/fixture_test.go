package team

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"lineal/objstore"
	"lineal/objstore/storetest"
	"lineal/snapshot"
)

// The remotes of a team are in memory.
const (
	origin = "mem://origin"
	backup = "mem://backup"
)

// files maps slash-separated paths to their bytes.
type files map[string]string

// noise returns bytes that do not compress, and that depend only on the seed.
func noise(seed byte, size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return string(data)
}

func (f files) with(more files) files {
	all := maps.Clone(f)
	maps.Copy(all, more)
	return all
}

// write makes dir hold exactly the files.
func (f files) write(dir string) error {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	for name, data := range f {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(data), 0o666); err != nil {
			return err
		}
	}
	return nil
}

func readFiles(dir string) (files, error) {
	found := files{}
	return found, fs.WalkDir(os.DirFS(dir), ".", func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, filepath.FromSlash(path)))
		found[path] = string(data)
		return err
	})
}

// differ returns an error that names a path at which got is not want.
func differ(got, want files) error {
	for _, name := range slices.Sorted(maps.Keys(got.with(want))) {
		g, inGot := got[name]
		if w, inWant := want[name]; g != w || inGot != inWant {
			return fmt.Errorf("%s: present %t with %d bytes, want %t with %d other bytes", name, inGot, len(g), inWant, len(w))
		}
	}
	return nil
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// must returns a function so that its argument can be a call with two results.
func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return value
	}
}

// A team is workspaces that share two remotes.
type team struct {
	*testing.T
	remotes map[string]objstore.Store
}

func newTeam(t *testing.T) *team {
	return &team{t, map[string]objstore.Store{origin: objstore.NewMemory(), backup: objstore.NewMemory()}}
}

// An interceptor is what storetest.Intercept takes.
type interceptor = func(ctx context.Context, op storetest.Op, do func() error) error

// A member is one workspace. Each of its commands opens it anew, as a process does.
type member struct {
	*team
	dir  string
	opts snapshot.Options

	mu sync.Mutex
	// around, if set, is given each call to a remote.
	around interceptor
	calls  []storetest.Op
}

func (tm *team) outsider() *member {
	m := &member{team: tm, dir: tm.TempDir()}
	m.opts = snapshot.Options{Cache: tm.TempDir(), OpenStore: func(ctx context.Context, location string) (objstore.Store, error) {
		if store := tm.remotes[location]; store != nil {
			return storetest.Intercept(store, m.call), nil
		}
		return objstore.Open(ctx, location)
	}}
	return m
}

func (m *member) call(ctx context.Context, op storetest.Op, do func() error) error {
	m.mu.Lock()
	m.calls = append(m.calls, op)
	around := m.around
	m.mu.Unlock()
	if around == nil {
		return do()
	}
	return around(ctx, op, do)
}

// intercept sets the member's interceptor, and forgets its calls so far.
func (m *member) intercept(around interceptor) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.around, m.calls = around, nil
}

// count returns the number of calls with the verb, or any, under a key prefix.
func (m *member) count(verb, prefix string) (n int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, op := range m.calls {
		if (verb == "" || op.Verb == verb) && strings.HasPrefix(op.Key, prefix) {
			n++
		}
	}
	return n
}

// before runs fn once, just before the member's next such call to a remote. The
// test fails if there is none.
func (m *member) before(verb, prefix string, fn func()) {
	var once sync.Once
	m.Cleanup(func() { once.Do(func() { m.Errorf("there was no %s of %s", verb, prefix) }) })
	m.intercept(func(_ context.Context, op storetest.Op, do func() error) error {
		if op.Verb == verb && strings.HasPrefix(op.Key, prefix) {
			once.Do(fn)
		}
		return do()
	})
}

// keys lists the objects under a prefix, and adds up their sizes.
func keys(t testing.TB, store objstore.Store, prefix string) (found []string, size int64) {
	t.Helper()
	for info, err := range store.List(t.Context(), prefix, "") {
		check(t, err)
		found, size = append(found, info.Key), size+info.Size
	}
	return found, size
}

func sizeOf(t testing.TB, store objstore.Store, prefix string) int64 {
	t.Helper()
	_, size := keys(t, store, prefix)
	return size
}

func get(t testing.TB, store objstore.Store, key string) []byte {
	t.Helper()
	return must(objstore.ReadAll(t.Context(), store, key, 1<<30))(t)
}

func put(t testing.TB, store objstore.Store, key string, data []byte) {
	t.Helper()
	check(t, store.Put(t.Context(), key, bytes.NewReader(data), objstore.Always))
}
