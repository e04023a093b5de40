package team

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"lineal/objstore"
	"lineal/objstore/journal"
	"lineal/objstore/storetest"
	"lineal/snapshot"
)

// sample has small files, a long one, and folders.
func sample(seed byte) files {
	return files{"a.txt": noise(seed, 100), "empty": "", "sub/b.bin": noise(seed+1, 700<<10), "sub/deep/c.txt": noise(seed+2, 3000)}
}

func TestPushCloneAndPull(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	a := tm.founder()
	v1 := a.share(sample(1))
	b := tm.clone(origin)
	check(t, b.tryRestore(dataset, ""))
	b.has(sample(1))

	second := sample(1).with(files{"new": "by b"})
	v2 := b.share(second)
	if got := a.pull().Records; got["version"] != 1 || got["move"] != 1 {
		t.Errorf("pulled %v, want one version and one move", got)
	}
	a.has(sample(1))
	check(t, a.tryRestore(dataset, ""))
	a.has(second)
	tm.whole(v1, sample(1))
	tm.whole(v2, second)
	a.sound(own)
	b.sound(own)
	if pushed, pulled := a.push(), a.pull(); len(pushed.Records)+len(pulled.Records) > 0 || pushed.Bytes+pulled.Bytes > 0 {
		t.Errorf("with nothing new, pushed %+v and pulled %+v", pushed, pulled)
	}
}

func TestRefusedPushLeavesBothVersionsReachable(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	a := tm.founder()
	a.share(sample(1))
	b := tm.clone(origin)
	check(t, b.tryRestore(dataset, ""))
	ofA, ofB := sample(1).with(files{"from a": "1"}), sample(1).with(files{"from b": "2"})
	va, vb := a.share(ofA), b.commit(ofB)

	pushed := must(b.tryPush(snapshot.SyncOptions{}))(t)
	if _, ok := errors.AsType[*snapshot.DivergedError](pushed.Err()); !ok || pushed.Records["move"] != 0 {
		t.Fatalf("the second push gave %+v, want its move held back", pushed)
	}
	if head := tm.clone(origin).resolve(dataset).Version; head.ID != va.ID {
		t.Errorf("the remote's branch is at %s, want %s", head, va)
	}
	tm.whole(vb, ofB)
	if pulled := b.pull(); len(pulled.Diverged) != 1 {
		t.Errorf("the pull reported the divergences %v, want one", pulled.Diverged)
	}
	b.has(ofB)
	b.restores(va, ofA)

	merged := must(command(b, func(w *snapshot.Workspace) (*snapshot.Commit, error) {
		return w.Merge(t.Context(), dataset+"@main", snapshot.Neither, "")
	}))(t).Version
	b.push()
	a.pull()
	check(t, a.tryRestore(dataset, ""))
	a.has(ofA.with(ofB))
	tm.whole(merged, ofA.with(ofB))
}

func TestOneUserNeverNeedsForce(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	a := tm.founder()
	for _, text := range []string{"one", "two", "one", "three"} {
		a.commit(files{"f": "not pushed alone: " + text})
		v := a.share(files{"f": text})
		if head := tm.clone(origin).resolve(dataset).Version; head.ID != v.ID {
			t.Fatalf("the remote's branch is at %s, want %s", head, v)
		}
	}
}

func TestManyClonesEachPushARun(t *testing.T) {
	t.Parallel()
	count := 100
	if testing.Short() {
		count = 12
	}
	const model = "model.pt"
	tm := newTeam(t)
	a := tm.founder()
	check(t, os.WriteFile(filepath.Join(a.dir, model), []byte("first"), 0o666))
	must(command(a, func(w *snapshot.Workspace) (*snapshot.Commit, error) {
		return w.Commit(t.Context(), model, snapshot.CommitOptions{})
	}))(t)
	a.push()

	clones, made := make([]*member, count), make([]*snapshot.Version, count)
	for i := range clones {
		clones[i] = tm.clone(origin)
		made[i] = clones[i].produce(model, fmt.Sprint("weights ", i))
	}
	var pushes errgroup.Group
	for _, m := range clones {
		pushes.Go(func() error {
			pushed, err := m.tryPush(snapshot.SyncOptions{})
			if err != nil {
				return err
			}
			return pushed.Err()
		})
	}
	check(t, pushes.Wait())

	newest := slices.MaxFunc(made, func(a, b *snapshot.Version) int { return a.Time.Compare(b.Time) })
	for i, m := range clones {
		if m.pull(); m.resolve(model).Version.ID != newest.ID {
			t.Errorf("clone %d has %s as the newest, want %s", i, m.resolve(model).Version, newest)
		}
	}
	a.pull()
	for i, v := range made {
		if got := a.cat(v.String()); got != fmt.Sprint("weights ", i) {
			t.Errorf("%s holds %q", v, got)
		}
	}
	a.sound(origin)
}

