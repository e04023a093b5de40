package team

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"lineal/objstore"
	"lineal/objstore/journal"
	"lineal/snapshot"
)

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

func TestGCDeletesOnlyItsOwnKindsOfObject(t *testing.T) {
	t.Parallel()
	tm, dir := newTeam(t), t.TempDir()
	foreign := files{"tmp/notes.txt": "1", "tmp/put-aside": "2", "packs/readme": "3", "index/index.html": "4", "checkpoints/epoch-1.pt": "5"}
	leftover := "tmp/put-" + rand.Text()
	check(t, foreign.with(files{leftover: "6"}).write(dir))
	for name := range foreign.with(files{leftover: ""}) {
		check(t, os.Chtimes(filepath.Join(dir, name), time.Time{}, time.Now().Add(-48*time.Hour)))
	}
	a := tm.founder()
	a.commit(sample(1))
	must(a.tryPush(snapshot.SyncOptions{Remote: dir}))(t)
	a.gc(dir)
	left := must(readFiles(dir))(t)
	if check(t, differ(left, left.with(foreign))); left[leftover] != "" {
		t.Error("gc left the remains of a killed write")
	}
}

func TestGCKeepsTheGoodOneOfTwoCopies(t *testing.T) {
	t.Parallel()
	data := []byte(noise(1, 2<<20)) // too large to be repacked just for being small
	for damaged := range 2 {
		tm, ctx := newTeam(t), t.Context()
		a, store := tm.founder(), tm.remotes[origin]
		a.share(files{"f": "with the note that all records share"})
		first, _ := keys(t, store, metadataPacks)
		var keep snapshot.Keep
		write := func(meanwhile func()) {
			must(commandOn(a, origin, func(r *snapshot.Repository) (any, error) {
				return nil, r.Update(ctx, "write", func(tx *snapshot.Tx) (err error) {
					keep, err = tx.StoreMetadata(ctx, data)
					meanwhile()
					return err
				}, func(tx *snapshot.Tx) error {
					return tx.Add(ctx, &snapshot.Record{Kind: "remark", Keeps: []snapshot.Keep{keep}}, 0, "")
				})
			}))(t)
		}
		// The writer's cache is left with a sound copy of both packs.
		write(func() { write(func() {}) })
		copies, _ := keys(t, store, metadataPacks)
		copies = slices.DeleteFunc(copies, func(key string) bool { return key == first[0] })
		damages["deleted"](t, store, copies[damaged])
		a.gc(origin)
		got := must(command(tm.clone(origin), func(w *snapshot.Workspace) ([]byte, error) { return w.ReadFile(ctx, keep.ID, 4<<20) }))(t)
		if !slices.Equal(got, data) {
			t.Error("read other bytes")
		}
	}
}

func TestUnnamedSelectsByPatternAndAge(t *testing.T) {
	t.Parallel()
	a, ctx := newTeam(t).founder(), t.Context()
	tagged := must(a.tryCommit(files{"f": "1"}, snapshot.CommitOptions{Tag: "kept"}))(t).Version
	expired, older, newer, head := a.commit(files{"f": "2"}), a.commit(files{"f": "3"}), a.commit(files{"f": "4"}), a.commit(files{"f": "5"})
	a.expire(own, expired)
	output := a.produce("model.pt", "weights")
	w := must(snapshot.Find(ctx, a.dir, a.opts))(t)
	defer w.Close()
	for _, c := range []struct {
		pattern string
		before  time.Time
		want    []*snapshot.Version
	}{
		{"", time.Time{}, []*snapshot.Version{older, newer, output}},
		{"**/*.pt", time.Time{}, []*snapshot.Version{output}},
		{"", newer.Time, []*snapshot.Version{older}},
	} {
		if got := must(w.Unnamed(ctx, c.pattern, c.before))(t); fmt.Sprint(got) != fmt.Sprint(c.want) {
			t.Errorf("%q before %v selects %v, want %v; %s is tagged and %s is the head", c.pattern, c.before, got, c.want, tagged, head)
		}
	}
	if _, err := w.Unnamed(ctx, "[", time.Time{}); err == nil {
		t.Error("a bad pattern was taken")
	}
}
