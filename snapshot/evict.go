package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"lineal/objstore/journal"
	"lineal/snapshot/internal/blob"
	"lineal/snapshot/internal/content"
	"lineal/snapshot/internal/pack"
)

// planEviction chooses the records that the remote keeps alive, and reads there
// every file of theirs that is here.
func (g *GC) planEviction(ctx context.Context) error {
	r, far := g.repo, g.opts.Evict
	if r.workspace == nil || far.format.Store == r.format.Store {
		return errors.New("only a workspace can leave its files to a remote, and only to another store than its own")
	}
	if err := far.Refresh(ctx); err != nil {
		return err
	}
	// Cached tables and chunk lists would hide the loss of the remote's own.
	far, release := far.uncached()
	defer release()
	var candidates []*Record
	for record, err := range r.arrived(ctx, 0) {
		if err != nil {
			return err
		}
		if record.extent != content.Outline && slices.ContainsFunc(record.Keeps, func(k Keep) bool { return !k.Metadata }) {
			candidates = append(candidates, record)
		}
	}
	candidates, err := query(ctx, far, func(c catalog) ([]*Record, error) {
		return slices.DeleteFunc(slices.Clone(candidates), func(r *Record) bool { return c.mayLack(r.ID) || c.expired(r.ID) }), nil
	})
	if err == nil {
		candidates, err = r.spareStandIns(ctx, candidates)
	}
	if err != nil {
		return err
	}
	add, done := r.opts.Progress("checking "+far.name, 0)
	defer done()
	err = far.reader.ReadFiles(ctx, func(yield func(content.File, error) bool) {
		if err := g.findLocal(ctx, candidates, yield); err != nil && !errors.Is(err, errStopped) {
			yield(content.File{}, err)
		}
	}, add)
	if err != nil {
		return fmt.Errorf("nothing was evicted, since %s did not give every file back: %w", far.name, err)
	}
	return nil
}

// mayLack reports whether the store makes no promise to keep a record's files
// until it expires.
func (c catalog) mayLack(id ID) bool { return c.extent(id) == content.Sparse || !c.has(id) }

var errStopped = errors.New("stopped")

// findLocal yields each file of the records that is in this store.
func (g *GC) findLocal(ctx context.Context, records []*Record, yield func(content.File, error) bool) error {
	own, seen := content.NewReader(g.repo.content), map[ID]bool{}
	walker := content.Walker{Reader: own, Visit: func(blob.Key, pack.Class, content.Place) error { return nil }}
	walker.Here = func(at content.Place) (bool, error) {
		if seen[at.ID] {
			return false, nil
		}
		here, err := own.Lists(ctx, at.ID)
		if here {
			if seen[at.ID] = true; !yield(discarded(at.ID, at.String()), nil) {
				err = errStopped
			}
		}
		return false, err
	}
	for _, record := range records {
		roots := slices.DeleteFunc(record.roots(content.Sparse), func(root content.Root) bool { return root.Metadata })
		if err := walker.Walk(ctx, roots); err != nil {
			return err
		}
	}
	if len(seen) > 0 {
		g.evicted = records
	}
	return nil
}

// noteEviction says in the journal which records the store need no longer hold,
// before any of their files goes.
func (g *GC) noteEviction(ctx context.Context) error {
	if len(g.evicted) == 0 {
		return nil
	}
	far := g.opts.Evict
	if err := g.repo.workspace.adoptRemote(ctx, cmp.Or(far.location, far.name)); err != nil {
		return err
	}
	rest := slices.DeleteFunc(slices.Clone(g.evicted), func(r *Record) bool { return r.extent != content.Full })
	for len(rest) > 0 {
		next, e := batch(rest), journal.Entry{Op: opEvict}
		for _, r := range next {
			e.Records = append(e.Records, r.raw)
		}
		if err := g.repo.append(ctx, func(*state) (*journal.Entry, error) { return &e, nil }); err != nil {
			return err
		}
		rest = rest[len(next):]
	}
	// The remote may be a workspace that is leaving the same files to this one. Each
	// writes its note and then looks for the other's, so at least one of them stops.
	if err := far.Refresh(ctx); err != nil {
		return err
	}
	return far.view(ctx, func(c catalog) error {
		for _, r := range g.evicted {
			if c.mayLack(r.ID) {
				return fmt.Errorf("nothing was evicted, since %s no longer promises to keep %s", far.name, r)
			}
		}
		return nil
	})
}
