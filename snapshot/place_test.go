package snapshot_test

import (
	"path/filepath"
	"testing"

	"lineal/snapshot/internal/restore"

	"lineal/snapshot"
)

func TestRestoreToAnotherPlace(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.tag(d.save("data", layout{"sub/a": "1"}), "v1")
	d.save("data", layout{"b": "2"})
	lock := d.text("lineal.lock")
	d.write(layout{"out/box/": "", "out/mine/notes": "unsaved"})
	in := d.again("out")
	for ref, to := range map[string]string{"data@v1": "new/deep", "data@v1:sub": "part", "data:b": "renamed", "data@v1:sub/a": "box"} {
		noError(t, in.tryRestore(ref, snapshot.RestoreOptions{To: to}))
	}
	failsAs[*snapshot.UnsavedError](t, in.tryRestore("data", snapshot.RestoreOptions{To: "mine"}))
	d.holds("out", layout{"new/deep/sub/a": "1", "part/a": "1", "renamed": "2", "box/a": "1", "mine/notes": "unsaved"})
	if d.is("data", snapshot.Clean); d.text("lineal.lock") != lock {
		t.Fatal("a copy moved the pin")
	}
}

func TestLockedVersionsGoUnderAnotherFolder(t *testing.T) {
	t.Parallel()
	d, out := newDesk(t), t.TempDir()
	want := layout{"notes": "mine"}
	want.writeTo(t, out)
	for _, dataset := range []string{"data/raw", "labels"} {
		d.save(dataset, layout{"f": dataset})
		targets, err := d.Locked(d.ctx)
		noError(t, err)
		_, err = d.Restore(d.ctx, targets, snapshot.RestoreOptions{To: out})
		noError(t, err)
		want[dataset+"/f"] = dataset
		want.mustBeIn(t, out)
	}
}

func TestRestoreWithNoWorkspace(t *testing.T) {
	t.Parallel()
	d, out := newDesk(t), t.TempDir()
	v := d.save("data", layout{"a": "1"})
	r, err := snapshot.Open(d.ctx, d.path(".lineal/store"), snapshot.Options{Cache: t.TempDir()})
	noError(t, err)
	defer r.Close()
	for _, err := range r.Walk(d.ctx, v.Root) {
		noError(t, err)
	}
	targets := []*snapshot.Target{snapshot.Whole(v)}
	_, err = r.Restore(d.ctx, targets, snapshot.RestoreOptions{})
	failsWith(t, err, snapshot.ErrOutside)
	_, err = r.Restore(d.ctx, targets, snapshot.RestoreOptions{To: out})
	noError(t, err)
	layout{"a": "1"}.mustBeIn(t, out)
}

func TestEvenForceSparesTheStores(t *testing.T) {
	t.Parallel()
	top, disk := t.TempDir(), t.TempDir()
	d := deskAt(t, filepath.Join(top, "project"), snapshot.Options{}, snapshot.Init)
	d.save("data", layout{"a": "1"})
	remote, err := d.AddRemote(d.ctx, "origin", filepath.Join(disk, "remote"))
	noError(t, err)
	d.push()
	for _, to := range []string{".", "..", ".lineal", ".lineal/store/packs", disk, remote.URL, filepath.Join(remote.URL, "journal")} {
		d.changesNothing(func() {
			failsAs[*restore.BlockedError](t, d.tryRestore("data", snapshot.RestoreOptions{To: to, Force: true}))
		})
	}
	d.verifies()
	d.colleague(t).restore("data")
}

func TestCraftedDatasetNamesAreNoVersions(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	root := d.save("data", layout{"a": "1"}).Root
	for _, name := range []string{
		"", ".", "..", "../x", "a/../../x", "/x", "a//b", "a/", `..\x`, ".. /x", "a\nb", "a\x00b", "lineal.lock", "LINEAL.lock/x",
		".git/hooks", "a/.GIT", ".git. ", "GIT~1/hooks", ".g\u200cit/hooks", ".git::$INDEX_ALLOCATION/hooks", ".lineal/store",
	} {
		id := d.craft(snapshot.KindVersion, snapshot.Version{Dataset: name, Root: root}, snapshot.KeepOf(root))
		if _, err := d.Version(d.ctx, id); err == nil {
			t.Errorf("%q names a dataset", name)
		}
	}
	if names, err := d.Datasets(d.ctx); err != nil || len(names) != 1 {
		t.Fatalf("the datasets are %q, %v", names, err)
	}
}

func TestNestedDatasetCannotLeaveThroughALink(t *testing.T) {
	t.Parallel()
	d, victim := newDesk(t), t.TempDir()
	root := d.save("caf\u00e9", layout{"link": "->" + victim}).Root
	for _, name := range []string{"caf\u00e9/link", "caf\u00e9/link/x", "CAF\u00c9/link/x", "cafe\u0301/link/x", "caf\u00e9./link/x"} {
		id := d.craft(snapshot.KindVersion, snapshot.Version{Dataset: name, Root: root}, snapshot.KeepOf(root))
		failsWith(t, d.tryRestore(id.String(), snapshot.RestoreOptions{Force: true}), snapshot.ErrNested)
		failsWith(t, d.tryRestore(id.String()+":link", snapshot.RestoreOptions{To: d.path(name + "/link")}), snapshot.ErrNested)
		both := []*snapshot.Target{d.resolve("caf\u00e9"), d.resolve(id.String())}
		_, err := d.Restore(d.ctx, both, snapshot.RestoreOptions{To: t.TempDir()})
		failsWith(t, err, snapshot.ErrNested)
		noError(t, d.tryRestore(id.String(), snapshot.RestoreOptions{To: t.TempDir()}))
	}
	layout{}.mustBeIn(t, victim)
}

func TestLinksFromAVersionAreNotFollowed(t *testing.T) {
	t.Parallel()
	d, victim := newDesk(t), t.TempDir()
	layout{"f": "precious"}.writeTo(t, victim)
	d.tag(d.save("data", layout{"dir/f": "1", "file": "2"}), "plain")
	links := layout{"dir": "->" + victim, "file": "->" + filepath.Join(victim, "f")}
	d.save("data", links)
	force := func(ref, to string) error { return d.tryRestore(ref, snapshot.RestoreOptions{To: to, Force: true}) }

	failsAs[*restore.BlockedError](t, force("data@plain:dir/f", ""))
	d.write(layout{"box/": ""})
	for range 2 {
		noError(t, force("data:file", "box"))
		noError(t, force("data:dir", "box/dir"))
	}
	d.holds("box", links)
	noError(t, force("data@plain:file", "box"))
	noError(t, force("data@plain:dir", ""))
	noError(t, force("data@plain", ""))
	layout{"f": "precious"}.mustBeIn(t, victim)
}

func TestExtractOverwritesNothing(t *testing.T) {
	t.Parallel()
	d, out := newDesk(t), t.TempDir()
	first, second := d.save("data", layout{"a": "1", "up": "->.."}), d.save("data", layout{"a": "2"})
	noError(t, d.Extract(d.ctx, first.Root, "first", out, "in/data"))
	failsAs[*restore.BlockedError](t, d.Extract(d.ctx, second.Root, "second", out, "in/data"))
	failsAs[*restore.BlockedError](t, d.Extract(d.ctx, second.Root, "second", out, "in/data/up/x"))
	failsWith(t, d.Extract(d.ctx, second.Root, "second", out, "../x"), nil, "outside")
	layout{"in/data/a": "1", "in/data/up": "->.."}.mustBeIn(t, out)
}
