package snapshot

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// CheckCurrent refuses a dataset that a run is about to add to, if the new version
// would drop files that were never here.
func (w *Workspace) CheckCurrent(ctx context.Context, dataset string) error {
	b, err := w.baseOf(ctx, dataset)
	switch {
	case err != nil:
	case b.Partial:
		err = fmt.Errorf("%s %w, so the run would drop its other files", dataset, ErrPartial)
	case !b.forgotten && b.tip != nil && b.Version != b.tip.ID && b.Head != b.tip.ID:
		err = fmt.Errorf("%s %w, and the run would undo it", dataset, ErrBehind)
	}
	return err
}

// Capture reads a dataset that a run is about to use, for Adopt. It shows each file
// and link to seen, maybe twice.
func (w *Workspace) Capture(ctx context.Context, tx *Tx, dataset string, seen func(Item)) (*Capture, error) {
	b, err := w.baseOf(ctx, dataset)
	if err != nil {
		return nil, err
	}
	if b.Partial {
		return nil, fmt.Errorf("%s %w, so no version has its files as they are", dataset, ErrPartial)
	}
	return w.capture(ctx, tx, b.checkout, seen, func(c catalog, root Node) bool { return !b.forgotten && c.holding(dataset, root) != nil })
}

// Unchanged returns the unexpired version that a dataset's files came from, if they
// are still the same outside the touched paths, and else nil. Partial is set if
// they lack some files, because only a part was restored.
func (w *Workspace) Unchanged(ctx context.Context, dataset string, touched func(inner string) bool) (v *Version, partial bool, err error) {
	b, err := w.baseOf(ctx, dataset)
	if err != nil {
		return nil, false, err
	}
	if v, _ = w.Version(ctx, b.Version); v == nil || v.Expired {
		return nil, b.Partial, nil
	}
	s, err := w.source(b.checkout)
	if err != nil {
		return nil, false, err
	}
	changes, err := w.DiffDisk(ctx, v.Root, s.without(touched), "")
	if err != nil {
		return nil, false, err
	}
	other := slices.Concat(changes.Added, changes.Modified)
	if !b.Partial {
		other = append(other, changes.Removed...)
	}
	// A folder is listed when it is empty, as the touched paths may have left it.
	if len(changes.Renamed) > 0 || slices.ContainsFunc(other, func(path string) bool { return !strings.HasSuffix(path, "/") && !touched(path) }) {
		v = nil
	}
	return v, b.Partial, nil
}

// Elsewhere returns the datasets whose files are not really in the workspace, by the
// real path of those.
func (w *Workspace) Elsewhere(ctx context.Context) (map[string]string, error) {
	datasets, err := w.Datasets(ctx)
	places := map[string]string{}
	for _, dataset := range datasets {
		real, err := filepath.EvalSymlinks(cmp.Or(w.saved(dataset).Source, filepath.Join(w.root, filepath.FromSlash(dataset))))
		if _, inside := within(w.root, real); err == nil && !inside {
			places[real] = dataset
		}
	}
	return places, err
}

// Adopt returns a version that holds the captured files, and reports whether it
// had to add one.
func (w *Workspace) Adopt(ctx context.Context, tx *Tx, files *Capture, message string) (v *Version, added bool, err error) {
	var b base
	var restored *Version
	err = w.view(ctx, func(c catalog) error {
		b = w.base(c, files.Dataset)
		if restored = nil; b.ref.Exists() {
			restored = c.version(b.Version)
		}
		if v = restored; !v.holds(files.Root) {
			v = b.same(files.Root, "")
		}
		if v == nil {
			v = c.holding(files.Dataset, files.Root)
		}
		return nil
	})
	if v != nil && !b.forgotten || err != nil {
		return v, false, err
	}
	v = &Version{Run: files.Run}
	// Edits to an older version must not take the branch back there.
	follows := b.ref.Exists() && b.head != nil && b.Version == b.head.ID
	if err = tx.addCapture(ctx, v, files, message, cmp.Or(restored, b.head)); err == nil && follows {
		err = tx.moveByRun(ctx, b.ref, v.ID, b.moves)
	}
	unseen := func(m *move) bool {
		return !m.ByRun && !slices.ContainsFunc(b.moves, func(seen *move) bool { return seen.id == m.id })
	}
	if err == nil && b.ref.Exists() && (!follows || slices.ContainsFunc(b.ref.heads, unseen)) {
		w.opts.Warn(fmt.Sprintf("the edits to %s are stored on no branch, since the files did not come from the newest version on %s; to put them there: lineal commit %s", files.Dataset, b.Branch, shellWord(files.Dataset)))
	}
	return v, true, err
}

// Produce adds a version that a run made, whose Root this attempt has stored, and
// fills in its id. A Good one moves the dataset's branch, if it has one.
func (tx *Tx) Produce(ctx context.Context, v *Version) error {
	w := tx.repo.workspace
	b, err := query(ctx, tx.repo, func(c catalog) (base, error) { return w.base(c, v.Dataset), nil })
	if err != nil {
		return err
	}
	if b.ref.Diverged == nil {
		b.head, b.moves = b.tip, b.ref.heads
	}
	v.Extends = v.Extends && b.head != nil
	v.Outside = v.Outside || b.Source != "" || b.tip != nil && b.tip.Outside
	if err := tx.addVersion(ctx, v, "", b.head); err != nil || v.Standing != Good || !b.ref.Exists() {
		return err
	}
	if b.Version.IsZero() && b.tip != nil && b.tip.Run.IsZero() && b.tip.Root != v.Root {
		w.opts.Warn(fmt.Sprintf("%s was never restored here, so its branch now has only the files that are here; the version before is %s", v.Dataset, b.tip))
	}
	return tx.moveByRun(ctx, b.ref, v.ID, b.moves)
}
