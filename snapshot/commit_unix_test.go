//go:build unix

package snapshot_test

import (
	"errors"
	"os"
	"syscall"
	"testing"

	"lineal/snapshot"
)

func TestOddEntriesComeBack(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	odd := layout{
		"run.sh": "#!/bin/sh", "dir/f": "1", "empty/": "", "zero": "", "new\nline": "2", " -a@b:c\\ ": "3",
		"to-file": "->dir/f", "to-dir": "->dir", "dangling": "->/nowhere", "loop-a": "->loop-b", "loop-b": "->loop-a", "up": "->..",
	}
	if err := os.WriteFile(d.path("caf\xe9"), nil, 0o666); !errors.Is(err, syscall.EILSEQ) {
		odd["caf\xe9"] = "4" // some disks take only UTF-8
	}
	d.save("data", odd)
	d.remove("data")
	d.restore("data")
	d.holds("data", odd)
	for name := range odd {
		d.restore("data:" + name)
	}
	d.holds("data", odd)
	d.is("data", snapshot.Clean)
}

func TestFIFOIsSkippedWithAWarning(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	first := d.save("data", layout{"a": "1"})
	d.write(layout{"data/b": "2"})
	noError(t, syscall.Mkfifo(d.path("data/pipe"), 0o666))
	if v := d.commit("data"); v.Root.Files != 2 || !d.warned("pipe") {
		t.Fatalf("stored %d files, and warned %q", v.Root.Files, d.warnings)
	}
	d.restore(first.String())
	d.holds("data", layout{"a": "1", "pipe": "(special)"})

	noError(t, syscall.Mkfifo(d.path("pipe"), 0o666))
	d.changesNothing(func() {
		_, err := d.Commit(d.ctx, "pipe", snapshot.CommitOptions{})
		failsWith(t, err, nil, "pipe", "neither a file nor a folder")
	})
}

func TestDatasetBehindALink(t *testing.T) {
	t.Parallel()
	d, disk := newDesk(t), t.TempDir()
	layout{"a": "1"}.writeTo(t, disk)
	d.write(layout{"data": "->" + disk})
	first := d.commit("data")
	layout{"b": "2"}.writeTo(t, disk)
	d.again("data").commit(".")
	if got := d.cat("data:b"); got != "2" {
		t.Fatalf("the version holds %q", got)
	}
	d.restore(first.String())
	layout{"a": "1"}.mustBeIn(t, disk)
	if target, err := os.Readlink(d.path("data")); target != disk {
		t.Fatalf("the link is now %q, %v", target, err)
	}
}

func TestDatasetThatIsALinkLoopIsNamed(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.write(layout{"circle": "->circle"})
	_, err := d.Commit(d.ctx, "circle", snapshot.CommitOptions{})
	failsWith(t, err, syscall.ELOOP, "circle")
}
