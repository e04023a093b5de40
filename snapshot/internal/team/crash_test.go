package team

import (
	"context"
	"errors"

	"strings"
	"sync/atomic"
	"testing"
	"time"

	"lineal/objstore/storetest"
	"lineal/snapshot"
)

// atEveryWrite kills a command at its first write to origin, then in a new team at
// its second, and so on until it survives. Scene returns the command, and a check
// of what it left.
func atEveryWrite(t *testing.T, scene func(*team) (do func() error, then func())) {
	for writes := 0; ; writes++ {
		tm := newTeam(t)
		do, then := scene(tm)
		store := tm.remotes[origin]
		crashing := storetest.FailAfter(store, writes)
		tm.remotes[origin] = crashing
		err := do()
		tm.remotes[origin] = store
		if err != nil && !errors.Is(err, storetest.ErrCrashed) {
			t.Fatalf("killed at write %d: %v", writes, err)
		}
		if then(); !crashing.Tripped() {
			if check(t, err); writes < 3 {
				t.Errorf("the command made only %d writes", writes)
			}
			return
		}
	}
}

func TestKilledPushIsInvisibleOrWhole(t *testing.T) {
	t.Parallel()
	atEveryWrite(t, func(tm *team) (func() error, func()) {
		a := tm.founder()
		v := a.commit(sample(1))
		var pushErr error
		return func() error { _, pushErr = a.tryPush(snapshot.SyncOptions{}); return pushErr }, func() {
			if visible := sizeOf(t, tm.remotes[origin], entries) > 0; visible != (pushErr == nil) {
				t.Errorf("the push gave %v, and the version's being visible is %t", pushErr, visible)
			}
			a.push()
			tm.whole(v, sample(1))
		}
	})
}

func TestKilledCommitToARemoteCanBeRepeated(t *testing.T) {
	t.Parallel()
	atEveryWrite(t, func(tm *team) (func() error, func()) {
		a, opts := tm.founder(), snapshot.CommitOptions{Remote: "origin"}
		a.share(files{"f": "first"})
		return func() error { _, err := a.tryCommit(sample(1), opts); return err }, func() {
			v := must(a.tryCommit(sample(1), opts))(t).Version
			if head := tm.clone(origin).resolve(dataset).Version; head.ID != v.ID {
				t.Errorf("the remote's branch is at %s, want %s", head, v)
			}
			tm.whole(v, sample(1))
		}
	})
}

func TestKilledGCLosesNothingAndTheNextFinishes(t *testing.T) {
	t.Parallel()
	atEveryWrite(t, func(tm *team) (func() error, func()) {
		a := tm.founder()
		a.expire(origin, a.share(sample(1).with(files{"gone": noise(9, 200<<10)})))
		v := a.share(sample(1))
		return func() error { _, err := a.tryGC(origin, snapshot.GCOptions{}); return err }, func() {
			tm.whole(v, sample(1))
			if tm.clone(origin).gc(origin); sizeOf(t, tm.remotes[origin], dataPacks) > 750<<10 {
				t.Error("the next gc left garbage")
			}
			tm.whole(v, sample(1))
		}
	})
}

func TestKilledRepairCanBeRepeated(t *testing.T) {
	t.Parallel()
	atEveryWrite(t, func(tm *team) (func() error, func()) {
		a := tm.founder()
		v := a.share(sample(1))
		damageAll(t, "flipped", tm.remotes[origin], "packs/")
		damageAll(t, "deleted", tm.remotes[origin], tables)
		repair := func() error {
			_, err := commandOn(a, origin, func(r *snapshot.Repository) (*snapshot.Report, error) { return r.Repair(t.Context()) })
			return err
		}
		return repair, func() {
			check(t, repair())
			tm.whole(v, sample(1))
		}
	})
}

// A writer first saves its progress at 64 MiB.
func TestLongTransfersResume(t *testing.T) {
	if testing.Short() {
		t.Skip("moves 126 MiB several times")
	}
	const size, saved = 126 << 20, 64 << 20
	tm := newTeam(t)
	meter, a, big := tm.meter(), tm.founder(), files{"big": noise(1, size)}
	v := a.commit(big)

	var dead atomic.Bool
	a.intercept(func(_ context.Context, op storetest.Op, do func() error) error {
		if dead.Load() {
			return errInjected
		}
		defer dead.CompareAndSwap(false, op.Verb == "put" && strings.HasPrefix(op.Key, entries))
		return do()
	})
	_, err := a.tryPush(snapshot.SyncOptions{})
	wantError(t, err, errInjected)
	wantError(t, tm.clone(origin).tryRestore(dataset, ""), snapshot.ErrUnknown)
	must(tm.clone(origin).tryGC(origin, snapshot.GCOptions{Grace: time.Hour}))(t)
	a.intercept(nil)
	meter.written.Store(0)
	if a.push(); meter.written.Load() > size-saved+1<<20 {
		t.Errorf("the second push sent %d MiB of %d", meter.written.Load()>>20, size>>20)
	}

	b, last, least := tm.clone(origin), "", int64(size)
	for info, err := range meter.List(t.Context(), dataPacks, "") {
		if check(t, err); info.Size < least {
			last, least = info.Key, info.Size
		}
	}
	b.intercept(func(_ context.Context, op storetest.Op, do func() error) error {
		// The fetch dies at the last pack, once it has saved its progress.
		for op.Key == last {
			if all, _ := keys(t, b.store(), entries); len(all) > 1 {
				return errInjected
			}
			time.Sleep(time.Millisecond)
		}
		return do()
	})
	_, err = b.tryFetch()
	wantError(t, err, errInjected)
	b.intercept(nil)
	meter.read.Store(0)
	if must(b.tryFetch())(t); meter.read.Load() > size-saved+1<<20 {
		t.Errorf("the second fetch read %d MiB of %d", meter.read.Load()>>20, size>>20)
	}
	b.intercept(offline)
	b.restores(v, big)
}

// With a long write, the check of a lost race comes on a goroutine of the writer's.
func TestLongPushEndsWholeThoughGCTakesItsPacks(t *testing.T) {
	if testing.Short() {
		t.Skip("moves 100 MiB several times")
	}
	tm := newTeam(t)
	a := tm.founder()
	a.share(sample(1))
	b, big := tm.clone(origin), files{"big": noise(1, 100<<20)}
	v := b.commit(big)
	b.before("put", entries, func() {
		if plan, err := a.tryGC(origin, snapshot.GCOptions{}); err != nil || plan.Orphans < 4 {
			t.Errorf("gc gave %+v, %v", plan, err)
		}
	})
	b.push()
	tm.whole(v, big)
}
