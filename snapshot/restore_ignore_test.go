package snapshot_test

import (
	"testing"

	"lineal/snapshot"
)

func TestIgnoredFileSurvivesARestore(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.write(layout{".linealignore": "*.tmp\n", "data/.linealignore": "/raw/cache/\n"})
	d.tag(d.save("data/raw", layout{"a": "1"}), "v1")
	if v := d.save("data/raw", layout{"sub/b": "2", "sub/work.tmp": "3", "cache/x": "4"}); v.Root.Files != 1 {
		t.Fatalf("stored %d files", v.Root.Files)
	}
	d.restore("data/raw@v1:a")
	d.restore("data/raw:sub")
	noError(t, d.tryRestore("data/raw@v1", snapshot.RestoreOptions{Force: true}))
	d.holds("data/raw", layout{"a": "1", "sub/work.tmp": "3", "cache/x": "4"})
}

func TestIgnoreRulesThatDifferBetweenVersions(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.tag(d.save("data", layout{"kept.tmp": "stored"}), "plain")
	d.save("data", layout{".linealignore": "*.tmp", "kept.tmp": "unsaved", "work.tmp": "scratch"})
	d.changesNothing(func() {
		failsWith(t, d.tryRestore("data@plain", snapshot.RestoreOptions{}), nil, "kept.tmp")
	})
	d.remove("data/kept.tmp")
	d.restore("data@plain")
	d.holds("data", layout{"kept.tmp": "stored", "work.tmp": "scratch"})

	// No rule on disk hides work.tmp now, and no version holds it.
	d.changesNothing(func() {
		failsWith(t, d.tryRestore("data", snapshot.RestoreOptions{}), nil, "work.tmp")
	})
	d.remove("data/work.tmp")
	d.restore("data")
	d.holds("data", layout{".linealignore": "*.tmp"})
}
