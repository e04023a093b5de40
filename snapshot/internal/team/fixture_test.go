package team

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"

	"lineal/objstore"
	"lineal/objstore/storetest"
	"lineal/snapshot"
	"lineal/snapshot/table"
)

// The remotes of a team are in memory.
const (
	origin = "mem://origin"
	backup = "mem://backup"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantError fails the test unless err is of the class, and says all the words.
func wantError(t testing.TB, err, class error, words ...string) {
	t.Helper()
	if !errors.Is(err, class) {
		t.Fatalf("got the error %v, want %v", err, class)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("the error %q does not say %q", err, word)
		}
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
	m := &member{team: tm, dir: fastTempDir(tm.T)}
	m.opts = snapshot.Options{MatchRows: table.MatchRows, Cache: fastTempDir(tm.T), OpenStore: func(ctx context.Context, location string) (objstore.Store, error) {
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
