package snapshot_test

import (
	"context"
	"strings"
	"syscall"
	"testing"

	"lineal/objstore"
	"lineal/objstore/storetest"
	"lineal/snapshot"
)

// through opens the workspace again, with its own store wrapped.
func (d *desk) through(wrap func(objstore.Store) objstore.Store) *desk {
	d.t.Helper()
	opts := d.opts
	opts.OpenStore = func(ctx context.Context, location string) (objstore.Store, error) {
		store, err := objstore.Open(ctx, location)
		return wrap(store), err
	}
	return deskAt(d.t, d.Root(), opts, snapshot.Find)
}

func TestCommitSurvivesAFaultAtAnyWrite(t *testing.T) {
	t.Parallel()
	files := layout{"a": "1", "sub/long": strings.Repeat("0123456789", 100_000)}
	want := newDesk(t).save("data", files).Root
	for writes := 0; ; writes++ {
		d := newDesk(t)
		before := d.save("data", layout{"a": "0"})
		files.writeTo(t, d.path("data"))
		var crashing *storetest.Crashing
		_, err := d.through(func(s objstore.Store) objstore.Store {
			crashing = storetest.FailAfter(s, writes)
			return crashing
		}).Commit(d.ctx, "data", snapshot.CommitOptions{Tag: "v2"})
		d = d.again("")
		d.verifies()
		d.holds("data", files)
		if !crashing.Tripped() {
			if noError(t, err); writes < 3 {
				t.Fatalf("a commit took only %d writes", writes)
			}
			return
		}
		failsWith(t, err, storetest.ErrCrashed)
		d.means("data@latest", before)
		if v := d.commitWith("data", snapshot.CommitOptions{Tag: "v2"}).Version; v.Root != want {
			t.Fatalf("after a fault at write %d, the snapshot is %s, want %s", writes, v.Root.ID, want.ID)
		}
		d.verifies()
	}
}

func TestCommitOnAFullDisk(t *testing.T) {
	t.Parallel()
	for _, prefix := range []string{"packs/", "index/", "journal/"} {
		d := newDesk(t)
		d.write(layout{"data/a": "1"})
		full := true
		d = d.through(func(s objstore.Store) objstore.Store {
			return storetest.Intercept(s, func(_ context.Context, op storetest.Op, do func() error) error {
				if op.Verb == "put" && strings.HasPrefix(op.Key, prefix) && full {
					return syscall.ENOSPC
				}
				return do()
			})
		})
		d.changesNothing(func() {
			_, err := d.Commit(d.ctx, "data", snapshot.CommitOptions{})
			failsWith(t, err, syscall.ENOSPC, syscall.ENOSPC.Error())
		})
		full = false
		d.commit("data")
		d.is("data", snapshot.Clean)
		d.verifies()
	}
}

func TestCancelledCommitChangesNothing(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.write(layout{"data/a": "1"})
	ctx, cancel := context.WithCancel(d.ctx)
	cancel()
	d.changesNothing(func() {
		_, err := d.Commit(ctx, "data", snapshot.CommitOptions{})
		failsWith(t, err, context.Canceled)
	})
}
