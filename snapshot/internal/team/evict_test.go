package team

import (
	"fmt"
	"testing"

	"lineal/snapshot"
)

func TestEvictionDropsOnlyWhatTheRemoteHolds(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	a := tm.founder()
	v1 := a.share(sample(1))
	unpushed := files{"a.txt": sample(1)["a.txt"], "new": noise(9, 5000)}
	v2 := a.commit(unpushed)
	if plan := must(a.tryEvict())(t); plan.Evicted != 1 || plan.Deleted < 700<<10 {
		t.Errorf("the eviction was %+v", plan)
	}
	if size := sizeOf(t, a.store(), dataPacks); size > 6000 {
		t.Errorf("%d bytes of data are left", size)
	}
	if away := a.sound(own).Away; away != 1 {
		t.Errorf("%d versions are away, want 1", away)
	}
	a.restores(v1, sample(1))
	a.intercept(offline)
	a.restores(v2, unpushed)
	wantError(t, a.tryRestore(v1.String(), t.TempDir()), errInjected)
}

func TestVersionOnTopOfAnEvictedOneOutlivesItsExpiry(t *testing.T) {
	t.Parallel()
	for name, evictFirst := range map[string]bool{"commit, then evict": false, "evict, then commit": true} {
		t.Run(name, func(t *testing.T) {
			tm := newTeam(t)
			a := tm.founder()
			v1 := a.share(sample(1))
			b := tm.clone(origin)
			must(b.tryFetch())(t)
			check(t, b.tryRestore(dataset, ""))
			if evictFirst {
				must(b.tryEvict())(t)
				b.holdsNoData()
			}
			second := sample(1).with(files{"new": "by b"})
			v2 := b.commit(second)
			must(b.tryEvict())(t)

			a.expire(origin, v1)
			if a.gc(origin); sizeOf(t, tm.remotes[origin], dataPacks) > 0 {
				t.Fatal("the remote still has the expired files")
			}
			b.restores(v2, second)
			b.push()
			tm.whole(v2, second)
		})
	}
}

func TestEvictionReadsTheRemoteFirst(t *testing.T) {
	t.Parallel()
	for how := range damages {
		t.Run(how, func(t *testing.T) {
			tm := newTeam(t)
			a := tm.founder()
			v := a.share(sample(1))
			damageAll(t, how, tm.remotes[origin], dataPacks)
			_, err := a.tryEvict()
			wantError(t, err, snapshot.ErrDamaged, "nothing was evicted")
			a.intercept(offline)
			a.restores(v, sample(1))
		})
	}
}

// Cached copies of the remote's tables and pages say nothing of the remote.
func TestEvictionDoesNotTrustTheCache(t *testing.T) {
	t.Parallel()
	for _, prefix := range []string{metadataPacks, tables} {
		tm := newTeam(t)
		a := tm.founder()
		v := a.share(sample(1))
		damageAll(t, "deleted", tm.remotes[origin], prefix)
		_, err := a.tryEvict()
		wantError(t, err, snapshot.ErrDamaged, "nothing was evicted")
		a.intercept(offline)
		a.restores(v, sample(1))
	}
}

func TestEvictionToAURLKeepsTheWayToTheFiles(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	a := tm.founder()
	v := a.commit(sample(1))
	must(a.tryPush(snapshot.SyncOptions{Remote: backup}))(t)
	check(t, a.planEviction(backup).Apply(t.Context()))
	a.holdsNoData()
	a.restores(v, sample(1))
}

// planEviction leaves the workspace open until the test ends.
func (m *member) planEviction(remote string) *snapshot.GC {
	m.Helper()
	w := must(snapshot.Find(m.Context(), m.dir, m.opts))(m)
	m.Cleanup(func() { _ = w.Close() })
	return must(w.PlanGC(m.Context(), snapshot.GCOptions{Evict: must(w.Remote(m.Context(), remote))(m)}))(m)
}

func TestTwoWorkspacesCannotEvictToEachOther(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	a := tm.founder()
	a.share(files{"f": "first"})
	b := tm.clone(origin)
	v := a.commit(sample(1))
	ofA, ofB := a.store().(fmt.Stringer).String(), b.store().(fmt.Stringer).String()
	must(a.tryPush(snapshot.SyncOptions{Remote: ofB}))(t)

	planA, planB := a.planEviction(ofB), b.planEviction(ofA)
	check(t, planA.Apply(t.Context()))
	if err := planB.Apply(t.Context()); err == nil {
		t.Error("both evictions went through")
	}
	b.gc(own)
	a.restores(v, sample(1))
	b.restores(v, sample(1))
}
