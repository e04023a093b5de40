package snapshot

import (
	"context"
	"fmt"
)

// unchosen returns the checkout of files that hold v, which no user named: a lock
// pinned it, or the files were there already.
func (b base) unchosen(c catalog, v *Version) checkout {
	if b.ref.Version == v.ID {
		return b.on(b.ref, v.ID)
	}
	for _, ref := range c.refs(v.Dataset) {
		if !ref.Tag && ref.Version == v.ID {
			return b.on(ref, v.ID)
		}
	}
	if b.tip != nil && b.Head != b.tip.ID {
		// Nobody chose to go back, and nobody here has seen the branch's files.
		b.Version, b.Head, b.Moves, b.Partial = v.ID, v.ID, nil, false
		return b.checkout
	}
	return b.on(b.ref, v.ID)
}

// noteFound records that the files which a clone finds in place came from the
// versions that they match.
func (w *Workspace) noteFound(ctx context.Context) error {
	datasets, err := w.Datasets(ctx)
	for i := 0; i < len(datasets) && err == nil; i++ {
		if s, unusable := w.Source(datasets[i]); unusable == nil && s.exists() {
			err = w.noteMatch(ctx, datasets[i], s)
		}
	}
	return err
}

func (w *Workspace) noteMatch(ctx context.Context, dataset string, s Source) error {
	root, err := w.Hash(ctx, s)
	if err != nil {
		return ctx.Err() // files that cannot be read match nothing
	}
	co, err := query(ctx, w.Repository, func(c catalog) (checkout, error) {
		b := w.base(c, dataset)
		v := b.tip
		if !v.holds(root) {
			v = c.holding(dataset, root)
		}
		if v == nil || v.Outside || !b.Version.IsZero() {
			return checkout{}, nil
		}
		return b.unchosen(c, v), nil
	})
	if err != nil || co.Version.IsZero() {
		return err
	}
	return w.save(ctx, co)
}

// toFollow returns the base of a commit of changed files. If this workspace has never
// been on the branch, they follow the version that they came from, so that the branch
// diverges and nothing is undone. If they came from none, only force replaces its files.
func (w *Workspace) toFollow(ctx context.Context, b base, root Node, force bool) (base, error) {
	if force || b.forgotten || !b.ref.Exists() || b.tip == nil || b.tip.Expired || b.tip.Root == root || b.Version == b.tip.ID {
		return b, nil
	}
	if b.Version.IsZero() {
		return b, fmt.Errorf("%s %w: it is not known which version these files came from, so a commit could undo what %s has; move them aside, or pass --force to replace it", b.Dataset, ErrBehind, b.tip)
	}
	if !b.Head.IsZero() {
		return b, nil
	}
	return query(ctx, w.Repository, func(c catalog) (base, error) {
		from := c.version(b.Version)
		if from == nil || c.forkOf([]ID{from.ID}, b.tip.ID, maxCrossings).version == b.tip.ID {
			return b, nil
		}
		behind := b
		behind.Head, behind.head, behind.moves = from.ID, from, nil
		return behind, nil
	})
}
