package team

import (
	"errors"
	"path/filepath"
	"strings"

	"lineal/objstore"
	"lineal/snapshot"
)

// dataset is the one that the scenarios share.
const dataset = "data"

// founder returns a new workspace whose default remote is origin.
func (tm *team) founder() *member {
	tm.Helper()
	m := tm.outsider()
	w := must(snapshot.Init(tm.Context(), m.dir, m.opts))(tm)
	must(w.AddRemote(tm.Context(), "origin", origin))(tm)
	check(tm, w.Close())
	return m
}

func (tm *team) clone(location string) *member {
	tm.Helper()
	m := tm.outsider()
	check(tm, must(snapshot.Clone(tm.Context(), location, m.dir, m.opts))(tm).Close())
	return m
}

// command runs fn on the member's workspace.
func command[T any](m *member, fn func(*snapshot.Workspace) (T, error)) (result T, err error) {
	w, err := snapshot.Find(m.Context(), m.dir, m.opts)
	if err != nil {
		return result, err
	}
	result, err = fn(w)
	return result, errors.Join(err, w.Close())
}

// own stands for a workspace's own store where a command takes a remote.
const own = ""

// commandOn runs fn on the member's own store, or on a remote.
func commandOn[T any](m *member, where string, fn func(*snapshot.Repository) (T, error)) (T, error) {
	return command(m, func(w *snapshot.Workspace) (result T, err error) {
		r := w.Repository
		if where != own {
			if r, err = w.Remote(m.Context(), where); err != nil {
				return result, err
			}
		}
		return fn(r)
	})
}

func (m *member) store() objstore.Store {
	return objstore.NewFolder(filepath.Join(m.dir, ".lineal", "store"))
}

func (m *member) tryCommit(f files, opts snapshot.CommitOptions) (*snapshot.Commit, error) {
	if err := f.write(filepath.Join(m.dir, dataset)); err != nil {
		return nil, err
	}
	opts.Force = true // the files replace the dataset, which a new clone has not restored
	return command(m, func(w *snapshot.Workspace) (*snapshot.Commit, error) { return w.Commit(m.Context(), dataset, opts) })
}

func (m *member) commit(f files) *snapshot.Version {
	m.Helper()
	return must(m.tryCommit(f, snapshot.CommitOptions{}))(m).Version
}

func (m *member) tryPush(opts snapshot.SyncOptions) (*snapshot.Transfer, error) {
	return command(m, func(w *snapshot.Workspace) (*snapshot.Transfer, error) { return w.Push(m.Context(), opts) })
}

func (m *member) push() *snapshot.Transfer {
	m.Helper()
	t := must(m.tryPush(snapshot.SyncOptions{}))(m)
	check(m, t.Err())
	return t
}

// share commits the files and pushes them.
func (m *member) share(f files) *snapshot.Version {
	m.Helper()
	v := m.commit(f)
	m.push()
	return v
}

func (m *member) tryPull(opts snapshot.SyncOptions) (*snapshot.Transfer, error) {
	return command(m, func(w *snapshot.Workspace) (*snapshot.Transfer, error) { return w.Pull(m.Context(), opts) })
}

func (m *member) pull() *snapshot.Transfer {
	m.Helper()
	return must(m.tryPull(snapshot.SyncOptions{}))(m)
}

func (m *member) tryFetch() (int64, error) {
	return command(m, func(w *snapshot.Workspace) (int64, error) { return w.Fetch(m.Context()) })
}

func (m *member) resolve(ref string) *snapshot.Target {
	m.Helper()
	return must(command(m, func(w *snapshot.Workspace) (*snapshot.Target, error) { return w.Resolve(m.Context(), ref) }))(m)
}

// tryRestore restores a ref to a folder, or to its own place if that is empty.
func (m *member) tryRestore(ref, to string) error {
	_, err := command(m, func(w *snapshot.Workspace) ([]*snapshot.Restored, error) {
		t, err := w.Resolve(m.Context(), ref)
		if err != nil {
			return nil, err
		}
		return w.Restore(m.Context(), []*snapshot.Target{t}, snapshot.RestoreOptions{To: to})
	})
	return err
}

func (m *member) tryCat(ref string) (string, error) {
	return command(m, func(w *snapshot.Workspace) (string, error) {
		var out strings.Builder
		t, err := w.Resolve(m.Context(), ref)
		if err == nil {
			err = w.Cat(m.Context(), &out, t)
		}
		return out.String(), err
	})
}

func (m *member) cat(ref string) string {
	m.Helper()
	return must(m.tryCat(ref))(m)
}

// restores fails the test unless the version gives exactly the files.
func (m *member) restores(v *snapshot.Version, want files) {
	m.Helper()
	to := filepath.Join(fastTempDir(m.T), "restored")
	check(m, m.tryRestore(v.String(), to))
	check(m, differ(must(readFiles(to))(m), want))
}

// has fails the test unless the dataset's folder holds exactly the files.
func (m *member) has(want files) {
	m.Helper()
	check(m, differ(must(readFiles(filepath.Join(m.dir, dataset)))(m), want))
}

func (m *member) expire(where string, versions ...*snapshot.Version) {
	m.Helper()
	must(commandOn(m, where, func(r *snapshot.Repository) (any, error) { return nil, r.Expire(m.Context(), versions, "") }))(m)
}

func (m *member) tryGC(where string, opts snapshot.GCOptions) (*snapshot.GC, error) {
	return commandOn(m, where, func(r *snapshot.Repository) (*snapshot.GC, error) {
		plan, err := r.PlanGC(m.Context(), opts)
		if err != nil {
			return nil, err
		}
		return plan, plan.Apply(m.Context())
	})
}

// gc cleans up with no grace.
func (m *member) gc(where string) *snapshot.GC {
	m.Helper()
	return must(m.tryGC(where, snapshot.GCOptions{}))(m)
}

func (m *member) tryEvict() (*snapshot.GC, error) {
	return command(m, func(w *snapshot.Workspace) (*snapshot.GC, error) {
		far, err := w.Remote(m.Context(), "")
		if err != nil {
			return nil, err
		}
		plan, err := w.PlanGC(m.Context(), snapshot.GCOptions{Evict: far})
		if err != nil {
			return nil, err
		}
		return plan, plan.Apply(m.Context())
	})
}

func (m *member) verify(where string) *snapshot.Report {
	m.Helper()
	return must(commandOn(m, where, func(r *snapshot.Repository) (*snapshot.Report, error) { return r.Verify(m.Context()) }))(m)
}

func (m *member) repair(where string) *snapshot.Report {
	m.Helper()
	return must(commandOn(m, where, func(r *snapshot.Repository) (*snapshot.Report, error) { return r.Repair(m.Context()) }))(m)
}

// sound fails the test unless the store verifies.
func (m *member) sound(where string) *snapshot.Report {
	m.Helper()
	report := m.verify(where)
	if !report.Sound() {
		m.Fatalf("the store %q does not verify: %+v", where, report)
	}
	return report
}

// whole fails the test unless origin verifies and gives a new clone the files.
func (tm *team) whole(v *snapshot.Version, want files) {
	tm.Helper()
	m := tm.clone(origin)
	m.restores(v, want)
	m.sound(origin)
}
