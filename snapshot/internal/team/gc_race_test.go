package team

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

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

func TestGoroutinesShareOneRepositoryWithGC(t *testing.T) {
	t.Parallel()
	tm, a, _ := withExpired(t)
	ctx := t.Context()
	r := must(snapshot.Open(ctx, origin, a.opts))(t)
	defer r.Close()
	var work errgroup.Group
	made := make([]snapshot.Version, 16)
	text := func(i int) string { return fmt.Sprint(sample(1)["sub/b.bin"], i) }
	for i := range made {
		made[i] = snapshot.Version{Dataset: "out", Run: snapshot.ID{1}}
		work.Go(func() error {
			return r.Update(ctx, "run", func(tx *snapshot.Tx) (err error) {
				made[i].Root, err = tx.Store(ctx, strings.NewReader(text(i)))
				return err
			}, func(tx *snapshot.Tx) error { return tx.Produce(ctx, &made[i]) })
		})
	}
	for range 3 {
		check(t, must(r.PlanGC(ctx, snapshot.GCOptions{}))(t).Apply(ctx))
	}
	check(t, work.Wait())
	c := tm.clone(origin)
	for i := range made {
		if c.cat(made[i].String()) != text(i) {
			t.Errorf("%s has other bytes", &made[i])
		}
	}
	c.sound(origin)
}
