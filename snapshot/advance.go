package snapshot

import (
	"context"
	"fmt"
	"slices"
)

// checkTag refuses, before v is added, a tag that advance would refuse after.
func (w *Workspace) checkTag(ctx context.Context, v *Version, tag string) (err error) {
	if tag != "" {
		_, err = w.refToChange(ctx, RefChange{Dataset: v.Dataset, Name: tag, Tag: true, Version: v.ID})
	}
	return err
}

// advance moves the branch from b to v, unless it has been there, and tags v.
func (w *Workspace) advance(ctx context.Context, tx *Tx, b base, v *Version, tag string) error {
	if tag != "" {
		if err := tx.setRef(ctx, RefChange{Dataset: v.Dataset, Name: tag, Tag: true, Version: v.ID}); err != nil {
			return err
		}
	}
	// A move by a run is not enough: any person's move would override it unseen.
	there := b.ref.Exists() && (b.ref.Version == v.ID || b.Head == v.ID)
	if b.ref.Version == v.ID {
		b.moves = b.ref.heads
	}
	if there && !slices.ContainsFunc(b.moves, func(m *move) bool { return m.ByRun && m.Target == v.ID }) {
		return nil
	}
	if !there && b.ref.Exists() && b.head != nil && b.Version != b.head.ID && v.Origin == nil {
		// To restore an older version and commit it as it is, is how a commit is undone.
		if restored, _ := w.Version(ctx, b.Version); !restored.holds(v.Root) {
			w.opts.Warn(fmt.Sprintf("the new version follows %s, though these files were not restored from that one", b.head))
		}
	}
	return tx.moveByPerson(ctx, b.ref, v.ID, b.moves)
}

// settle notes that the dataset's files hold v, and says if its branch does not.
func (w *Workspace) settle(ctx context.Context, v *Version, source string) error {
	b, err := w.baseOf(ctx, v.Dataset)
	if err != nil {
		return err
	}
	if b.ref.Diverged != nil {
		w.opts.Warn(fmt.Sprintf("%v; to join them: lineal merge %s@%s", &DivergedError{b.ref}, v.Dataset, b.Branch))
	}
	w.Pin(v)
	if b.Version == v.ID && b.Source == source && !b.Partial {
		return nil
	}
	co := b.checkout
	if co.Version, co.Source, co.Partial = v.ID, source, false; b.ref.Version == v.ID {
		co = co.on(b.ref, v.ID)
	}
	return w.save(ctx, co)
}
