package snapshot_test

import (
	"context"
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"lineal/snapshot"
)

func (d *desk) commitWith(path string, opts snapshot.CommitOptions) *snapshot.Commit {
	d.t.Helper()
	c, err := d.Commit(d.ctx, path, opts)
	noError(d.t, err)
	return c
}

func (d *desk) commit(path string) *snapshot.Version {
	d.t.Helper()
	return d.commitWith(path, snapshot.CommitOptions{}).Version
}

// save makes a dataset hold exactly the given files, and commits it.
func (d *desk) save(dataset string, l layout) *snapshot.Version {
	d.t.Helper()
	d.remove(dataset)
	d.write(layout{dataset + "/": ""})
	l.writeTo(d.t, d.path(dataset))
	return d.commit(dataset)
}

// produce stores a dataset's files as a run that wrote them does.
func (d *desk) produce(dataset string, standing snapshot.Standing) *snapshot.Version {
	d.t.Helper()
	source, err := d.Source(dataset)
	noError(d.t, err)
	v := &snapshot.Version{Dataset: dataset, Standing: standing}
	noError(d.t, d.Update(d.ctx, "run", func(tx *snapshot.Tx) (err error) {
		v.Root, err = tx.Snapshot(d.ctx, source)
		return err
	}, func(tx *snapshot.Tx) error { return tx.Produce(d.ctx, v) }))
	d.Pin(v)
	return v
}

// craft adds a record that no command would write.
func (d *desk) craft(kind string, body any, keeps ...snapshot.Keep) snapshot.ID {
	d.t.Helper()
	record := &snapshot.Record{Kind: kind, Keeps: keeps}
	noError(d.t, d.Update(d.ctx, "craft", nil, func(tx *snapshot.Tx) error { return tx.Add(d.ctx, record, body, "") }))
	return record.ID
}

func (d *desk) resolve(ref string) *snapshot.Target {
	d.t.Helper()
	target, err := d.Resolve(d.ctx, ref)
	noError(d.t, err)
	return target
}

func (d *desk) means(ref string, want *snapshot.Version) {
	d.t.Helper()
	if got := d.resolve(ref).Version; got.ID != want.ID {
		d.t.Fatalf("%s means %s, want %s", ref, got, want)
	}
}

func (d *desk) tryRestore(ref string, opts snapshot.RestoreOptions) error {
	d.t.Helper()
	_, err := d.Restore(d.ctx, []*snapshot.Target{d.resolve(ref)}, opts)
	return err
}

func (d *desk) restore(ref string) {
	d.t.Helper()
	noError(d.t, d.tryRestore(ref, snapshot.RestoreOptions{}))
}

func (d *desk) restoreLocked() {
	d.t.Helper()
	targets, err := d.Locked(d.ctx)
	noError(d.t, err)
	_, err = d.Restore(d.ctx, targets, snapshot.RestoreOptions{})
	noError(d.t, err)
}

func (d *desk) cat(ref string) string {
	d.t.Helper()
	var out strings.Builder
	noError(d.t, d.Cat(d.ctx, &out, d.resolve(ref)))
	return out.String()
}

func (d *desk) branch(v *snapshot.Version, name string) {
	d.t.Helper()
	noError(d.t, d.SetRef(d.ctx, snapshot.RefChange{Dataset: v.Dataset, Name: name, Version: v.ID}))
}

func (d *desk) tag(v *snapshot.Version, name string) {
	d.t.Helper()
	noError(d.t, d.SetRef(d.ctx, snapshot.RefChange{Dataset: v.Dataset, Name: name, Version: v.ID, Tag: true}))
}

func (d *desk) merge(ref string, prefer snapshot.Side) *snapshot.Commit {
	d.t.Helper()
	c, err := d.Merge(d.ctx, ref, prefer, "")
	noError(d.t, err)
	return c
}

func (d *desk) is(dataset string, want snapshot.State) *snapshot.DatasetStatus {
	d.t.Helper()
	st, err := d.Status(d.ctx, dataset)
	noError(d.t, err)
	if st.State != want {
		d.t.Fatalf("%s is %s, want %s: %+v", dataset, st.State, want, st)
	}
	return st
}

func (d *desk) verifies() {
	d.t.Helper()
	report, err := d.Verify(d.ctx)
	noError(d.t, err)
	if !report.Sound() {
		d.t.Fatalf("the store does not verify: %+v", report)
	}
}

// changesNothing checks that a command leaves the files and the records alone.
func (d *desk) changesNothing(command func()) {
	d.t.Helper()
	records := func() string {
		noError(d.t, d.Refresh(d.ctx))
		var all []*snapshot.Record
		for record, err := range d.Records(d.ctx, "") {
			noError(d.t, err)
			all = append(all, record)
		}
		text, err := json.Marshal(all)
		noError(d.t, err)
		return string(text)
	}
	files, before := layoutOf(d.t, d.Root()), records()
	command()
	d.holds("", files)
	if after := records(); after != before {
		d.t.Fatalf("the records changed from\n%s to\n%s", before, after)
	}
}

// share pushes to a new folder remote.
func (d *desk) share(t *testing.T) {
	t.Helper()
	_, err := d.AddRemote(d.ctx, "origin", filepath.Join(t.TempDir(), "remote"))
	noError(t, err)
	d.push()
}

// colleague clones the desk's remote.
func (d *desk) colleague(t *testing.T) *desk {
	t.Helper()
	remotes, err := d.Remotes()
	noError(t, err)
	return deskAt(t, t.TempDir(), d.opts, func(ctx context.Context, dir string, opts snapshot.Options) (*snapshot.Workspace, error) {
		return snapshot.Clone(ctx, remotes[0].URL, dir, opts)
	})
}

func (d *desk) push() {
	d.t.Helper()
	sent, err := d.Push(d.ctx, snapshot.SyncOptions{})
	noError(d.t, err)
	noError(d.t, sent.Err())
}

func (d *desk) pull() {
	d.t.Helper()
	_, err := d.Pull(d.ctx, snapshot.SyncOptions{})
	noError(d.t, err)
}
