package snapshot_test

import (
	"fmt"
	"maps"
	"testing"

	"lineal/snapshot"
)

func TestStatusOfFilesThatAreNotThere(t *testing.T) {
	t.Parallel()
	a := newDesk(t)
	a.save("data/raw", layout{"a": "1"})
	a.share(t)
	b := a.colleague(t)
	b.is("data/raw", snapshot.Absent)
	b.restore("data/raw")
	for _, d := range []*desk{a, b} {
		d.remove("data")
		d.is("data/raw", snapshot.Missing)
		d.write(layout{"data": "now a file"})
		d.is("data/raw", snapshot.Missing)
	}
}

func TestEveryWayToCompareListsTheSameChanges(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	first := d.save("data", layout{"edited": "1", "old/moved": "2", "removed": "3", "link": "->a", "turns": "4", "hollow/": "", "zero": ""})
	d.remove("data")
	layout{"edited": "#!1", "new/moved": "2", "added": "5", "link": "->b", "turns/x": "6", "void/": "", "nil": ""}.writeTo(t, d.path("data"))
	source, err := d.Source("data")
	noError(t, err)
	onDisk, err := d.DiffDisk(d.ctx, first.Root, source, "")
	noError(t, err)
	status := d.is("data", snapshot.Modified).Changes
	stored, err := d.Diff(d.ctx, first.Root, d.commit("data").Root)
	noError(t, err)
	want := "{Added:[added nil turns/x void/] Removed:[hollow/ removed turns zero] Modified:[edited link] Renamed:[{From:old/moved To:new/moved}]}"
	for _, changes := range []*snapshot.Changes{onDisk, status, stored} {
		if got := fmt.Sprintf("%+v", *changes); got != want || changes.Count() != 11 {
			t.Errorf("the changes are\n%s, want\n%s", got, want)
		}
	}
}

func TestDiffOfAPathWithTheDisk(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.save("data", layout{"sub/a": "1", "b": "2"})
	source, err := d.Source("data")
	noError(t, err)
	changesAre := func(path, want string) {
		t.Helper()
		changes, err := d.again("").DiffDisk(d.ctx, d.resolve("data:"+path).Node, source, path)
		noError(t, err)
		if got := fmt.Sprintf("%q %q %q", changes.Added, changes.Removed, changes.Modified); got != want {
			t.Fatalf("at %s, the changes are %s, want %s", path, got, want)
		}
	}
	d.write(layout{"data/sub/c": "3", "data/b": "4"})
	changesAre("sub", `["c"] [] []`)
	changesAre("b", `[] [] [""]`)
	d.remove("data/sub")
	changesAre("sub", `[] ["a"] []`)
	d.remove("data")
	changesAre("sub", `[] ["a"] []`)
}

func TestUnpushedCountsOwnRecords(t *testing.T) {
	t.Parallel()
	a, b := twoClones(t)
	a.save("data", layout{"a": "1"})
	remotes, err := a.Remotes()
	noError(t, err)
	for d, want := range map[*desk]map[string]int{a: {snapshot.KindVersion: 1, snapshot.KindMove: 1}, b: {}} {
		if got, err := d.Unpushed(d.ctx, remotes[0]); err != nil || !maps.Equal(got, want) {
			t.Fatalf("unpushed are %v, %v; want %v", got, err, want)
		}
	}
}
