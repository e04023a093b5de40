package snapshot

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"lineal/snapshot/internal/disk"
	"lineal/snapshot/internal/scan"
)

// A ChangingError reports a file that changed each time it was read.
type ChangingError = scan.ChangingError

// Scratch makes a private file beside the repository's indexes. The caller removes
// it, or else a later gc does.
func (r *Repository) Scratch() (*os.File, error) {
	if err := os.MkdirAll(r.cache, 0o777); err != nil {
		return nil, err
	}
	return os.OpenFile(filepath.Join(r.cache, disk.TempName()), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
}

// IsPartial reports whether only a part of the dataset was restored.
func (w *Workspace) IsPartial(ctx context.Context, dataset string) (bool, error) {
	b, err := w.baseOf(ctx, dataset)
	return b.Partial, err
}

// Capture reads a dataset that a run is about to use, for Adopt.
func (w *Workspace) Capture(ctx context.Context, tx *Tx, dataset string) (*Capture, error) {
	b, err := w.baseOf(ctx, dataset)
	if err != nil {
		return nil, err
	}
	if b.Partial {
		return nil, fmt.Errorf("%s %w, so no version has its files as they are", dataset, ErrPartial)
	}
	return w.capture(ctx, tx, b.checkout, func(c catalog, root Node) bool { return c.holding(dataset, root) != nil })
}

// Adopt returns a version that holds the captured files, and reports whether it
// had to add one.
func (w *Workspace) Adopt(ctx context.Context, tx *Tx, files *Capture, message string) (v *Version, added bool, err error) {
	var b base
	err = w.view(ctx, func(c catalog) error {
		b = w.base(c, files.Dataset)
		if v = c.version(b.Version); !b.ref.Exists() || !v.holds(files.Root) {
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
	if err = tx.addCapture(ctx, v, files, message, b.head); err == nil && b.ref.Exists() {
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
	v.Outside = b.Source != "" || b.tip != nil && b.tip.Outside
	if err := tx.addVersion(ctx, v, "", b.head); err != nil || v.Standing != Good || !b.ref.Exists() {
		return err
	}
	return tx.moveByRun(ctx, b.ref, v.ID, b.moves)
}

// Head returns what a dataset's own name means, taking the name as it is.
func (r *Repository) Head(ctx context.Context, dataset string) (*Target, error) {
	t, err := query(ctx, r, func(c catalog) (*Target, error) { return r.selectVersion(c, dataset, "") })
	if err != nil {
		return nil, err
	}
	t.Node = t.Version.Root
	return t, nil
}
