package snapshot_test

import (
	"maps"
	"slices"
	"sync"
	"testing"

	"lineal/snapshot"
)

// forked gives data the branches main and dev, and leaves it on main.
func forked(t *testing.T, base, main, dev layout) (d *desk, ours, theirs *snapshot.Version) {
	t.Helper()
	d = newDesk(t)
	d.branch(d.save("data", base), "dev")
	d.restore("data@dev")
	theirs = d.save("data", dev)
	d.restore("data@main")
	return d, d.save("data", main), theirs
}

func TestMergeTakesEachSidesChanges(t *testing.T) {
	t.Parallel()
	d, ours, theirs := forked(t,
		layout{"a": "0", "b": "0", "same": "0", "gone/x": "0", "gone/y": "0", "thinned/x": "0", "turns": "0"},
		layout{"a": "1", "b": "0", "same": "9", "gone/y": "0", "turns": "0", "new/ours": "1"},
		layout{"a": "0", "b": "#!2", "same": "9", "thinned/x": "0", "thinned/y": "2", "turns/x": "->a", "new/theirs/": ""})
	c := d.merge("data@dev", snapshot.Neither)
	d.holds("data", layout{"a": "1", "b": "#!2", "same": "9", "thinned/y": "2", "turns/x": "->a", "new/ours": "1", "new/theirs/": ""})
	if !c.Changed || !slices.Equal(c.Version.Parents, []snapshot.ID{ours.ID, theirs.ID}) {
		t.Fatalf("the merge gave %#v", c.Version)
	}
	d.means("data@main", c.Version)
	d.means("data@dev", theirs)
	d.is("data", snapshot.Clean)
	d.changesNothing(func() { d.merge("data@dev", snapshot.Neither) })
	d.verifies()

	d.restore("data@dev")
	if d.merge("data@main", snapshot.Neither).Changed {
		t.Fatal("catching up made a version")
	}
	d.means("data@dev", c.Version)
	d.is("data", snapshot.Clean)
}

func TestMergeConflicts(t *testing.T) {
	t.Parallel()
	ours := layout{"added": "1", "edited": "1", "shape": "1"}
	theirs := layout{"added": "2", "edited": "2", "shape/x": "2", "sub/deleted": "2"}
	with := func(l, more layout) layout { l = maps.Clone(l); maps.Copy(l, more); return l }
	for side, want := range map[snapshot.Side]layout{snapshot.Ours: ours, snapshot.Theirs: theirs} {
		d, _, _ := forked(t, layout{"edited": "0", "shape": "0", "sub/deleted": "0"}, with(ours, layout{"o": "1"}), with(theirs, layout{"t": "2"}))
		d.changesNothing(func() {
			_, err := d.Merge(d.ctx, "data@dev", snapshot.Neither, "")
			conflict := errorAs[*snapshot.ConflictError](t, err)
			if !slices.Equal(conflict.Paths, []string{"data/added", "data/edited", "data/shape", "data/sub/deleted"}) {
				t.Fatalf("the conflicts are %q", conflict.Paths)
			}
		})
		d.merge("data@dev", side)
		d.holds("data", with(want, layout{"o": "1", "t": "2"}))
	}
}

func TestMergeRefusesUncommittedFiles(t *testing.T) {
	t.Parallel()
	d, _, _ := forked(t, layout{"a": "0"}, layout{"a": "1"}, layout{"a": "0", "b": "2"})
	d.write(layout{"data/a": "unsaved"})
	d.changesNothing(func() {
		_, err := d.Merge(d.ctx, "data@dev", snapshot.Theirs, "")
		failsWith(t, err, snapshot.ErrUncommitted)
		_, err = d.Merge(d.ctx, "data@dev:b", snapshot.Theirs, "")
		failsWith(t, err, nil, "whole version")
	})
}

func TestMergeAfterMergesThatCrossed(t *testing.T) {
	t.Parallel()
	d, ours, theirs := forked(t,
		layout{"sub/a": "0", "sub/b": "0", "c": "0"},
		layout{"sub/a": "1", "sub/b": "0", "c": "ours"},
		layout{"sub/a": "0", "sub/b": "1", "c": "theirs"})
	d.merge(theirs.String(), snapshot.Ours)
	d.save("data", layout{"sub/a": "0", "sub/b": "1", "c": "ours"})
	d.restore("data@dev")
	d.merge(ours.String(), snapshot.Ours)
	d.save("data", layout{"sub/a": "1", "sub/b": "2", "c": "theirs"})

	// Only c was settled two ways. Each side has changed one other file since.
	_, err := d.Merge(d.ctx, "data@main", snapshot.Neither, "")
	if conflict := errorAs[*snapshot.ConflictError](t, err); !slices.Equal(conflict.Paths, []string{"data/c"}) {
		t.Fatalf("the conflicts are %q", conflict.Paths)
	}
	d.merge("data@main", snapshot.Theirs)
	d.holds("data", layout{"sub/a": "0", "sub/b": "2", "c": "ours"})
}

func TestMergeSaysSoIfASideExpiresUnderIt(t *testing.T) {
	t.Parallel()
	d, _, theirs := forked(t, layout{"a": "0"}, layout{"a": "1"}, layout{"a": "0", "b": "only theirs"})
	var once sync.Once
	w, err := snapshot.Find(d.ctx, d.Root(), snapshot.Options{Progress: func(task string, _ int64) (func(int64), func()) {
		if task == "fetching" {
			once.Do(func() {
				noError(t, d.Expire(d.ctx, []*snapshot.Version{theirs}, ""))
				gc, err := d.PlanGC(d.ctx, snapshot.GCOptions{})
				noError(t, err)
				noError(t, gc.Apply(d.ctx))
			})
		}
		return func(int64) {}, func() {}
	}})
	noError(t, err)
	defer w.Close()
	_, err = w.Merge(d.ctx, "data@dev", snapshot.Neither, "")
	failsWith(t, err, snapshot.ErrExpired, theirs.String())
}
