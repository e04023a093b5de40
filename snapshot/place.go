package snapshot

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"lineal/snapshot/internal/restore"

	"lineal/snapshot/internal/tree"
)

// A place is where a restore puts a target.
type place struct {
	Source
	// The user chose top, so links are followed as far as that. The slash-separated
	// path below it came from a version, as any link on it may have.
	top, below string
	// own is set if it is the target's path in the workspace, and fresh if the
	// dataset has no files yet.
	own, fresh bool
}

// places returns where each target goes. No two overlap.
func (r *Repository) places(ctx context.Context, targets []*Target, to string) (all []place, err error) {
	if to != "" && r.opener != nil {
		to = r.opener.abs(to)
	} else if to != "" {
		if to, err = filepath.Abs(to); err != nil {
			return nil, err
		}
	}
	var byName []string
	for _, t := range targets {
		at, name := place{top: to}, path.Join(t.Version.Dataset, t.Path)
		spread := to != "" && (t.pinned || len(targets) > 1)
		switch {
		case to == "":
		case spread:
			at.below = name
		case t.Node.Type.IsFile():
			if info, err := os.Stat(to); err == nil && info.IsDir() {
				at.below = path.Base(name)
			}
		case t.Node.Type == Link:
			if info, err := os.Lstat(to); err == nil && info.IsDir() {
				at.below = path.Base(name)
			} else {
				at.top, at.below = filepath.Dir(to), filepath.Base(to)
			}
		}
		if at, err = r.workspace.locatePlace(t, at); err != nil {
			return nil, err
		}
		if all = append(all, at); at.own || spread {
			byName = append(byName, t.Version.Dataset)
		}
	}
	if err := checkApart(all); err != nil {
		return nil, err
	}
	if to == "" && r.workspace != nil {
		to = r.workspace.root
	}
	return all, r.view(ctx, func(c catalog) error { return c.checkAlone(to, byName) })
}

// locatePlace finds the rules that apply at a place, or the target's own place if
// top is empty. W may be nil.
func (w *Workspace) locatePlace(t *Target, at place) (place, error) {
	to := filepath.Join(at.top, filepath.FromSlash(at.below))
	var err error
	switch {
	case to == "" && w == nil:
		return at, fmt.Errorf("%s has no place of its own %w", t, ErrOutside)
	case to == "" && t.Version.Outside:
		return at, fmt.Errorf("%s lies %w", t.Version.Dataset, ErrOutside)
	case w == nil:
		at.Source, err = SourceAt(to, "")
		return at, err
	}
	s, err := w.Source(t.Version.Dataset)
	if to != "" && to != filepath.Join(s.Path, filepath.FromSlash(t.Path)) {
		if inside, ok := within(w.root, to); ok {
			at.Source, err = SourceAt(w.root, inside)
		} else {
			at.Source, err = SourceAt(to, "")
		}
		return at, err
	}
	at = place{Source: s, top: s.Path, below: t.Path, own: true}
	if t.Path != "" && err == nil {
		root := strings.TrimSuffix(s.Path, filepath.FromSlash(s.filter.Prefix))
		at.fresh = s.empty()
		at.Source, err = SourceAt(root, tree.Join(s.filter.Prefix, t.Path))
	}
	return at, err
}

// checkApart refuses places of which one is or holds another: each plan counts
// on the disk staying as it was.
func checkApart(places []place) error {
	taken := map[string]int{}
	for _, at := range places {
		taken[at.Path]++
	}
	for _, at := range places {
		if taken[at.Path] > 1 {
			return fmt.Errorf("%s would be restored twice", at.Path)
		}
		for dir := at.Path; dir != filepath.Dir(dir); {
			if dir = filepath.Dir(dir); taken[dir] > 0 {
				return fmt.Errorf("%w: %s is inside %s; restore them one at a time", ErrNested, at.Path, dir)
			}
		}
	}
	return nil
}

// checkAlone refuses a dataset that lies in another on any kind of disk, as two
// clones can make them: the outer one could hold a link that leads the inner one
// anywhere. If either is forgotten, it is enough that no such link is under top, and
// that the outer one does not come too. It reads the names of all datasets at most once.
func (c catalog) checkAlone(top string, datasets []string) error {
	// inside has, for each folder, the datasets under it.
	inside := map[string][]string{}
	for _, dataset := range datasets {
		for dir, _ := tree.Split(folded(dataset)); dir != ""; dir, _ = tree.Split(dir) {
			inside[dir] = append(inside[dir], dataset)
		}
	}
	if len(inside) == 0 {
		return nil
	}
	for _, outer := range c.allNames("") {
		for _, dataset := range inside[folded(outer)] {
			if c.isDataset(outer) && c.isDataset(dataset) || slices.Contains(datasets, outer) || crossesLink(top, dataset, outer) {
				return fmt.Errorf("%w: %s is inside the dataset %s, so it can be restored only alone, with --to", ErrNested, dataset, outer)
			}
		}
	}
	return nil
}

// crossesLink reports whether the way from outer down to inner, under top, has a link.
func crossesLink(top, inner, outer string) bool {
	for at := inner; strings.Count(at, "/") > strings.Count(outer, "/"); at, _ = tree.Split(at) {
		if info, err := os.Lstat(filepath.Join(top, filepath.FromSlash(at))); err == nil && !info.IsDir() && !info.Mode().IsRegular() {
			return true
		}
	}
	return false
}

// splitExisting returns the real path of the deepest folder that exists above
// path, or at it if enter is set, and the rest of the path.
func splitExisting(at string, enter bool) (base, rest string, err error) {
	if real, err := filepath.EvalSymlinks(at); err == nil {
		at = real
	}
	for first := true; ; first = false {
		if info, err := os.Stat(at); err == nil && info.IsDir() && (enter || !first) {
			base, err = filepath.EvalSymlinks(at)
			return base, rest, err
		}
		if at == filepath.Dir(at) {
			return "", "", fmt.Errorf("%s is on no disk", at)
		}
		at, rest = filepath.Dir(at), path.Join(filepath.Base(at), rest)
	}
}

// spareStores refuses, even to Force, a destination that is a workspace, or that
// holds or lies in a store which the restore knows of.
func (r *Repository) spareStores(dest string) error {
	info, err := os.Lstat(dest)
	isFolder := err == nil && info.IsDir()
	if _, err := os.Stat(filepath.Join(dest, workspaceDir, "store")); err == nil && isFolder {
		return &restore.BlockedError{Path: dest, Reason: "is a workspace, and a restore would replace all of it; name a folder of its own"}
	}
	stores := []string{r.name}
	if root, ok := findUp(filepath.Dir(dest), workspaceDir, "store"); ok {
		stores = append(stores, filepath.Join(root, workspaceDir))
	}
	if r.opener != nil {
		remotes, _ := r.opener.Remotes()
		stores = append(stores, r.opener.own())
		for _, remote := range remotes {
			stores = append(stores, remote.URL)
		}
	}
	for _, store := range stores {
		real, err := filepath.EvalSymlinks(store)
		if err != nil || !filepath.IsAbs(store) {
			continue
		}
		if _, ok := within(real, filepath.Dir(dest)); ok {
			return &restore.BlockedError{Path: dest, Reason: "is in lineal's own folder"}
		}
		if _, ok := within(dest, real); ok && isFolder {
			return &restore.BlockedError{Path: dest, Reason: "holds the store " + store + ", which a restore would delete; name a folder of its own"}
		}
	}
	return nil
}
