package team

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"lineal/objstore"
	"lineal/objstore/journal"
	"lineal/snapshot"
)

func TestGCByAStaleCloneSparesWhatItNeverPulled(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	a := tm.founder()
	a.share(sample(1))
	v := tm.clone(origin).share(sample(10))
	if plan := a.gc(origin); plan.Dead > 0 {
		t.Errorf("gc found %d dead bytes", plan.Dead)
	}
	tm.whole(v, sample(10))
}

// withExpired returns two clones of a remote whose only version has expired.
func withExpired(t *testing.T) (tm *team, a, b *member) {
	tm = newTeam(t)
	a = tm.founder()
	a.expire(origin, a.share(sample(1)))
	return tm, a, tm.clone(origin)
}

func TestGCSparesADoomedBlobThatAPushReuses(t *testing.T) {
	t.Parallel()
	// gc has planned before its first write, and has copied before its entry.
	for _, pauseAt := range []string{"format", entries} {
		t.Run(pauseAt, func(t *testing.T) {
			tm, a, b := withExpired(t)
			meter := tm.meter()
			v := b.commit(sample(1))
			a.before("put", pauseAt, func() {
				if b.push(); meter.written.Load() > 0 {
					t.Error("the push did not reuse the blobs")
				}
			})
			if plan := a.gc(origin); plan.Dead < 700<<10 {
				t.Errorf("gc doomed only %d bytes", plan.Dead)
			}
			tm.whole(v, sample(1))
		})
	}
}

func TestPushSendsAgainAReusedBlobThatGCFreed(t *testing.T) {
	t.Parallel()
	tm, a, b := withExpired(t)
	v := b.commit(sample(1))
	b.before("put", entries, func() {
		if a.gc(origin); sizeOf(t, tm.remotes[origin], dataPacks) > 0 {
			t.Error("gc left the expired files")
		}
	})
	b.push()
	tm.whole(v, sample(1))
}

func TestSameBytesCanBeCommittedAfterExpiryAndGC(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	a := tm.founder()
	check(t, sample(1).write(filepath.Join(a.dir, dataset)))
	commit := func() *snapshot.Version {
		return must(command(a, func(w *snapshot.Workspace) (*snapshot.Commit, error) {
			return w.Commit(t.Context(), dataset, snapshot.CommitOptions{})
		}))(t).Version
	}
	time.Sleep(50 * time.Millisecond) // so that the stat cache takes the files in
	v1 := commit()
	a.push()
	a.expire(own, v1)
	a.push()
	a.gc(own)
	a.holdsNoData()
	if a.gc(origin); sizeOf(t, tm.remotes[origin], dataPacks) > 0 {
		t.Error("gc left the expired files")
	}
	v2 := commit()
	a.push()
	tm.whole(v2, sample(1))
	c := tm.clone(origin)
	wantError(t, c.tryRestore(v1.String(), ""), snapshot.ErrExpired)
	if old := c.resolve(v1.String() + ":sub/b.bin"); !old.Version.Expired || old.Node.Size != 700<<10 {
		t.Errorf("the expired version's file is listed as %+v", old)
	}
}

func TestPushEndsWholeThoughGCMeetsItsPacks(t *testing.T) {
	t.Parallel()
	for grace, orphans := range map[time.Duration]int{0: 3, time.Hour: 0} {
		t.Run(grace.String(), func(t *testing.T) {
			tm := newTeam(t)
			a := tm.founder()
			a.share(sample(1))
			b := tm.clone(origin)
			v := b.commit(sample(10))
			b.before("put", entries, func() {
				if plan := must(a.tryGC(origin, snapshot.GCOptions{Grace: grace}))(t); plan.Orphans != orphans {
					t.Errorf("gc took %d orphans, want %d", plan.Orphans, orphans)
				}
			})
			b.push()
			tm.whole(v, sample(10))
		})
	}
}

