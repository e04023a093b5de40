package snapshot_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"lineal/snapshot"
)

func TestRestoreKeepsUnsavedWork(t *testing.T) {
	t.Parallel()
	for name, text := range map[string]string{"a": "edited", "sub/new": "added", "link": "->unsaved"} {
		d := newDesk(t)
		saved := layout{"a": "1", "sub/b": "2"}
		d.save("data", saved)
		d.write(layout{"data/" + name: text, "data/copy": "2"})
		d.changesNothing(func() {
			unsaved := errorAs[*snapshot.UnsavedError](t, d.tryRestore("data", snapshot.RestoreOptions{}))
			if unsaved.Count != 1 || filepath.Base(unsaved.Paths[0]) != filepath.Base(name) {
				t.Fatalf("with %s unsaved, got %v", name, unsaved)
			}
			noError(t, d.tryRestore("data", snapshot.RestoreOptions{Force: true, DryRun: true}))
		})
		noError(t, d.tryRestore("data", snapshot.RestoreOptions{Force: true}))
		d.holds("data", saved)
	}
}

func TestRestoreReplacesBytesThatAnyVersionHolds(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.save("other", layout{"x": "from elsewhere"})
	d.save("data", layout{"a": "1", "b": "2"})
	d.write(layout{"data/a": "from elsewhere", "data/c": "2"})
	done, err := d.Restore(d.ctx, []*snapshot.Target{d.resolve("data")}, snapshot.RestoreOptions{})
	noError(t, err)
	if one := done[0]; one.Written != 1 || one.Removed != 1 || one.Bytes != 1 || one.Path != d.path("data") {
		t.Fatalf("the restore reports %+v", one)
	}
	d.holds("data", layout{"a": "1", "b": "2"})
}

func TestRestoreKeepsTheLastGoodCopy(t *testing.T) {
	t.Parallel()
	t.Run("expired", func(t *testing.T) {
		d := newDesk(t)
		first, second := d.save("data", layout{"a": "1"}), d.save("data", layout{"a": "2"})
		noError(t, d.Expire(d.ctx, []*snapshot.Version{second}, ""))
		d.changesNothing(func() {
			failsAs[*snapshot.UnsavedError](t, d.tryRestore(first.String(), snapshot.RestoreOptions{}))
			failsWith(t, d.tryRestore("data", snapshot.RestoreOptions{Force: true}), snapshot.ErrExpired)
		})
	})
	t.Run("damaged", func(t *testing.T) {
		d := newDesk(t)
		first := d.save("data", layout{"a": "1"})
		before, _ := filepath.Glob(d.path(".lineal/store/packs/d*"))
		d.save("data", layout{"a": "2"})
		packs, _ := filepath.Glob(d.path(".lineal/store/packs/d*"))
		noError(t, os.Remove(slices.DeleteFunc(packs, func(pack string) bool { return pack == before[0] })[0]))
		d = d.again("")
		d.changesNothing(func() {
			failsWith(t, d.tryRestore(first.String(), snapshot.RestoreOptions{}), snapshot.ErrDamaged, "last good copy")
		})
	})
}

func TestRestoreChecksEveryPlanFirst(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.save("a", layout{"f": "1"})
	d.save("b", layout{"f": "2"})
	d.remove("a")
	d.write(layout{"b/f": "unsaved"})
	restore := func(refs ...string) error {
		_, err := d.Restore(d.ctx, []*snapshot.Target{d.resolve(refs[0]), d.resolve(refs[1])}, snapshot.RestoreOptions{})
		return err
	}
	d.changesNothing(func() {
		failsAs[*snapshot.UnsavedError](t, restore("a", "b"))
		failsWith(t, restore("a", "a"), nil, "twice")
		failsWith(t, restore("a:f", "a"), snapshot.ErrNested)
	})
}

func TestDatasetChangesBetweenFileAndFolder(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	folder := d.save("out/model", layout{"weights": "1"})
	d.remove("out")
	d.write(layout{"out/model": "#!2"})
	d.commit("out/model")
	d.restore(folder.String())
	d.holds("out", layout{"model/weights": "1"})
	d.restore("out/model")
	d.holds("out", layout{"model": "#!2"})
}

func TestRestoreOfAPathIsAnEdit(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.tag(d.save("data", layout{"sub/a": "1", "b": "2"}), "v1")
	second := d.save("data", layout{"sub/z": "3", "b": "4"})
	d.write(layout{"data/b": "unsaved"})
	d.restore("data@v1:sub")
	d.holds("data", layout{"sub/a": "1", "b": "unsaved"})
	if v := d.commit("data"); v.Parents[0] != second.ID {
		t.Fatalf("the commit follows %s, want %s", v.Parents[0], second)
	}
}

func TestPartOfADatasetIsNotCommittedAsTheWhole(t *testing.T) {
	t.Parallel()
	for _, left := range []layout{{}, {"data/": ""}} {
		d := newDesk(t)
		whole := layout{"sub/a": "1", "b": "2", "c": "3"}
		d.save("data", whole)
		d.remove("data")
		d.write(left)
		d.restore("data:sub/a")
		d.restore("data/b")
		d.holds("data", layout{"sub/a": "1", "b": "2"})
		d.is("data", snapshot.Partial)
		_, err := d.Commit(d.ctx, "data", snapshot.CommitOptions{})
		failsWith(t, err, snapshot.ErrPartial)
		d.restore("data")
		d.is("data", snapshot.Clean)

		d.remove("data")
		d.restore("data:b")
		d.commitWith("data", snapshot.CommitOptions{Force: true})
		d.is("data", snapshot.Clean)
	}
}

func TestDatasetWithNoBranch(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	run := func(text string, standing snapshot.Standing) *snapshot.Version {
		d.write(layout{"out/a": text, "out/b": text})
		return d.produce("out", standing)
	}
	first, second := run("1", snapshot.Good), run("2", snapshot.Good)
	run("broken", snapshot.Failed)
	d.means("out", second)
	d.is("out", snapshot.Other)
	d.restore("out@~1")
	if st := d.is("out", snapshot.Other); st.Version.ID != first.ID || st.Branch != "" {
		t.Fatalf("the status is %+v", st)
	}

	d.remove("out")
	d.is("out", snapshot.Missing)
	d.restore("out:a")
	third := run("3", snapshot.Good)
	d.is("out", snapshot.Clean)
	if c := d.commitWith("out", snapshot.CommitOptions{}); c.Changed {
		t.Fatal("a commit repeated the run's version")
	}
	d.means("out@main", third)
	d.means("out@main", run("4", snapshot.Good))
}
