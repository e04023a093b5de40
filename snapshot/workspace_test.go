package snapshot_test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"
	"testing"

	"lineal/snapshot"
)

func TestFindNeedsAWorkspace(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	_, err := snapshot.Find(t.Context(), dir, snapshot.Options{})
	failsWith(t, err, snapshot.ErrNoWorkspace, dir)
	layout{".lineal/store/": ""}.writeTo(t, dir)
	_, err = snapshot.Find(t.Context(), dir, snapshot.Options{})
	failsWith(t, err, snapshot.ErrNoWorkspace, "did not finish")

	v := deskAt(t, dir, snapshot.Options{}, snapshot.Init).save("data", layout{"a": "1"})
	deskAt(t, dir, snapshot.Options{}, snapshot.Init).means("data", v)
}

func TestWorkspaceOfANewerFormatIsLeftAlone(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.save("data", layout{"a": "1"})
	const path = ".lineal/store/format"
	newer := strings.Replace(d.text(path), `"format":1`, `"format":2`, 1)
	d.remove(path)
	d.write(layout{path: newer})
	before := layoutOf(t, d.path(".lineal"))
	for _, open := range []func(context.Context, string, snapshot.Options) (*snapshot.Workspace, error){snapshot.Find, snapshot.Init} {
		w, err := open(d.ctx, d.Root(), snapshot.Options{})
		if failsWith(t, err, snapshot.ErrNewerFormat); w != nil {
			t.Fatal("got a workspace with the error")
		}
	}
	d.holds(".lineal", before)
}

func TestMovedWorkspaceCarriesOn(t *testing.T) {
	t.Parallel()
	d, dir := newDesk(t), t.TempDir()
	d.branch(d.save("data", layout{"a": "1"}), "dev")
	d.restore("data@dev")
	noError(t, os.CopyFS(dir, os.DirFS(d.Root())))
	moved := deskAt(t, dir, snapshot.Options{}, snapshot.Find)
	moved.means("data@dev", moved.save("data", layout{"a": "2"}))
	d.is("data", snapshot.Clean)
}

func TestCommitsAtOnceAreAllPinned(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	errs := make([]error, 8)
	var group sync.WaitGroup
	for i := range errs {
		name, own := fmt.Sprint("data", i), d.again("")
		d.write(layout{name: name})
		group.Go(func() { _, errs[i] = own.Commit(d.ctx, name, snapshot.CommitOptions{}) })
	}
	group.Wait()
	for _, err := range errs {
		noError(t, err)
	}
	if targets, err := d.again("").Locked(d.ctx); err != nil || len(targets) != len(errs) {
		t.Fatalf("the lock has %v, %v", targets, err)
	}
	d.verifies()
}

func TestCodeIsWhatIsLeft(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.write(layout{
		"train.py": "1", "lib/util.py": "2", ".gitignore": "*.log\n", "a.log": "", ".git/info/exclude": "private\n", "private": "",
		"lib/.linealignore": "old.py", "lib/old.py": "", ".env": "", "huge": "too large",
	})
	d.save("data", layout{"a": "1"})
	_, err := d.AddRemote(d.ctx, "origin", "backup")
	noError(t, err)
	d.push()
	code, err := d.Code(d.ctx, func(path string, _ fs.FileMode) bool { return path == ".env" }, func(_ string, size int64) bool { return size < 8 })
	noError(t, err)
	var root snapshot.Node
	noError(t, d.Update(d.ctx, "run", func(tx *snapshot.Tx) (err error) {
		root, err = tx.Snapshot(d.ctx, code)
		return err
	}, func(*snapshot.Tx) error { return nil }))
	out := t.TempDir()
	noError(t, d.Extract(d.ctx, root, "code", out, ""))
	layout{"train.py": "1", "lib/util.py": "2", "lib/.linealignore": "old.py"}.mustBeIn(t, out)
}
