package snapshot_test

import (
	"testing"

	"lineal/snapshot/internal/restore"

	"lineal/snapshot"
)

func TestBlockedMergeAddsNoVersion(t *testing.T) {
	t.Parallel()
	d, ours, _ := forked(t, layout{"a": "0"}, layout{"a": "1"}, layout{"a": "0", "new": "2"})
	d.write(layout{".linealignore": "new\n", "data/new": "unsaved"})
	d.changesNothing(func() {
		_, err := d.Merge(d.ctx, "data@dev", snapshot.Neither, "")
		failsAs[*snapshot.UnsavedError](t, err)
	})
	d.means("data@latest", ours)
}

func TestMergeOfThreeSidesAddsAllOrNothing(t *testing.T) {
	t.Parallel()
	a, b := twoClones(t)
	c := a.colleague(t)
	c.restore("data")
	a.save("data", layout{"base": "0", "a": "1"})
	b.save("data", layout{"base": "0", "b": "1", "both": "1"})
	c.save("data", layout{"base": "0", "c": "1", "both": "2"})
	for _, other := range []*desk{b, c} {
		_, err := a.Pull(a.ctx, snapshot.SyncOptions{Remote: other.path(".lineal/store")})
		noError(t, err)
	}
	a.changesNothing(func() {
		_, err := a.Merge(a.ctx, "data@main", snapshot.Neither, "")
		failsAs[*snapshot.ConflictError](t, err)
	})
	a.means("data@main", a.merge("data@main", snapshot.Ours).Version)
	a.holds("data", layout{"base": "0", "a": "1", "b": "1", "c": "1", "both": a.cat("data@main~1:both")})
	a.verifies()
}

func TestBlockedImportAddsNoVersion(t *testing.T) {
	t.Parallel()
	d, web := newDesk(t), serveFile(t, "1")
	d.write(layout{".linealignore": "*.tmp\n", "t.csv/work.tmp": "unsaved"})
	d.changesNothing(func() {
		_, err := d.Import(d.ctx, web.url, "t.csv", snapshot.ImportOptions{})
		failsAs[*restore.BlockedError](t, err)
	})
}
