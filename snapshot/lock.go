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
)

const (
	lockName      = "lineal.lock"
	maxLockSize   = 64 << 20
	byteOrderMark = "\uFEFF"
)

// A lock pins a version of each dataset, for git to keep beside the code. Its
// stanzas are sorted and set apart, so that changes to two datasets merge.
type lock struct {
	remote string
	pins   map[string]ID
}

func readLock(root string) (lock, error) {
	l, path := lock{pins: map[string]ID{}}, filepath.Join(root, lockName)
	data, err := readUpTo(path, maxLockSize)
	if err != nil {
		return l, err
	}
	if err = l.parse(string(data)); err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return l, err
}

func (l *lock) parse(text string) error {
	if strings.Contains(text, "\x00") {
		return errors.New("it is not UTF-8 text; save it as UTF-8, or take it from git again")
	}
	dataset := ""
	lines := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(text, byteOrderMark))
	for i, line := range strings.Split(lines, "\n") {
		key, value := strings.TrimSpace(line), ""
		if end := strings.IndexFunc(key, unicode.IsSpace); end >= 0 {
			key, value = key[:end], strings.TrimSpace(key[end:])
		}
		var err error
		switch {
		case key == "" || key[0] == '#':
		case key == "remote":
			l.remote = value
		case key == "dataset" && dataset == "":
			if dataset = strings.TrimSuffix(strings.TrimPrefix(value, `"`), `"`); !l.pins[dataset].IsZero() {
				err = fmt.Errorf("%s is pinned twice; keep one", dataset)
			} else {
				err = checkName(dataset)
			}
		case key == "version" && dataset != "":
			l.pins[dataset], err = ParseID(value)
			dataset = ""
		case key == "<<<<<<<":
			err = errors.New("git left a conflict here; delete its markers, and keep one version of each dataset")
		default:
			err = errors.New(`expected a "dataset" line and then its "version" line`)
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", i+1, err)
		}
	}
	if dataset != "" {
		return fmt.Errorf("%s has no version: the file is cut short; take it from git again", dataset)
	}
	return nil
}

func (l lock) encode() []byte {
	b := []byte("# The data that goes with this code. To get it: lineal restore\n")
	if l.remote != "" {
		b = fmt.Appendf(b, "remote %s\n", l.remote)
	}
	for _, dataset := range slices.Sorted(maps.Keys(l.pins)) {
		b = fmt.Appendf(b, "\ndataset \"%s\"\nversion %s\n", dataset, l.pins[dataset])
	}
	// Without a last line that stays, git sees a new last stanza clash with a change
	// to the one before.
	return append(b, "\n# Written by lineal. Keep this file in git.\n"...)
}

// Pin writes the good versions to lineal.lock, and keeps all their paths out of
// git. The versions are safe whatever happens here, so a failure is a warning.
func (w *Workspace) Pin(versions ...*Version) {
	versions = slices.DeleteFunc(slices.Clone(versions), func(v *Version) bool { return v.Outside })
	err := w.exclusively(func() error {
		l, err := readLock(w.root)
		if err == nil || errors.Is(err, fs.ErrNotExist) {
			err = w.pin(l, versions)
		}
		return errors.Join(err, w.hideFromGit(l, versions))
	})
	if err != nil {
		w.opts.Warn(fmt.Sprintf("%s or .gitignore was not updated: %v", lockName, err))
	}
}

func (w *Workspace) pin(l lock, versions []*Version) error {
	before := l.encode()
	for _, v := range versions {
		if v.Standing == Good {
			l.pins[v.Dataset] = v.ID
		}
	}
	remotes, err := w.Remotes()
	if len(remotes) > 0 && !slices.ContainsFunc(remotes, func(r Remote) bool { return r.URL == absolute(w.root, l.remote) }) {
		l.remote = remotes[0].URL
	}
	if strings.ContainsFunc(l.remote, unicode.IsControl) {
		l.remote = "" // no line can hold it
	}
	if after := l.encode(); err == nil && len(l.pins) > 0 && !bytes.Equal(before, after) {
		err = disk.WriteFile(filepath.Join(w.root, lockName), after)
	}
	return err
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

// Locked returns the versions that lineal.lock pins, and pulls if it lacks one.
func (w *Workspace) Locked(ctx context.Context) ([]*Target, error) {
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
