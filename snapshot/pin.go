package snapshot

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"lineal/snapshot/internal/disk"
	"lineal/snapshot/internal/tree"
)

// Pin writes the good versions to lineal.lock, and keeps all their paths out of
// git, unless they are forgotten. The versions are safe whatever happens here, so a
// failure is a warning.
func (w *Workspace) Pin(versions ...*Version) {
	var forgotten map[string]bool
	if st := w.current(); st != nil {
		forgotten = st.forgotten
	}
	versions = slices.DeleteFunc(slices.Clone(versions), func(v *Version) bool { return v.Outside || forgotten[v.Dataset] })
	w.changeLock(func(l lock) {
		for _, v := range versions {
			if v.Standing != Good {
				continue
			}
			// An older lock may pin what was forgotten to make room for this dataset.
			if l.pins[v.Dataset].IsZero() && len(forgotten) > 0 {
				maps.DeleteFunc(l.pins, func(other string, _ ID) bool {
					return forgotten[other] && (tree.Under(other, v.Dataset) || tree.Under(v.Dataset, other))
				})
			}
			l.pins[v.Dataset] = v.ID
		}
	}, func(l lock) error { return w.hideFromGit(l, versions) })
}

// changeLock changes the pins of lineal.lock, and then .gitignore.
func (w *Workspace) changeLock(change func(lock), ignore func(lock) error) {
	err := w.exclusively(func() error {
		l, err := readLock(w.root)
		if err == nil || errors.Is(err, fs.ErrNotExist) {
			err = w.rewriteLock(l, change)
		}
		return errors.Join(err, ignore(l))
	})
	if err != nil {
		w.opts.Warn(fmt.Sprintf("%s or .gitignore was not updated: %v", lockName, err))
	}
}

func (w *Workspace) rewriteLock(l lock, change func(lock)) error {
	before, had := l.encode(), len(l.pins)
	change(l)
	remotes, err := w.Remotes()
	if len(remotes) > 0 && !slices.ContainsFunc(remotes, func(r Remote) bool { return r.URL == absolute(w.root, l.remote) }) {
		l.remote = remotes[0].URL
	}
	if strings.ContainsFunc(l.remote, unicode.IsControl) {
		l.remote = "" // no line can hold it
	}
	if after := l.encode(); err == nil && had+len(l.pins) > 0 && !bytes.Equal(before, after) {
		err = disk.WriteFile(filepath.Join(w.root, lockName), after)
	}
	return err
}

// unpin takes versions out of lineal.lock, and says so.
func (w *Workspace) unpin(versions []*Version) {
	var dropped []string
	w.changeLock(func(l lock) {
		for _, v := range versions {
			if l.pins[v.Dataset] == v.ID {
				delete(l.pins, v.Dataset)
				dropped = append(dropped, v.Dataset)
			}
		}
	}, func(lock) error { return nil })
	if dropped != nil {
		w.opts.Warn(fmt.Sprintf("%s no longer pins %s; to pin another version, restore it", lockName, some(dropped, maxListed)))
	}
}

// LockDiffers returns, by dataset, the version that lineal.lock pins where the files
// here came from other content, so that restoring the lock would change them. It fails
// if there is a lock that cannot be read.
func (w *Workspace) LockDiffers(ctx context.Context, statuses []*DatasetStatus) (map[string]ID, error) {
	l, err := readLock(w.root)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return query(ctx, w.Repository, func(c catalog) (map[string]ID, error) {
		differs := map[string]ID{}
		for _, st := range statuses {
			id, ok := l.pins[st.Dataset]
			if !ok || st.Version == nil || id == st.Version.ID || st.State == Absent || st.Version.Standing != Good {
				continue
			}
			if pinned := c.version(id); pinned == nil || pinned.Root != st.Version.Root {
				differs[st.Dataset] = id
			}
		}
		return differs, nil
	})
}
