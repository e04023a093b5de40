package team

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"lineal/objstore"
	"lineal/objstore/journal"
	"lineal/objstore/storetest"
	"lineal/snapshot"
)

func (m *member) holdsNoData() {
	m.Helper()
	if size := sizeOf(m, m.store(), dataPacks); size > 0 {
		m.Errorf("the workspace's store has %d bytes of data, want none", size)
	}
}

// offline is an interceptor for a remote that cannot be reached.
func offline(context.Context, storetest.Op, func() error) error { return errInjected }

func TestOnlyTheNamedPartIsFetched(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	all, part := files{"long": noise(200, 3<<20)}, files{}
	for i := range 100 {
		part[fmt.Sprint(i)] = noise(byte(i), 10<<10)
		all[fmt.Sprint("part/", i)], all[fmt.Sprint("rest/", i)] = part[fmt.Sprint(i)], noise(byte(100+i), 20<<10)
	}
	tm.founder().share(all)
	meter := tm.meter()
	b := tm.clone(origin)
	cost := func(what string, size int64, requests int) {
		t.Helper()
		if read, n := meter.read.Swap(0), b.count("get", dataPacks); read < size || read > size*3/2 || n > requests {
			t.Errorf("%s read %d bytes in %d requests, want about %d in at most %d", what, read, n, size, requests)
		}
		b.intercept(nil)
	}
	cost("the clone", 0, 0)
	if b.cat(dataset+":rest/7") != all["rest/7"] {
		t.Error("cat gave other bytes")
	}
	cost("cat of a short file", 20<<10, 1)
	if b.cat(dataset+":long") != all["long"] {
		t.Error("cat gave other bytes")
	}
	cost("cat of a long file", 3<<20, 4)
	check(t, b.tryRestore(dataset+":part", ""))
	cost("the restore of a folder", 1000<<10, 2)
	check(t, differ(must(readFiles(filepath.Join(b.dir, dataset, "part")))(t), part))
	b.holdsNoData()
}

func TestPartialCloneFillsASecondRemote(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	a := tm.founder()
	gone, v1, v2 := a.commit(sample(20)), a.commit(sample(1)), a.share(sample(10))
	a.expire(origin, gone)
	a.gc(origin)
	b := tm.clone(origin)
	check(t, must(b.tryPush(snapshot.SyncOptions{Remote: backup}))(t).Err())
	b.holdsNoData()

	tm.remotes[origin] = objstore.NewMemory()
	c := tm.clone(backup)
	c.restores(v1, sample(1))
	c.restores(v2, sample(10))
	wantError(t, c.tryRestore(gone.String(), ""), snapshot.ErrExpired)
	c.sound(backup)
}

func TestFetchMakesAFullCopy(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	a := tm.founder()
	v1, v2 := a.commit(sample(1)), a.share(sample(10))
	b := tm.clone(origin)
	if away := b.sound(own).Away; away != 2 {
		t.Errorf("before the fetch %d versions are away, want 2", away)
	}
	if first, second := must(b.tryFetch())(t), must(b.tryFetch())(t); first < 1400<<10 || second != 0 {
		t.Errorf("two fetches gained %d and %d bytes", first, second)
	}
	b.intercept(offline)
	b.gc(own)
	b.restores(v1, sample(1))
	b.restores(v2, sample(10))
	if away := b.sound(own).Away; away != 0 {
		t.Errorf("after the fetch %d versions are away, want none", away)
	}
}

