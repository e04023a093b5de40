package snapshot_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"lineal/snapshot"
)

func TestCommitAndRestoreAnOlderVersion(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	first, second := layout{"a.csv": "1", "img/b.png": "2"}, layout{"a.csv": "one", "c": "3"}
	first.writeTo(t, d.path("data/raw"))
	c := d.commitWith("data/raw", snapshot.CommitOptions{Message: "2009 season", Tag: "v1"})
	v1 := c.Version
	if !c.Changed || c.Stored == 0 || v1.Dataset != "data/raw" || v1.Kind != "dataset" || v1.Root.Files != 2 || v1.Root.Size != 2 {
		t.Fatalf("the first commit gave %+v, %#v", c, v1)
	}
	if note, err := d.Note(d.ctx, v1.Note); err != nil || note.Message != "2009 season" {
		t.Fatalf("the note is %+v, %v", note, err)
	}
	d.is("data/raw", snapshot.Clean)

	d = d.again("")
	v2 := d.save("data/raw", second)
	if !slices.Equal(v2.Parents, []snapshot.ID{v1.ID}) {
		t.Fatalf("the parents are %v, want %s", v2.Parents, v1)
	}
	d.restore("data/raw@v1")
	d.holds("data/raw", first)
	d.is("data/raw", snapshot.Other)
	d.restore("data/raw")
	d.holds("data/raw", second)
	d.is("data/raw", snapshot.Clean)
	d.verifies()
}

func TestCommitWithNoChangeAddsOnlyItsTag(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	v := d.save("data", layout{"a": "1"})
	d.changesNothing(func() {
		if c := d.commitWith("data", snapshot.CommitOptions{Message: "again"}); c.Changed || c.Version.ID != v.ID || c.Stored != 0 {
			t.Fatalf("a second commit gave %+v", c)
		}
	})
	d.commitWith("data", snapshot.CommitOptions{Tag: "v1"})
	d.means("data@v1", v)
}

func TestKindIsKeptUntilItIsChanged(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.write(layout{"model.pt": "1"})
	d.commit("model.pt")
	if c := d.commitWith("model.pt", snapshot.CommitOptions{Kind: "model"}); !c.Changed {
		t.Fatal("a new kind made no version")
	}
	d.write(layout{"model.pt": "2"})
	if v := d.commit("model.pt"); v.Kind != "model" {
		t.Fatalf("the kind is %q", v.Kind)
	}
}

func TestUserFilesAndStoreShareNothing(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.save("data", layout{"a": "first"})
	d.remove("data")
	d.restore("data")
	d.write(layout{"data/a": "FIRST"})
	if got := d.cat("data:a"); got != "first" {
		t.Fatalf("an edit in place changed the version to %q", got)
	}
	d.verifies()
	d.remove(".lineal")
	d.holds("data", layout{"a": "FIRST"})
}

func TestCopyWithSameSizeAndTimeIsANewVersion(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.save("data", layout{"a": "old"})
	d.settle("data")
	info, err := os.Stat(d.path("data/a"))
	noError(t, err)
	d.write(layout{"data/a": "new"})
	noError(t, os.Chtimes(d.path("data/a"), info.ModTime(), info.ModTime()))
	d.commit("data")
	if got := d.cat("data:a"); got != "new" {
		t.Fatalf("the version holds %q", got)
	}
	d.holds("data", layout{"a": "new"})
}

// settle waits until the stat cache answers for all of a clean dataset.
func (d *desk) settle(dataset string) {
	d.t.Helper()
	for range 1000 {
		d.bytesRead.Store(0)
		if d.is(dataset, snapshot.Clean); d.bytesRead.Load() == 0 {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
	d.t.Fatalf("%s is read again every time", dataset)
}

func TestEveryQuickCommitHoldsWhatWasJustWritten(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	var versions []*snapshot.Version
	for i := range 200 {
		d.write(layout{"n": fmt.Sprintf("%03d", i)})
		versions = append(versions, d.commit("n"))
	}
	for i, v := range versions {
		if got := d.cat(v.String()); got != fmt.Sprintf("%03d", i) {
			t.Fatalf("version %d holds %q", i, got)
		}
	}
}

func TestLineEndingsAreContent(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	both := layout{"dos": "a\r\nb\r\n", "unix": "a\nb\n"}
	d.save("data", both)
	if d.resolve("data:dos").Node.ID == d.resolve("data:unix").Node.ID {
		t.Fatal("the files have one id")
	}
	d.remove("data")
	d.restore("data")
	d.holds("data", both)
}

func TestCommitLeavesOtherDatasetsAlone(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.save("data", layout{"a": "1"})
	other := d.save("data2", layout{"a": "1"})
	d.write(layout{"data/a": "2", "data2/a": "2"})
	d.commit("data")
	d.means("data2@latest", other)
	d.is("data2", snapshot.Modified)
}

func TestRefusedCommitChangesNothing(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.tag(d.save("data/raw", layout{"sub/a": "1"}), "v1")
	d.write(layout{"data/raw/b": "2", "new/a": "3", ".git/config": "", "self": "->."})
	elsewhere := t.TempDir()
	for _, c := range []struct {
		path  string
		opts  snapshot.CommitOptions
		class error
		says  string
	}{
		{path: "absent", class: fs.ErrNotExist, says: "absent"},
		{path: "new/a/b", says: filepath.FromSlash("new/a/b")},
		{path: "data", class: snapshot.ErrNested, says: "data/raw"},
		{path: "data/raw/sub", class: snapshot.ErrNested, says: "data/raw"},
		{path: elsewhere, class: snapshot.ErrOutside, says: elsewhere},
		{path: ".", says: "whole workspace"},
		{path: "self", says: "whole workspace"},
		{path: ".lineal/store", says: ".lineal"},
		{path: ".git", says: ".git"},
		{path: "lineal.lock", says: "lineal.lock"},
		{path: "new", opts: snapshot.CommitOptions{Kind: "modle"}, says: "model"},
		{path: "new", opts: snapshot.CommitOptions{Tag: "a b"}, says: "a b"},
		{path: "new", opts: snapshot.CommitOptions{Tag: "main"}, says: "branch"},
		{path: "new", opts: snapshot.CommitOptions{Remote: "orign"}, class: snapshot.ErrNoRemote, says: "orign"},
		{path: "data/raw", opts: snapshot.CommitOptions{Tag: "v1"}, class: snapshot.ErrExists, says: "v1"},
	} {
		d.changesNothing(func() {
			_, err := d.Commit(d.ctx, c.path, c.opts)
			failsWith(t, err, c.class, c.says)
		})
	}
}

func TestUndoingACommitGivesNoWarning(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.save("data", layout{"a": "good"})
	d.save("data", layout{"a": "bad"})
	d.restore("data@main~1")
	if d.commit("data"); len(d.warnings) > 0 {
		t.Fatalf("got %q", d.warnings)
	}
	for ref, want := range map[string]string{"data~1": "data@main~1", "data@HEAD~1": "data@main~1"} {
		_, err := d.Resolve(d.ctx, ref)
		failsWith(t, err, snapshot.ErrUnknown, want)
	}
}

func TestMessageThatNoVersionTakesIsToldOf(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.write(layout{"f": "1"})
	for _, message := range []string{"first", "first", "", "second"} {
		if d.commitWith("f", snapshot.CommitOptions{Message: message}); d.warned(`keeps its own, "first"`) != (message == "second") {
			t.Fatalf("%q gave %q", message, d.warnings)
		}
	}
}
