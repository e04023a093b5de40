package snapshot

import (
	"context"
	"errors"
	"fmt"
)

// PullForErasure pulls from the given remote, or from all if that is empty, so that a plan made
// afterwards is complete. It returns the remotes that the erasure must then reach. One that was
// not asked for by name and has no repository yet is passed over, with a warning.
func (w *Workspace) PullForErasure(ctx context.Context, remote string) (remotes []string, err error) {
	all := []Remote{{Name: remote}}
	if remote == "" {
		if all, err = w.Remotes(); err != nil {
			return nil, err
		}
	}
	for _, r := range all {
		switch _, err := w.Pull(ctx, SyncOptions{Remote: r.Name}); {
		case err == nil:
			remotes = append(remotes, r.Name)
		case errors.Is(err, ErrNoRepository) && remote == "":
			w.opts.Warn(fmt.Sprintf("passed over the remote %s: %v", r.Name, err))
		default:
			return nil, fmt.Errorf("pull from %s: %w", r.Name, err)
		}
	}
	return remotes, nil
}

// ApplyEverywhere is [Erasure.Apply], followed for a workspace's plan by the same erasure in each
// of the remotes. It returns the stores from which the bytes are gone. If some are left once the
// erasure is recorded, the error is an [ErrUnscrubbed].
func (e *Erasure) ApplyEverywhere(ctx context.Context, message string, remotes []string) (cleaned []string, err error) {
	if len(remotes) > 0 && e.repo.workspace == nil {
		return nil, fmt.Errorf("%s has no remotes, since it is %w", e.repo, ErrNoWorkspace)
	}
	if err = e.Apply(ctx, message); err == nil {
		cleaned = append(cleaned, e.repo.String())
	} else if !errors.Is(err, ErrUnscrubbed) {
		return nil, err
	}
	// One store's failure must not spare the others.
	for _, remote := range remotes {
		pushErr := e.repo.workspace.PushErasures(ctx, SyncOptions{Remote: remote})
		if pushErr == nil {
			cleaned = append(cleaned, remote)
		} else if !errors.Is(pushErr, ErrUnscrubbed) {
			pushErr = fmt.Errorf("%s %w: %w", remote, ErrUnscrubbed, pushErr)
		}
		err = errors.Join(err, pushErr)
	}
	return cleaned, err
}