func TestCommitToARemoteKeepsNoCopy(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	a := tm.founder()
	for i, f := range []files{sample(1), sample(10), sample(10)} {
		c := must(a.tryCommit(f, snapshot.CommitOptions{Remote: "origin"}))(t)
		if head := tm.clone(origin).resolve(dataset).Version; head.ID != c.Version.ID || c.Changed != (i < 2) {
			t.Errorf("commit %d gave %+v, and the remote's branch is at %s", i, c, head)
		}
		tm.whole(c.Version, f)
	}
	if c := must(a.tryCommit(sample(10), snapshot.CommitOptions{}))(t); c.Changed {
		t.Error("a plain commit of the same files made a version")
	}
	a.holdsNoData()
	if cached, _ := filepath.Glob(filepath.Join(a.dir, ".lineal", "cache", "stores", "*", "packs", "d*")); cached != nil {
		t.Errorf("the cache has %v", cached)
	}
	a.sound(own)
}

// A server keeps one workspace open while others commit to it and pull.
func TestOpenWorkspaceReadsWhatOtherProcessesBring(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	a, ctx := tm.founder(), t.Context()
	w := must(snapshot.Find(ctx, a.dir, a.opts))(t)
	defer w.Close()
	reads := func(v *snapshot.Version, want files) {
		t.Helper()
		to := filepath.Join(t.TempDir(), "restored")
		must(w.Restore(ctx, []*snapshot.Target{must(w.Resolve(ctx, v.String()))(t)}, snapshot.RestoreOptions{To: to}))(t)
		check(t, differ(must(readFiles(to))(t), want))
	}
	_, err := w.ReadFile(ctx, snapshot.ID{1}, 1) // finds the remote empty
	wantError(t, err, snapshot.ErrMissing)
	reads(a.commit(sample(1)), sample(1))
	reads(must(a.tryCommit(sample(10), snapshot.CommitOptions{Remote: "origin"}))(t).Version, sample(10))
	v := tm.clone(origin).share(sample(20))
	a.pull()
	reads(v, sample(20))
}

func TestProjectionCanReadTheContentOfNewEntries(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	a, ctx := tm.founder(), t.Context()
	a.share(sample(1))
	r := must(snapshot.Open(ctx, origin, tm.outsider().opts))(t)
	defer r.Close()
	check(t, r.Refresh(ctx))
	v := a.share(files{"f": "new"})
	var page []snapshot.Item
	p := r.Projection("pages", "1", func(ctx context.Context, _ []*journal.Entry, _ *journal.Batch) (_ func(*journal.Tx) error, err error) {
		page, err = r.Page(ctx, v.Root.ID)
		return func(*journal.Tx) error { return nil }, err
	})
	if check(t, p.Update(ctx)); len(page) != 1 {
		t.Errorf("read the page %v, want one file", page)
	}
}

func TestPullFromAURLKeepsTheWayToItsFilesThoughItIsStopped(t *testing.T) {
	t.Parallel()
	tm, remote := newTeam(t), t.TempDir()
	a, b := tm.founder(), tm.outsider()
	v := a.commit(sample(1))
	must(a.tryPush(snapshot.SyncOptions{Remote: remote}))(t)

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	w := must(snapshot.Init(ctx, b.dir, snapshot.Options{OpenStore: func(ctx context.Context, location string) (objstore.Store, error) {
		store, err := objstore.Open(ctx, location)
		return storetest.Intercept(store, func(_ context.Context, op storetest.Op, do func() error) error {
			if op.Verb == "put" && strings.HasPrefix(op.Key, entries) {
				defer stop()
			}
			return do()
		}), err
	}}))(t)
	_, err := w.Pull(ctx, snapshot.SyncOptions{Remote: remote})
	if check(t, w.Close()); ctx.Err() == nil {
		t.Fatalf("the pull ended before it was stopped: %v", err)
	}
	b.restores(v, sample(1))
}

func TestExpiryThatWasNotPulledIsToldFromLoss(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	a := tm.founder()
	v := a.share(sample(1))
	b := tm.clone(origin)
	a.expire(origin, v)
	a.gc(origin)
	wantError(t, b.tryRestore(dataset, ""), snapshot.ErrMissing, "expired in "+origin, "pull")
	b.pull()
	wantError(t, b.tryRestore(v.String(), ""), snapshot.ErrExpired)
}