func TestRetiredPacksWaitOutTheGracePeriod(t *testing.T) {
	t.Parallel()
	tm, a, _ := withExpired(t)
	opts := snapshot.GCOptions{Grace: time.Hour}
	if plan := must(a.tryGC(origin, opts))(t); plan.Deleted > 0 || plan.Waiting < 700<<10 || sizeOf(t, tm.remotes[origin], dataPacks) == 0 {
		t.Errorf("within the grace period gc did %+v", plan)
	}
	a.opts.Now = func() time.Time { return time.Now().Add(2 * time.Hour) }
	if plan := must(a.tryGC(origin, opts))(t); plan.Deleted < 700<<10 || sizeOf(t, tm.remotes[origin], dataPacks) > 0 {
		t.Errorf("after the grace period gc did %+v", plan)
	}
	a.sound(origin)
}

func TestGCPlanChangesNothing(t *testing.T) {
	t.Parallel()
	_, a, _ := withExpired(t)
	a.intercept(nil)
	plan := must(commandOn(a, origin, func(r *snapshot.Repository) (*snapshot.GC, error) { return r.PlanGC(t.Context(), snapshot.GCOptions{}) }))(t)
	if writes := a.count("put", "") + a.count("delete", ""); plan.Empty() || writes > 0 {
		t.Errorf("the plan is %+v, and took %d writes", plan, writes)
	}
}

func TestGCMergesSmallPacksAndTables(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	a := tm.founder()
	made := map[*snapshot.Version]files{}
	for i := range 25 {
		f := files{"f": fmt.Sprint("version ", i)}
		made[a.share(f)] = f
	}
	for where, store := range map[string]objstore.Store{own: a.store(), origin: tm.remotes[origin]} {
		a.gc(where)
		for prefix, most := range map[string]int{dataPacks: 1, metadataPacks: 1, tables: 1} {
			if left, _ := keys(t, store, prefix); len(left) > most {
				t.Errorf("%q has %d objects under %s, want %d", where, len(left), prefix, most)
			}
		}
		if again := a.gc(where); !again.Empty() {
			t.Errorf("a second gc of %q found %+v", where, again)
		}
		a.sound(where)
	}
	c := tm.clone(origin)
	for v, f := range made {
		c.restores(v, f)
	}
}

func TestSlowReaderOutlastsGC(t *testing.T) {
	t.Parallel()
	for _, pauseAt := range []string{tables, metadataPacks, dataPacks} {
		t.Run(pauseAt, func(t *testing.T) {
			tm := newTeam(t)
			a := tm.founder()
			a.expire(origin, a.share(sample(1).with(files{"gone": noise(9, 100<<10)})))
			v := a.share(sample(1))
			b := tm.clone(origin)
			check(t, os.RemoveAll(filepath.Join(b.dir, ".lineal", "cache")))
			b.before("get", pauseAt, func() { a.gc(origin) })
			b.restores(v, sample(1))
		})
	}
}

func TestGCStopsAtMetadataThatItCannotRead(t *testing.T) {
	t.Parallel()
	for _, prefix := range []string{metadataPacks, tables} {
		tm, _, b := withExpired(t)
		damageAll(t, "deleted", tm.remotes[origin], prefix)
		check(t, os.RemoveAll(filepath.Join(b.dir, ".lineal", "cache")))
		_, err := b.tryGC(origin, snapshot.GCOptions{})
		if wantError(t, err, snapshot.ErrDamaged); b.count("delete", "") > 0 {
			t.Error("gc deleted something")
		}
	}
}

// To a reader that stops at the hole, the later entries' packs look like orphans.
func TestGCStopsAtAHoleInTheJournal(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	a := tm.founder()
	a.share(sample(1))
	b := tm.clone(origin)
	for i := range 3 {
		a.share(files{"f": fmt.Sprint(i)})
	}
	all, _ := keys(t, tm.remotes[origin], entries)
	for _, key := range all[1:3] {
		damages["deleted"](t, tm.remotes[origin], key)
	}
	_, err := b.tryGC(origin, snapshot.GCOptions{})
	if _, ok := errors.AsType[*journal.DamagedError](err); !ok || b.count("delete", "") > 0 {
		t.Errorf("gc gave %v, after %d deletes", err, b.count("delete", ""))
	}
}
