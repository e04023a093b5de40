package snapshot

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Clone makes dir a workspace with the records and metadata of a remote, which it
// names origin. The folder may have files in it, and a clone that was stopped. Files
// that match a version count as having come from it.
func Clone(ctx context.Context, location, dir string, opts Options) (*Workspace, error) {
	opts = opts.withDefaults()
	here, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	// Nothing is made until the remote has answered.
	location = absolute(here, location)
	store, err := connect(ctx, location, "", opts)
	if err != nil {
		return nil, err
	}
	w, err := initAs(ctx, dir, rand.Text(), opts)
	if err != nil {
		return nil, err
	}
	far := w.openRemote(store)
	if err = w.meet(ctx, far, false); err == nil {
		_, err = w.AddRemote(ctx, defaultRemote, location)
	}
	if err == nil {
		_, err = w.pull(ctx, far, location)
	}
	if err == nil {
		err = w.noteFound(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// CloneLocked makes a workspace of the folder, at or above dir, whose lineal.lock
// names a remote, as after a git clone.
func CloneLocked(ctx context.Context, dir string, opts Options) (*Workspace, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	root, ok := findUp(dir, lockName)
	if !ok {
		return nil, fmt.Errorf("%s is %w", dir, ErrNoWorkspace)
	}
	l, err := readLock(root)
	if err != nil {
		return nil, err
	}
	if l.remote == "" {
		return nil, fmt.Errorf("%s names %w", filepath.Join(root, lockName), ErrNoRemote)
	}
	w, err := Clone(ctx, absolute(root, l.remote), root, opts)
	if err == nil {
		w.dir = dir
	}
	return w, err
}
