package snapshot

import (
	"context"
	"fmt"
	"path/filepath"

	"lineal/snapshot/internal/restore"
	"lineal/snapshot/internal/tree"
)

// RestoreOptions say where files go, and what may be lost on the way.
type RestoreOptions struct {
	// To is the path that will match the target. It defaults to the target's own
	// in the workspace. A file goes into it if it is a folder. Several targets, or
	// those of lineal.lock, go under it by their paths in a workspace.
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
	// Gaps are the files that were left out, or redacted, because of an erasure.
	Gaps []Gap

	plan *restore.Plan
	at   place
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
	places, err := r.places(ctx, targets, opts.To)
	if err != nil {
		return nil, err
	}
	for i, t := range targets {
		one, err := r.planRestore(ctx, t, places[i])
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
		if err = r.apply(ctx, all[i].plan); err == nil && all[i].at.own {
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

func (r *Repository) planRestore(ctx context.Context, t *Target, at place) (*Restored, error) {
	if err := t.Version.available(); err != nil {
		return nil, err
	}
	opts := restore.Options{Reader: r.reader, Target: t.Node, Name: t.String(), Scan: at.options(), Scratch: r.cache, Durable: true}
	gaps, err := r.leaveErased(ctx, &opts)
	if err == nil && at.own && t.Path != "" {
		err = r.keepWithheld(ctx, t)
	}
	if err != nil {
		return nil, err
	}
	base, rest, err := splitExisting(at.top, t.Node.Type == Folder || at.below != "")
	if err != nil {
		return nil, err
	}
	if opts.Base, opts.Path = base, rest; at.below != "" {
		opts.Path = tree.Join(rest, at.below)
	}
	if err := r.spareStores(filepath.Join(opts.Base, opts.Path)); err != nil {
		return nil, err
	}
	plan, err := restore.NewPlan(ctx, opts)
	if err != nil {
		return nil, err
	}
	return &Restored{Target: t, Path: at.Path, Written: plan.Written, Removed: plan.Removed, Bytes: plan.Bytes, Gaps: gaps, plan: plan, at: at}, nil
}

// leaveErased makes a restore write what erasures have left. It fails if that is nothing.
func (r *Repository) leaveErased(ctx context.Context, opts *restore.Options) ([]Gap, error) {
	if _, err := r.Readable(ctx, opts.Target, opts.Name); err != nil {
		return nil, err
	}
	gaps, err := r.Gaps(ctx, opts.Target)
	if erased := r.current().erased; erased.files != nil {
		opts.Left = erased.restorable(gaps)
	}
	return gaps, err
}

// noteRestored records where the files of a dataset now come from.
func (w *Workspace) noteRestored(ctx context.Context, done *Restored) error {
	t, v := done.Target, done.Target.Version
	if t.Path != "" && !done.at.fresh {
		return nil // an edit like any other
	}
	co, err := query(ctx, w.Repository, func(c catalog) (checkout, error) {
		b := w.base(c, v.Dataset)
		if t.Branch != "" {
			return b.on(c.ref(v.Dataset, t.Branch), v.ID), nil
		}
		if t.pinned {
			return b.unchosen(c, v), nil
		}
		return b.on(b.ref, v.ID), nil
	})
	if err != nil {
		return err
	}
	if v.Outside {
		co.Source = done.at.top
	}
	if co.Partial = t.Path != ""; !co.Partial {
		w.Pin(v)
	}
	return w.save(ctx, co)
}

// Extract writes a stored file or folder at a slash-separated path under the
// folder base, following no link under base. It overwrites nothing, and leaves out
// what [Repository.Gaps] and [Repository.LeftOut] list.
func (r *Repository) Extract(ctx context.Context, n Node, name, base, path string) error {
	if path != "" && !filepath.IsLocal(filepath.FromSlash(path)) {
		return fmt.Errorf("%q would lie outside %s", path, base)
	}
	opts := restore.Options{Reader: r.reader, Target: n, Name: name, Base: base, Path: path, Scratch: r.cache}
	if _, err := r.leaveErased(ctx, &opts); err != nil {
		return err
	}
	absent, err := r.LeftOut(ctx, n)
	if err != nil || n.Type != Folder && absent != nil {
		return err
	}
	opts.Left = passingOver(absent, opts.Left)
	plan, err := restore.NewPlan(ctx, opts)
	if err != nil {
		return err
	}
	defer plan.Close()
	if len(plan.Displaced) > 0 {
		return &restore.BlockedError{Path: filepath.Join(base, path), Reason: "has other files in it"}
	}
	return r.apply(ctx, plan)
}
