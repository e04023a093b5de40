package snapshot

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// Locked returns the versions that lineal.lock pins, and pulls if it lacks one. It
// leaves out, with a warning, those that have expired, but fails if other files
// stand in the place of one.
func (w *Workspace) Locked(ctx context.Context) ([]*Target, error) {
	targets, err := w.pinned(ctx)
	if err == nil {
		err = w.checkPins(ctx, targets)
	}
	if err != nil {
		return nil, err
	}
	var expired []string
	targets = slices.DeleteFunc(targets, func(t *Target) bool {
		if t.Version.Expired {
			expired = append(expired, t.String())
		}
		return t.Version.Expired
	})
	if expired == nil {
		return targets, nil
	}
	if len(targets) == 0 {
		return nil, fmt.Errorf("all that %s pins %w: %s", lockName, ErrExpired, some(expired, maxListed))
	}
	w.opts.Warn(fmt.Sprintf("%s pins what was expired, which is left out: %s", lockName, some(expired, maxListed)))
	return targets, nil
}

// checkPins looks at what is in the place of each pin that is expired or forgotten.
func (w *Workspace) checkPins(ctx context.Context, targets []*Target) error {
	for _, t := range targets {
		v := t.Version
		forgotten := w.current().forgotten[v.Dataset]
		if !v.Expired && !forgotten {
			continue
		}
		s, err := w.Source(v.Dataset)
		if err != nil {
			return err
		}
		if !s.exists() || s.empty() {
			continue
		}
		root, err := w.Hash(ctx, s)
		switch {
		case err != nil:
			return err
		case root == v.Root:
		case v.Expired:
			return fmt.Errorf("%s, which %s pins, %w, and other files are in its place; move them away, or pin them: lineal commit %s", v, lockName, ErrExpired, shellWord(v.Dataset))
		default:
			w.opts.Warn(fmt.Sprintf("%s was forgotten, but %s still pins it, so restoring the lock replaces it with %s", v.Dataset, lockName, v))
		}
	}
	return nil
}

func (w *Workspace) pinned(ctx context.Context) ([]*Target, error) {
	l, err := readLock(w.root)
	if err != nil {
		return nil, err
	}
	if len(l.pins) == 0 {
		return nil, fmt.Errorf("%s pins no dataset; take it from git again, or name what to restore", lockName)
	}
	find := func(c catalog) (targets []*Target, err error) {
		for _, dataset := range slices.Sorted(maps.Keys(l.pins)) {
			v := c.version(l.pins[dataset])
			if v == nil || v.Dataset != dataset {
				return nil, fmt.Errorf("%w version %s@%s, which %s pins: whoever made it may not have pushed it", ErrUnknown, dataset, l.pins[dataset].Short(), lockName)
			}
			targets = append(targets, &Target{Version: v, Node: v.Root, pinned: true})
		}
		return targets, nil
	}
	targets, err := query(ctx, w.Repository, find)
	remotes, _ := w.Remotes()
	if !errors.Is(err, ErrUnknown) || len(remotes) == 0 && l.remote == "" {
		return targets, err
	}
	if len(remotes) == 0 {
		if err := w.adoptRemote(ctx, absolute(w.root, l.remote)); err != nil {
			return nil, err
		}
	}
	if _, err := w.Pull(ctx, SyncOptions{}); err != nil {
		return nil, err
	}
	return query(ctx, w.Repository, find)
}
