package snapshot_test

import (
	"io/fs"
	"path/filepath"
	"testing"

	"lineal/snapshot"
)

func TestOutsideDataset(t *testing.T) {
	t.Parallel()
	d, disk := newDesk(t), t.TempDir()
	layout{"sub/a": "1"}.writeTo(t, disk)
	first := d.commitWith(disk, snapshot.CommitOptions{As: "team"}).Version
	d.holds("", layout{})
	d.is("team", snapshot.Clean)

	layout{"b": "2"}.writeTo(t, disk)
	d.is("team", snapshot.Modified)
	d.commit(disk)
	layout{"c": "3"}.writeTo(t, disk)
	if v := d.commit("team"); v.Dataset != "team" || !v.Outside || v.Root.Files != 3 {
		t.Fatalf("a commit by name gave %#v", v)
	}
	_, err := d.Commit(d.ctx, filepath.Join(disk, "sub"), snapshot.CommitOptions{})
	failsWith(t, err, snapshot.ErrNested, "team")

	failsWith(t, d.tryRestore(first.String(), snapshot.RestoreOptions{}), snapshot.ErrOutside, "team")
	noError(t, d.tryRestore(first.String(), snapshot.RestoreOptions{To: disk}))
	layout{"sub/a": "1"}.mustBeIn(t, disk)
	d.is("team", snapshot.Other)
	d.holds("", layout{})
}

func TestOutsideNameAndWorkspacePathStayApart(t *testing.T) {
	t.Parallel()
	d, disk := newDesk(t), t.TempDir()
	layout{"a": "1"}.writeTo(t, disk)
	d.save("data", layout{"a": "1"})
	d.commitWith(disk, snapshot.CommitOptions{As: "src"})
	d.share(t)
	for _, user := range []*desk{d, d.colleague(t)} {
		user.write(layout{"src/train.py": "pass"})
		user.changesNothing(func() {
			_, err := user.Commit(d.ctx, "src", snapshot.CommitOptions{})
			failsWith(t, err, snapshot.ErrExists, "--as src")
			_, err = user.Commit(d.ctx, disk, snapshot.CommitOptions{As: "data"})
			failsWith(t, err, snapshot.ErrExists, "data")
			_, err = user.Commit(d.ctx, disk, snapshot.CommitOptions{As: "data/more"})
			failsWith(t, err, snapshot.ErrNested)
		})
		code, err := user.Code(d.ctx, nil, nil)
		noError(t, err)
		if root, err := user.Hash(d.ctx, code); err != nil || root.Files != 1 {
			t.Fatalf("the code has %d files, want train.py alone: %v", root.Files, err)
		}
	}
}

func TestOutsideDatasetRestoredUnderItsOwnName(t *testing.T) {
	t.Parallel()
	a, disk := newDesk(t), t.TempDir()
	layout{"a": "1"}.writeTo(t, disk)
	a.commitWith(disk, snapshot.CommitOptions{As: "team"})
	a.share(t)
	b := a.colleague(t)
	b.is("team", snapshot.Absent)
	noError(t, b.tryRestore("team", snapshot.RestoreOptions{To: "team"}))
	b.is("team", snapshot.Clean)
	b.write(layout{"team/b": "2"})
	if v := b.commit("team"); !v.Outside {
		t.Fatal("the dataset moved into the workspace")
	}
}

func TestCommitStraightToARemote(t *testing.T) {
	t.Parallel()
	a := newDesk(t)
	a.save("other", layout{"a": "1"})
	a.share(t)
	a.write(layout{"data/a": "first"})
	first := a.commitWith("data", snapshot.CommitOptions{Remote: "origin", Tag: "v1"}).Version
	a.is("data", snapshot.Clean)
	if packs, _ := filepath.Glob(a.path(".lineal/store/packs/d*")); len(packs) != 1 {
		t.Fatalf("the workspace kept a copy: %q", packs)
	}

	a.write(layout{"data/a": "second"})
	_, err := a.Commit(a.ctx, "data", snapshot.CommitOptions{Remote: "origin", Tag: "v1"})
	failsWith(t, err, snapshot.ErrExists)
	b := a.colleague(t)
	b.means("data@latest", first)
	b.restore("data@v1")
	b.holds("data", layout{"a": "first"})

	a.changesNothing(func() {
		_, err = a.Commit(a.ctx, "absent", snapshot.CommitOptions{Remote: a.path("new-remote")})
		failsWith(t, err, fs.ErrNotExist)
	})
}

func TestCommitToARemoteDoesNotUndoUnseenWork(t *testing.T) {
	t.Parallel()
	a := newDesk(t)
	a.save("other", layout{"a": "1"})
	a.share(t)
	b := a.colleague(t)
	theirs := b.save("data", layout{"b": "1"})
	b.push()
	a.write(layout{"data/a": "1"})
	_, err := a.Commit(a.ctx, "data", snapshot.CommitOptions{Remote: "origin"})
	failsAs[*snapshot.DivergedError](t, err)
	b.pull()
	b.means("data", theirs)
	a.merge("data@main", snapshot.Neither)
	a.holds("data", layout{"a": "1", "b": "1"})
}
