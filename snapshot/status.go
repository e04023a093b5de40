package snapshot

import (
	"context"
	"slices"

	"lineal/snapshot/internal/tree"
)

// A State says how a dataset's files relate to its versions.
type State string

// The states of a dataset.
const (
	// Clean files hold the version that the dataset's name means.
	Clean State = "clean"
	// Other files hold some other version of it.
	Other State = "other"
	// Redacted files hold a version, less what was erased from it.
	Redacted State = "redacted"
	// Modified files hold none.
	Modified State = "modified"
	// Partial files are a part of a version, restored alone.
	Partial State = "partial"
	// Missing files were here, and are gone.
	Missing State = "missing"
	// Absent files were never here.
	Absent State = "absent"
	// Expired is for files that only an expired version has, and for those that are not
	// here when the version that a restore would bring has expired.
	Expired State = "expired"
)

// A DatasetStatus is the state of one dataset in a workspace.
type DatasetStatus struct {
	Dataset string
	// Branch is empty if the dataset has none.
	Branch string
	State  State
	// Forgotten is set if it is no longer tracked.
	Forgotten bool
	// Version is what the files hold, or else what they came from. Tip is what the
	// dataset's name means. Either may be nil.
	Version, Tip *Version
	// Changes are from Version to Modified files.
	Changes *Changes
	// HoldsErased is set if a file on disk is one that was erased, or that a row was erased from.
	HoldsErased bool
	// Diverged lists its refs that people moved several ways.
	Diverged []Ref
}

// Status compares a dataset's files with its versions.
func (w *Workspace) Status(ctx context.Context, dataset string) (*DatasetStatus, error) {
	st := &DatasetStatus{Dataset: dataset}
	var b base
	var wasHere, elsewhere bool
	// last is the tip, or else the newest of what only failed runs or replays have made.
	var last *Version
	err := w.view(ctx, func(c catalog) error {
		b = w.base(c, dataset)
		st.Diverged, st.Forgotten = nil, b.forgotten
		if st.Tip, st.Version = b.tip, c.version(b.Version); b.ref.Exists() {
			st.Branch = b.Branch
		}
		if wasHere, elsewhere = st.Version != nil, b.Source == "" && c.isOutside(dataset); !wasHere {
			st.Version = b.head
		}
		if last = st.Tip; last == nil && !b.ref.Exists() {
			last = c.newest(keyVersion+dataset+sep, "\xff")
		}
		for _, ref := range c.refs(dataset) {
			if ref.Diverged != nil {
				st.Diverged = append(st.Diverged, ref)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	s, err := w.source(b.checkout)
	switch {
	case err != nil:
		return nil, err
	case !elsewhere && !s.exists() && last != nil && last.Expired && (st.Version == nil || st.Version.Expired):
		st.State, st.Version = Expired, last
	case elsewhere, !s.exists() && !wasHere:
		st.State = Absent
	case !s.exists():
		st.State = Missing
	case b.Partial:
		st.State = Partial
	default:
		err = w.compare(ctx, st, s, last)
	}
	return st, err
}

func (w *Workspace) compare(ctx context.Context, st *DatasetStatus, s Source, last *Version) error {
	root, load, err := w.look(ctx, s)
	if err != nil {
		return err
	}
	if erased := w.current().erased; erased.files != nil {
		files, err := (&finder{load, erased.files.Has, map[ID][]Item{}}).find(root, 0)
		if st.HoldsErased = len(files) > 0; err != nil {
			return err
		}
	}
	if st.State = Clean; st.Tip.holds(root) {
		st.Version = st.Tip
		return nil
	}
	if st.State = Other; st.Version.holds(root) {
		return nil
	}
	held, err := query(ctx, w.Repository, func(c catalog) (*Version, error) { return c.holding(st.Dataset, root), nil })
	if held != nil || err != nil {
		st.Version = held
		return err
	}
	for _, v := range []*Version{st.Version, last} {
		if v != nil && v.Root == root {
			st.State, st.Version = Expired, v
			return nil
		}
	}
	var old *tree.Node
	if st.State = Modified; st.Version != nil {
		old = &st.Version.Root
	}
	if erased := w.current().erased; erased.files != nil && old != nil && !st.Version.Expired {
		if gaps, err := w.Gaps(ctx, *old); err == nil && erased.explain(gaps, load.Diff(old, &root)) {
			st.State = Redacted
			return nil
		}
	}
	st.Changes, err = collect(load.Diff(old, &root))
	return err
}

// Unpushed counts, by kind, the records made here that no push has delivered to
// a remote. It does not use the network.
func (w *Workspace) Unpushed(ctx context.Context, remote Remote) (map[string]int, error) {
	known, counts := w.memoryOf(displayName(remote.URL)).load(), map[string]int{}
	if len(known.Held) > 0 {
		counts[KindMove] = len(known.Held)
	}
	for record, err := range w.arrived(ctx, known.Pushed) {
		if err != nil {
			return nil, err
		}
		if record.Own && record.Kind != KindOperation && !slices.Contains(known.Erasures, record.ID) {
			counts[record.Kind]++
		}
	}
	return counts, nil
}
