package snapshot

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// SyncOptions choose the remote of a push or pull, and what to overlook in it.
type SyncOptions struct {
	// Remote is a name, a URL, or empty for the default one.
	Remote string
	// Join accepts a remote that began as another repository.
	Join bool
	// AcceptRewind accepts a remote that has lost entries which were seen in it.
	AcceptRewind bool
}

// partner opens a remote to exchange records with, and reads its journal.
func (w *Workspace) partner(ctx context.Context, opts SyncOptions, createAs string) (*Repository, error) {
	location, err := w.locationOf(opts.Remote)
	if err != nil {
		return nil, err
	}
	memory := w.memoryOf(displayName(location))
	if opts.AcceptRewind {
		memory.forget()
	}
	// A store that has vanished is most often a share that is not mounted.
	known := memory.load()
	used := known.Seen.Number > 0 || known.Pushed > 0
	if used {
		createAs = ""
	}
	r, err := w.remoteAt(ctx, location, createAs)
	if used && errors.Is(err, ErrNoRepository) {
		return nil, fmt.Errorf("%s holds no lineal repository, though it had one; check that it is mounted and has not moved, or start it again with lineal push --accept-rewind", displayName(location))
	}
	if err != nil {
		return nil, err
	}
	return r, w.meet(ctx, r, opts.Join)
}

// meet reads the journals of the workspace and of a remote that is related to it.
func (w *Workspace) meet(ctx context.Context, r *Repository, join bool) error {
	if err := w.Refresh(ctx); err != nil {
		return err
	}
	if err := w.relate(ctx, r, join); err != nil {
		return err
	}
	return r.Refresh(ctx)
}

// relate makes sure that the remote is a store of this repository. A workspace
// that has recorded nothing joins any.
func (w *Workspace) relate(ctx context.Context, r *Repository, join bool) error {
	c, err := w.config()
	if err != nil || r.format.Repository == w.format.Repository || slices.Contains(c.Joined, r.format.Repository) {
		return err
	}
	if !join && w.current().at.Number > 0 {
		return fmt.Errorf("%s %w than this workspace", r.name, ErrUnrelated)
	}
	if err := w.configure(func(c *config) error { c.Joined = append(c.Joined, w.format.Repository); return nil }); err != nil {
		return err
	}
	w.format.Repository = r.format.Repository
	return w.format.replace(ctx, w.objects)
}
