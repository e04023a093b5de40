package snapshot_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"lineal/snapshot"
)

func TestMergeJoinsChangesToDifferentLines(t *testing.T) {
	t.Parallel()
	a, b := twoClones(t)
	a.save("data", layout{"t.csv": "1\n2\n3\n", "clash": "1\n", "binary": "1\n\x00\n3\n"})
	a.push()
	b.pull()
	b.restore("data")
	theirs := a.save("data", layout{"t.csv": "A\n2\n3\n", "clash": "A\n", "binary": "A\n\x00\n3\n"})
	a.push()
	b.save("data", layout{"t.csv": "1\n2\nB\n", "clash": "B\n", "binary": "1\n\x00\nB\n"})
	b.pull()
	b.changesNothing(func() {
		_, err := b.Merge(b.ctx, "data@main", snapshot.Neither, "")
		if c := errorAs[*snapshot.ConflictError](t, err); strings.Join(c.Paths, " ") != "data/binary data/clash" || c.Theirs.ID != theirs.ID {
			t.Fatalf("got %+v", c)
		}
	})
	b.merge("data@main", snapshot.Ours)
	if b.holds("data", layout{"t.csv": "A\n2\nB\n", "clash": "B\n", "binary": "1\n\x00\nB\n"}); !b.warned("data/t.csv, in different lines") {
		t.Fatalf("the merge said only %q", b.warnings)
	}
	b.push()
	b.verifies()
}

func TestMergeByLinesNeedsTheBytesOfTheFork(t *testing.T) {
	t.Parallel()
	for _, erase := range []bool{false, true} {
		d, _, _ := forked(t, layout{"f": "1\n2\n3\n"}, layout{"f": "A\n2\n3\n"}, layout{"f": "1\n2\nB\n"})
		if base := d.resolve("data@main~1:f"); erase {
			plan, err := d.PlanErase(d.ctx, snapshot.Item{Node: base.Node})
			noError(t, err)
			noError(t, plan.Apply(d.ctx, ""))
		} else {
			noError(t, d.Expire(d.ctx, []*snapshot.Version{base.Version}, ""))
			g, err := d.PlanGC(d.ctx, snapshot.GCOptions{})
			noError(t, err)
			noError(t, g.Apply(d.ctx))
		}
		_, err := d.Merge(d.ctx, "data@dev", snapshot.Neither, "")
		failsAs[*snapshot.ConflictError](t, err)
	}
}

func TestMergeEndsTheLocksConflict(t *testing.T) {
	t.Parallel()
	d, ours, theirs := forked(t, layout{"a": "0"}, layout{"a": "1"}, layout{"a": "0", "b": "2"})
	mine := d.text("lineal.lock")
	conflictWith := func(id snapshot.ID) string {
		line := "version " + ours.ID.String() + "\n"
		return strings.Replace(mine, line, "<<<<<<< HEAD\n"+line+"||||||| base\nversion 0\n=======\nversion "+id.String()+"\n>>>>>>> main\n", 1)
	}
	d.write(layout{"lineal.lock": conflictWith(theirs.ID)})
	merged := d.merge("data@dev", snapshot.Neither).Version
	d.locks(merged)

	// A side that the merge does not have is not dropped.
	unknown := conflictWith(snapshot.ID{1})
	d.write(layout{"lineal.lock": unknown})
	d.changesNothing(func() { d.merge("data@dev", snapshot.Neither) })
	statuses := []*snapshot.DatasetStatus{d.is("data", snapshot.Clean)}
	_, err := d.LockDiffers(d.ctx, statuses)
	failsWith(t, err, nil, "git left a conflict")

	d.write(layout{"lineal.lock": mine})
	if differs, err := d.LockDiffers(d.ctx, statuses); err != nil || differs["data"] != ours.ID {
		t.Fatalf("got %v, %v", differs, err)
	}
	d.restore("data")
	if differs, err := d.LockDiffers(d.ctx, statuses); err != nil || len(differs) > 0 {
		t.Fatalf("got %v, %v", differs, err)
	}
}

func TestStoppedMergeOrImportIsNotTheLatest(t *testing.T) {
	t.Parallel()
	d, ours, _ := forked(t, layout{"a": "0"}, layout{"a": "1"}, layout{"a": "0", "b": "2"})
	source := t.TempDir()
	layout{"c": "3"}.writeTo(t, source)
	for _, command := range []func(context.Context, *snapshot.Workspace) (*snapshot.Commit, error){
		func(ctx context.Context, w *snapshot.Workspace) (*snapshot.Commit, error) {
			return w.Merge(ctx, "data@dev", snapshot.Neither, "")
		},
		func(ctx context.Context, w *snapshot.Workspace) (*snapshot.Commit, error) {
			return w.Import(ctx, source, "data", snapshot.ImportOptions{})
		},
	} {
		ctx, stop := context.WithCancel(d.ctx)
		w, err := snapshot.Find(ctx, d.Root(), snapshot.Options{Progress: func(task string, _ int64) (func(int64), func()) {
			if task == "restoring" {
				stop()
			}
			return func(int64) {}, func() {}
		}})
		noError(t, err)
		_, err = command(ctx, w)
		failsWith(t, errors.Join(err, w.Close()), context.Canceled)
		noError(t, d.Refresh(d.ctx))
		d.means("data@latest", ours)
		done, err := command(d.ctx, d.Workspace)
		noError(t, err)
		ours = done.Version
		d.means("data@latest", ours)
	}
}
