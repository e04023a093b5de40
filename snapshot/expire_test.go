package snapshot_test

import (
	"testing"
	"time"

	"lineal/snapshot"
)

func TestExpiredVersionsLeaveTheLockAndStopNoRestore(t *testing.T) {
	t.Parallel()
	a := newDesk(t)
	data, loser := a.save("data", layout{"a": "1"}), a.save("out", layout{"model": "2"})
	before := a.text("lineal.lock")
	noError(t, a.Expire(a.ctx, []*snapshot.Version{loser}, ""))
	a.locks(data)
	a.share(t)

	b := a.colleague(t)
	b.write(layout{"lineal.lock": before})
	b.restoreLocked()
	if b.holds("data", layout{"a": "1"}); !b.warned(loser.String()) {
		t.Fatalf("the restore said only %q", b.warnings)
	}
	b.is("out", snapshot.Expired)
	b.write(layout{"lineal.lock": "dataset out\nversion " + loser.ID.String()})
	_, err := b.Locked(b.ctx)
	failsWith(t, err, snapshot.ErrExpired)
}

func TestStatusOfExpiredVersions(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	best, loser := d.save("out", layout{"model": "1"}), d.save("out", layout{"model": "2"})
	noError(t, d.Expire(d.ctx, []*snapshot.Version{loser}, ""))
	d.is("out", snapshot.Expired)
	_, err := d.Merge(d.ctx, best.String(), snapshot.Neither, "")
	failsWith(t, err, snapshot.ErrUncommitted)
	d.write(layout{"out/model": "3"})
	d.is("out", snapshot.Modified)
	d.remove("out")
	d.is("out", snapshot.Expired)
	d.restore(best.String())
	d.is("out", snapshot.Other)
	d.remove("out")
	d.is("out", snapshot.Missing)
}

func TestPatternThatFitsNoDatasetIsToldOf(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.save("out", layout{"a.ckpt": "1"})
	for _, pattern := range []string{"o*", "**/*.ckpt"} {
		_, err := d.Unnamed(d.ctx, pattern, time.Time{})
		if noError(t, err); d.warned("no dataset") != (pattern != "o*") {
			t.Fatalf("%s gave %q", pattern, d.warnings)
		}
	}
}

func TestGCReportsWhatTheStoreLost(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.save("a", layout{"f": "1"})
	d.save("b", layout{"f": "2"})
	held := func() (n int64) {
		for _, dir := range []string{"packs", "index"} {
			for _, text := range layoutOf(t, d.path(".lineal/store/"+dir)) {
				n += int64(len(text))
			}
		}
		return n
	}
	before := held()
	g, err := d.PlanGC(d.ctx, snapshot.GCOptions{})
	noError(t, err)
	if g.Packs == 0 || g.Freed > 0 {
		t.Fatalf("joining packs with nothing dead in them is planned as %+v", g)
	}
	if noError(t, g.Apply(d.ctx)); g.Freed != before-held() || g.Freed >= g.Deleted {
		t.Fatalf("gc freed %d and deleted %d, and the store lost %d", g.Freed, g.Deleted, before-held())
	}
}
