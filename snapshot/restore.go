package snapshot

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"lineal/snapshot/internal/restore"
	"lineal/snapshot/internal/tree"
)

// RestoreOptions say where files go, and what may be lost on the way.
type RestoreOptions struct {
	// To is the path that will match the target. It defaults to the target's own
	// in the workspace. A file goes into it if it is a folder.
	To string
	// Force destroys bytes that no version holds.
	Force bool
	// DryRun stops at the plan.
	DryRun bool
}

// A Restored says what a restore did to one target.
type Restored struct {
	Target *Target
	Path   string
	// Written and Removed count files and links, and Bytes what was written.
	Written, Removed, Bytes int64

	plan *restore.Plan
	// inPlace is set if Path is the target's own, and fresh if the dataset had no
	// files there.
	inPlace, fresh bool
}

// Restore makes the disk match the targets. It changes nothing unless every plan
// is sound, and leaves ignored files alone.
func (r *Repository) Restore(ctx context.Context, targets []*Target, opts RestoreOptions) ([]*Restored, error) {
	return r.restore(ctx, targets, opts, func(done *Restored) error { return r.workspace.noteRestored(ctx, done) })
}

func (r *Repository) restore(ctx context.Context, targets []*Target, opts RestoreOptions, after func(*Restored) error) (all []*Restored, err error) {
	defer func() {
		for _, one := range all {
			one.plan.Close()
		}
	}()
	for _, t := range targets {
		one, err := r.planRestore(ctx, t, opts.To)
		if err != nil {
			return all, err
		}
		if all = append(all, one); !opts.Force {
			if err := r.checkSaved(ctx, t.Version.Dataset, one.plan); err != nil {
				return all, err
			}
		}
	}
	for i := 0; i < len(all) && err == nil && !opts.DryRun; i++ {
		if err = r.apply(ctx, all[i].plan); err == nil && all[i].inPlace {
			err = after(all[i])
		}
	}
	return all, err
}

func (r *Repository) apply(ctx context.Context, plan *restore.Plan) error {
	add, done := r.opts.Progress("restoring", plan.Bytes)
	defer done()
	return plan.Apply(ctx, add)
}

func (r *Repository) planRestore(ctx context.Context, t *Target, to string) (*Restored, error) {
	if err := t.Version.available(); err != nil {
		return nil, err
	}
	one := &Restored{Target: t}
	s, top, err := r.destination(ctx, one, to)
	if err != nil {
		return nil, err
	}
	one.Path = s.Path
	opts := restore.Options{Reader: r.reader, Target: t.Node, Name: t.String(), Scan: s.options(), Scratch: r.cache, Durable: true}
	// The user's own links are followed as far as top. Below it, links may have
	// come from a version.
	if opts.Base, opts.Path, err = splitExisting(top, t.Node.Type == Folder || top != s.Path); err != nil {
		return nil, err
	}
	if top != s.Path {
		opts.Path = tree.Join(opts.Path, t.Path)
	}
	if err := spareWorkspace(filepath.Join(opts.Base, opts.Path)); err != nil {
		return nil, err
	}
	if one.plan, err = restore.NewPlan(ctx, opts); err != nil {
		return nil, err
	}
	one.Written, one.Removed, one.Bytes = one.plan.Written, one.plan.Removed, one.plan.Bytes
	return one, nil
}

// destination returns where a target goes, and the part of that path which the
// user chose.
func (r *Repository) destination(ctx context.Context, one *Restored, to string) (s Source, top string, err error) {
	w, t := r.workspace, one.Target
	name := tree.Join(t.Version.Dataset, t.Path)
	if to != "" {
		if r.opener != nil {
			to = r.opener.abs(to)
		} else if to, err = filepath.Abs(to); err != nil {
			return s, "", err
		}
		if info, err := os.Stat(to); err == nil && info.IsDir() && t.Node.Type != Folder {
			to = filepath.Join(to, path.Base(name))
		}
	}
	if w == nil && to == "" {
		return s, "", fmt.Errorf("%s has no place of its own %w", t, ErrOutside)
	}
	if w == nil {
		s, err = SourceAt(to, "")
		return s, to, err
	}
	if s, err = w.Source(t.Version.Dataset); err != nil {
		return s, "", err
	}
	own := filepath.Join(s.Path, filepath.FromSlash(t.Path))
	switch {
	case to == "" && t.Version.Outside:
		return s, "", fmt.Errorf("%s lies %w", t.Version.Dataset, ErrOutside)
	case to != "" && to != own:
		if inside, ok := within(w.root, to); ok {
			s, err = SourceAt(w.root, inside)
		} else {
			s, err = SourceAt(to, "")
		}
		return s, to, err
	}
	one.inPlace, one.fresh, top = true, !s.exists(), s.Path
	if t.Path != "" {
		root := strings.TrimSuffix(top, filepath.FromSlash(s.filter.Prefix))
		s, err = SourceAt(root, tree.Join(s.filter.Prefix, t.Path))
	}
	return s, top, errors.Join(err, w.view(ctx, func(c catalog) error { return checkAlone(c, t.Version.Dataset) }))
}