// produce records a file as a run's output.
func (m *member) produce(name, text string) *snapshot.Version {
	m.Helper()
	ctx, v := m.Context(), &snapshot.Version{Dataset: name}
	_, _ = rand.Read(v.Run[:])
	check(m, os.WriteFile(filepath.Join(m.dir, name), []byte(text), 0o666))
	return must(command(m, func(w *snapshot.Workspace) (*snapshot.Version, error) {
		return v, w.Update(ctx, "run", func(tx *snapshot.Tx) error {
			source, err := w.Source(name)
			if err == nil {
				v.Root, err = tx.Snapshot(ctx, source)
			}
			return err
		}, func(tx *snapshot.Tx) error { return tx.Produce(ctx, v) })
	}))(m)
}

func TestRewoundRemoteIsRefusedUntilAccepted(t *testing.T) {
	t.Parallel()
	for name, rewrite := range map[string]bool{"rewound": false, "rewritten": true} {
		t.Run(name, func(t *testing.T) {
			tm := newTeam(t)
			a := tm.founder()
			a.share(sample(1))
			old := copyOf(t, tm.remotes[origin])
			v2 := a.share(sample(10))
			if tm.remotes[origin] = old; rewrite {
				tm.clone(origin).expire(origin, a.resolve(dataset+"@main~1").Version)
			}
			check(t, os.RemoveAll(filepath.Join(a.dir, ".lineal", "cache")))

			before := sizeOf(t, old, "")
			_, pullErr := a.tryPull(snapshot.SyncOptions{})
			_, pushErr := a.tryPush(snapshot.SyncOptions{})
			_, gcErr := a.tryGC(origin, snapshot.GCOptions{})
			for _, err := range []error{pullErr, pushErr, gcErr} {
				wantError(t, err, journal.ErrRewritten, origin)
			}
			if a.verify(origin).Sound() || sizeOf(t, old, "") != before {
				t.Error("the remote verifies, or was written to")
			}
			check(t, must(a.tryPush(snapshot.SyncOptions{AcceptRewind: true}))(t).Err())
			tm.whole(v2, sample(10))
			a.pull()
		})
	}
}

func TestUnrelatedRemoteIsRefusedUntilJoined(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	a, b := tm.founder(), tm.founder()
	a.share(sample(1))
	v := b.commit(sample(10))
	_, err := b.tryPush(snapshot.SyncOptions{})
	wantError(t, err, snapshot.ErrUnrelated)
	must(b.tryPush(snapshot.SyncOptions{Join: true}))(t)
	b.pull()
	tm.whole(v, sample(10))
}

func TestReadOnlyKeysCanCloneRestoreAndVerify(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	v := tm.founder().share(sample(1))
	m := tm.outsider()
	m.intercept(func(_ context.Context, op storetest.Op, do func() error) error {
		if op.Verb == "put" || op.Verb == "delete" {
			return objstore.ErrDenied
		}
		return do()
	})
	check(t, must(snapshot.Clone(t.Context(), origin, m.dir, m.opts))(t).Close())
	m.restores(v, sample(1))
	m.push()
	must(m.tryFetch())(t)
	must(m.tryEvict())(t)
	m.sound(origin)
	if n := m.count("put", "") + m.count("delete", ""); n > 0 {
		t.Errorf("reading tried %d writes", n)
	}
	m.commit(sample(10))
	_, err := m.tryPush(snapshot.SyncOptions{})
	wantError(t, err, objstore.ErrDenied, origin)
}

func TestUnknownKindsTravelWithTheirContent(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	a, ctx := tm.founder(), t.Context()
	record, data, metadata := &snapshot.Record{Kind: "future"}, noise(1, 600<<10), noise(2, 600<<10)
	must(command(a, func(w *snapshot.Workspace) (any, error) {
		return nil, w.Update(ctx, "future", func(tx *snapshot.Tx) error {
			n, dataErr := tx.Store(ctx, strings.NewReader(data))
			keep, err := tx.StoreMetadata(ctx, []byte(metadata))
			record.Keeps = []snapshot.Keep{snapshot.KeepOf(n), keep}
			return errors.Join(dataErr, err)
		}, func(tx *snapshot.Tx) error { return tx.Add(ctx, record, "body", "") })
	}))(t)
	a.push()
	a.gc(origin)
	b := tm.clone(origin)
	for i, want := range []string{data, metadata} {
		b.intercept(nil)
		got := must(command(b, func(w *snapshot.Workspace) ([]byte, error) {
			return w.ReadFile(ctx, must(w.Record(ctx, record.ID))(t).Keeps[i].ID, 1<<20)
		}))(t)
		if asked := b.count("", "") > 0; string(got) != want || asked != (i == 0) {
			t.Errorf("keep %d: right bytes %t, asked the remote %t", i, string(got) == want, asked)
		}
	}
}
