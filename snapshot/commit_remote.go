package snapshot

import "context"

// commitFar writes the version to a remote, and moves the branch here, so that it
// is held back like any other move if it would diverge.
func (w *Workspace) commitFar(ctx context.Context, co checkout, opts CommitOptions) (*Commit, error) {
	sync := SyncOptions{Remote: opts.Remote}
	// The version's parent must be there first.
	if _, err := w.Push(ctx, sync); err != nil {
		return nil, err
	}
	far, err := w.partner(ctx, sync, "")
	if err == nil {
		err = w.refuseDoubts(ctx, co)
	}
	if err == nil {
		err = w.adoptRemote(ctx, opts.Remote)
	}
	if err != nil {
		return nil, err
	}
	// The pull may bring moves that the version does not follow.
	var followed base
	result, err := w.commitTo(ctx, far, co, opts, func(_ *Tx, b base, v *Version) error {
		followed = b
		return w.checkTag(ctx, v, opts.Tag)
	})
	if err == nil {
		_, err = w.Pull(ctx, sync)
	}
	if err == nil {
		err = w.Update(ctx, "commit", nil, func(tx *Tx) error { return w.advance(ctx, tx, followed, result.Version, opts.Tag) })
	}
	if err != nil {
		return nil, err
	}
	pushed, err := w.Push(ctx, sync)
	if err == nil {
		err = pushed.Err()
	}
	return result, err
}