// checkAlone refuses a dataset that lies in another, as two clones can make them:
// the outer one could hold a link that leads the inner one anywhere.
func checkAlone(c catalog, dataset string) error {
	if !strings.Contains(dataset, "/") {
		return nil
	}
	parts := strings.Split(dataset, "/")
	for other := range c.Scan(keyDataset) {
		if n := strings.Count(string(other), "/") + 1; n < len(parts) && strings.EqualFold(string(other), path.Join(parts[:n]...)) {
			return fmt.Errorf("%w: %s is inside the dataset %s, so it can be restored only with --to", ErrNested, dataset, other)
		}
	}
	return nil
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
		at, rest = filepath.Dir(at), tree.Join(filepath.Base(at), rest)
	}
}

// spareWorkspace refuses a destination that is a workspace, or in its store.
func spareWorkspace(dest string) error {
	if _, err := os.Stat(filepath.Join(dest, workspaceDir, "store")); err == nil {
		return &BlockedError{Path: dest, Reason: "is a workspace, and a restore would replace all of it; name a folder of its own"}
	}
	if root, ok := findUp(dest, workspaceDir, "store"); ok {
		if _, ok := within(filepath.Join(root, workspaceDir), dest); ok {
			return &BlockedError{Path: dest, Reason: "is in lineal's own folder"}
		}
	}
	return nil
}

// noteRestored records where the files of a dataset now come from.
func (w *Workspace) noteRestored(ctx context.Context, done *Restored) error {
	t, v := done.Target, done.Target.Version
	if t.Path != "" && !done.fresh {
		return nil // an edit like any other
	}
	co, err := query(ctx, w.Repository, func(c catalog) (checkout, error) {
		b := w.base(c, v.Dataset)
		if t.Branch != "" {
			return b.on(c.ref(v.Dataset, t.Branch), v.ID), nil
		}
		if !t.pinned || b.ref.Version == v.ID {
			return b.on(b.ref, v.ID), nil
		}
		for _, ref := range c.refs(v.Dataset) {
			if !ref.Tag && ref.Version == v.ID {
				return b.on(ref, v.ID), nil
			}
		}
		if b.tip != nil && b.Head != b.tip.ID {
			// Nobody chose to go back, and nobody here has seen the branch's files.
			b.Version, b.Head, b.Moves, b.Partial = v.ID, v.ID, nil, false
			return b.checkout, nil
		}
		return b.on(b.ref, v.ID), nil
	})
	if err != nil {
		return err
	}
	if co.Partial = t.Path != ""; !co.Partial {
		w.Pin(v)
	}
	return w.save(co)
}

// Extract writes a stored file or folder at a slash-separated path under the
// folder base, following no link under base. It overwrites nothing.
func (r *Repository) Extract(ctx context.Context, n Node, name, base, path string) error {
	if path != "" && !filepath.IsLocal(filepath.FromSlash(path)) {
		return fmt.Errorf("%q would lie outside %s", path, base)
	}
	if err := r.ready(ctx); err != nil {
		return err
	}
	plan, err := restore.NewPlan(ctx, restore.Options{Reader: r.reader, Target: n, Name: name, Base: base, Path: path, Scratch: r.cache})
	if err != nil {
		return err
	}
	defer plan.Close()
	if len(plan.Displaced) > 0 {
		return &BlockedError{Path: filepath.Join(base, path), Reason: "has other files in it"}
	}
	return r.apply(ctx, plan)
}
