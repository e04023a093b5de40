package team

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lineal/objstore"
	"lineal/objstore/journal"
	"lineal/objstore/storetest"
	"lineal/snapshot"
)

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

func TestBucketsOfOneNameOnTwoServersAreTwoRemotes(t *testing.T) {
	t.Parallel()
	const here, there = "s3://bucket/data?endpoint=http://127.0.0.1:1", "s3://bucket/data?endpoint=http://127.0.0.1:2"
	tm := newTeam(t)
	tm.remotes[here], tm.remotes[there] = objstore.NewMemory(), objstore.NewMemory()
	a := tm.founder()
	v := a.commit(sample(1))
	for _, remote := range []string{here, there} {
		must(a.tryPush(snapshot.SyncOptions{Remote: remote}))(t)
		tm.clone(remote).restores(v, sample(1))
	}
}

func TestFeatureNeededToWriteStillAllowsReading(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	a := tm.founder()
	v := a.share(sample(1))
	(&forger{T: t, store: tm.remotes[origin], entry: journal.Entry{NeedsToWrite: []string{"erasure"}}}).append()
	put(t, tm.remotes[origin], dataPacks+strings.Repeat("0", 32), []byte("an orphan"))
	before := sizeOf(t, tm.remotes[origin], "")
	a.commit(sample(10))
	_, pushErr := a.tryPush(snapshot.SyncOptions{})
	_, gcErr := a.tryGC(origin, snapshot.GCOptions{})
	wantError(t, pushErr, snapshot.ErrNewerFormat, "erasure")
	wantError(t, gcErr, snapshot.ErrNewerFormat, "erasure")
	if tm.whole(v, sample(1)); sizeOf(t, tm.remotes[origin], "") != before {
		t.Error("the remote was changed")
	}
}

func TestFeatureNeededToWriteTravelsToClones(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	a := tm.founder()
	a.share(sample(1))
	b := tm.clone(origin)
	v := a.share(sample(2))
	marked := &forger{T: t, store: tm.remotes[origin], entry: journal.Entry{NeedsToWrite: []string{"sealing"}}}
	marked.append()
	b.pull()
	for _, m := range []*member{b, tm.clone(origin)} {
		m.pull()
		must(m.tryFetch())(t)
		m.restores(v, sample(2))
		_, commitErr := m.tryCommit(sample(3), snapshot.CommitOptions{})
		_, pushErr := m.tryPush(snapshot.SyncOptions{Remote: t.TempDir()})
		wantError(t, commitErr, snapshot.ErrNewerFormat, "sealing")
		wantError(t, pushErr, snapshot.ErrNewerFormat, "sealing")
	}
}

func TestStoppedCloneResumes(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	v := tm.founder().share(sample(1))
	for calls, stopped := 1, true; stopped; calls++ {
		m := tm.outsider()
		m.intercept(func(_ context.Context, _ storetest.Op, do func() error) error {
			if m.count("", "") > calls {
				return errInjected
			}
			return do()
		})
		w, err := snapshot.Clone(t.Context(), origin, m.dir, m.opts)
		m.intercept(nil)
		if stopped = err != nil; stopped {
			wantError(t, err, errInjected)
			w, err = snapshot.Clone(t.Context(), origin, m.dir, m.opts)
		}
		check(t, errors.Join(err, w.Close()))
		m.restores(v, sample(1))
	}
}
