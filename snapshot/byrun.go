package snapshot

import (
	"cmp"
	"context"
	"fmt"
)

// CheckCurrent refuses a dataset that a run is about to add to, if the new version
// would drop files that were never here.
func (w *Workspace) CheckCurrent(ctx context.Context, dataset string) error {
	b, err := w.baseOf(ctx, dataset)
	switch {
	case err != nil:
	case b.Partial:
		err = fmt.Errorf("%s %w, so the run would drop its other files", dataset, ErrPartial)
	case b.tip != nil && b.Version != b.tip.ID && b.Head != b.tip.ID:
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
	return w.capture(ctx, tx, b.checkout, seen, func(c catalog, root Node) bool { return c.holding(dataset, root) != nil })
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
	if v != nil || err != nil {
		return v, false, err
	}
	v = &Version{}
	// Edits to an older version must not take the branch back there.
	follows := b.ref.Exists() && b.head != nil && b.Version == b.head.ID
	if err = tx.addCapture(ctx, v, files, message, cmp.Or(restored, b.head)); err == nil && follows {
		err = tx.moveByRun(ctx, b.ref, v.ID, b.moves)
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
	v.Outside = b.Source != "" || b.tip != nil && b.tip.Outside
	if err := tx.addVersion(ctx, v, "", b.head); err != nil || v.Standing != Good || !b.ref.Exists() {
		return err
	}
	return tx.moveByRun(ctx, b.ref, v.ID, b.moves)
}
