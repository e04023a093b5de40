package snapshot_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"lineal/snapshot"
)

func (d *desk) forget(names ...string) []string {
	d.t.Helper()
	forgotten, err := d.Forget(d.ctx, names, "")
	noError(d.t, err)
	return forgotten
}

func (d *desk) tracks(want ...string) {
	d.t.Helper()
	if got, err := d.Datasets(d.ctx); err != nil || !slices.Equal(got, want) {
		d.t.Fatalf("the datasets are %q, %v; want %q", got, err, want)
	}
}

func (d *desk) locks(want ...*snapshot.Version) {
	d.t.Helper()
	_, pins, _, err := snapshot.RewriteLock(d.text("lineal.lock"))
	if err != nil || len(pins) != len(want) || slices.ContainsFunc(want, func(v *snapshot.Version) bool { return pins[v.Dataset] != v.ID }) {
		d.t.Fatalf("the lock has %v, %v; want %v", pins, err, want)
	}
}

func TestForgottenDatasetKeepsItsFilesAndHistory(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.write(layout{".gitignore": "\uFEFF*.log\r\n", "a b.py": "1"})
	slip, kept := d.commit("a b.py"), d.save("data", layout{"a": "1"})
	d.forget("a b.py")
	d.tracks("data")
	d.locks(kept)
	if got := d.text(".gitignore"); got != "\uFEFF*.log\r\n/data\r\n" || d.text("a b.py") != "1" {
		t.Fatalf(".gitignore is %q", got)
	}
	d.changesNothing(func() {
		d.forget("a b.py")
		d.restore("a b.py@main")
	})
	if !d.is("a b.py", snapshot.Clean).Forgotten {
		t.Fatal("its status does not say that it is forgotten")
	}
	d.produce("a b.py", snapshot.Replayed)
	d.tracks("data")

	again := d.commit("a b.py")
	d.tracks("a b.py", "data")
	d.locks(again, kept)
	d.means("a b.py@main~1", slip)
	d.verifies()
}

func TestForgetRefusesWhatIsNoDataset(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.save("data", layout{"a": "1"})
	d.changesNothing(func() {
		for name, want := range map[string]string{"dat": "the datasets are data", "data/a": "part of the dataset data", "data@main": "alone, as data", ".": "unknown"} {
			_, err := d.Forget(d.ctx, []string{"data", name}, "")
			failsWith(t, err, nil, want)
		}
	})
}

func TestForgettingMakesRoomForAFolder(t *testing.T) {
	t.Parallel()
	a := newDesk(t)
	a.write(layout{"out/x": "1", "out/y": "2"})
	x := a.produce("out/x", snapshot.Good)
	a.produce("out/y", snapshot.Good)
	a.tag(x, "v1")
	a.share(t)
	b, oldLock := a.colleague(t), a.text("lineal.lock")
	_, err := a.Commit(a.ctx, "out", snapshot.CommitOptions{})
	failsWith(t, err, snapshot.ErrNested, "out/x, out/y")

	a.forget("out", "out/x") // a folder alone would leave what is tagged
	a.write(layout{"out/x": "3"})
	folder := a.commitWith("out", snapshot.CommitOptions{Tag: "v1"}).Version
	a.locks(folder)
	a.means("out/x", folder)
	a.means("out/x@v1", x)
	a.produce("out/x", snapshot.Replayed)
	a.push()

	b.pull()
	if b.tracks("out"); !b.warned("lineal forget") {
		t.Fatalf("the pull said only %q", b.warnings)
	}
	// The code of before still gets its data.
	b.write(layout{"lineal.lock": oldLock})
	b.restoreLocked()
	b.holds("out", layout{"x": "1", "y": "2"})
	b.restore("out")
	b.locks(folder)
}

func TestForgottenFolderLeadsNoRestoreAstray(t *testing.T) {
	t.Parallel()
	a, elsewhere := newDesk(t), t.TempDir()
	a.save("data", layout{"raw": "->" + elsewhere, "note": "0"})
	a.share(t)
	b := a.colleague(t)
	b.restore("data")
	a.forget("data")
	a.remove("data")
	a.save("data/raw", layout{"a": "1"})
	a.save("data/clean", layout{"a": "2"})
	a.push()
	b.pull()
	failsWith(t, b.tryRestore("data/raw", snapshot.RestoreOptions{}), snapshot.ErrNested)
	layout{}.mustBeIn(t, elsewhere)
	if b.restore("data/clean"); b.cat("data/note@main") != "0" {
		t.Fatal("a path in the forgotten dataset cannot be read")
	}
}

func TestForgettingAndCommittingIgnoreTheClocks(t *testing.T) {
	t.Parallel()
	now := time.Now()
	d := deskAt(t, t.TempDir(), snapshot.Options{Now: func() time.Time { return now }}, snapshot.Init)
	d.save("data", layout{"a": "1"})
	for _, shift := range []time.Duration{-time.Hour, 9 * time.Hour} {
		now = now.Add(shift)
		d.forget("data")
		d.tracks()
		if now = now.Add(-time.Hour); strings.Contains(d.text("lineal.lock"), "dataset") {
			t.Fatal("the last pin stayed")
		}
		d.commit("data")
		d.tracks("data")
	}
}
