package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"

	"lineal/snapshot/internal/content"
	"lineal/snapshot/internal/restore"
	"lineal/snapshot/internal/tree"
)

// checkSaved fails unless a version can give back all that a plan destroys, but for
// what was erased.
func (r *Repository) checkSaved(ctx context.Context, dataset string, plan *restore.Plan) error {
	if len(plan.Displaced) == 0 {
		return nil
	}
	s := search{load: r.reader.Trees(ctx), wanted: maps.Clone(plan.Displaced), seen: map[ID]bool{}, erased: r.current().erased}
	maps.DeleteFunc(s.wanted, func(id ID, _ struct{}) bool { _, ok := s.erased.left(Node{Type: File, ID: id}); return !ok })
	if len(s.wanted) == 0 {
		return nil
	}
	// The dataset's own versions come first, and are nearly always enough.
	for _, prefix := range []string{keyVersion + dataset + sep, keyKind + KindVersion + sep} {
		for record, err := range r.newestFirst(ctx, prefix) {
			if err != nil {
				return err
			}
			if v, ok := record.Version(); ok && record.extent != content.Outline {
				if err := s.visit(v.Root, 0); err != nil {
					return fmt.Errorf("look for the present files in %s: %w", v, err)
				}
			}
			if len(s.wanted) == 0 {
				return r.checkReadable(ctx, s.files, plan)
			}
		}
	}
	paths, count, err := plan.Paths(s.wanted, maxListed)
	if err != nil {
		return err
	}
	return &UnsavedError{Dataset: dataset, Paths: paths, Count: count}
}

// A search looks for files and links in trees, reading each page once.
type search struct {
	load   tree.Loader
	wanted map[ID]struct{}
	seen   map[ID]bool
	erased erasures
	// files are the wanted ones found so far.
	files []ID
}

func (s *search) visit(n Node, depth int) error {
	if n.Type != Folder {
		// A version gives back all that is not erased of a file, or of a redacted copy of it.
		ids := []ID{n.ID}
		if s.erased.files.Has(n.ID) {
			ids = s.erased.chain(n.ID)
		}
		for _, id := range ids {
			if _, ok := s.wanted[id]; ok && n.Type != Link {
				s.files = append(s.files, ids[len(ids)-1])
			}
			delete(s.wanted, id)
		}
		return nil
	}
	if s.seen[n.ID] || len(s.wanted) == 0 {
		return nil
	}
	if s.seen[n.ID] = true; depth > 8*tree.MaxDepth {
		return tree.ErrMalformed
	}
	page, err := s.load(n.ID)
	for i := 0; i < len(page.Entries) && err == nil; i++ {
		err = s.visit(page.Entries[i].Node, depth+1)
	}
	return err
}

// checkReadable reads the stored copies that are in a workspace's own store, and
// probes the others: the file on disk may be the last good one.
func (r *Repository) checkReadable(ctx context.Context, ids []ID, plan *restore.Plan) error {
	own, probe := content.NewReader(r.content), content.Probe{Reader: r.reader}
	add, done := r.opts.Progress("checking", 0)
	defer done()
	err := r.reader.ReadFiles(ctx, func(yield func(content.File, error) bool) {
		for _, id := range ids {
			here, err := own.Lists(ctx, id)
			if err == nil && (!here || r.workspace == nil) {
				if probe.Finds(ctx, id) {
					continue
				}
			}
			if !yield(discarded(id, id.String()), err) {
				return
			}
		}
	}, add)
	if failed, ok := errors.AsType[*content.FileError](err); ok {
		id, _ := ParseID(failed.Name)
		paths, _, _ := plan.Paths(map[ID]struct{}{id: {}}, 1)
		return fmt.Errorf("%s may be the last good copy of its bytes, so it was not replaced: %w", sample(paths, 1), failed.Err)
	}
	return err
}

// discarded is a file that is read only to be checked.
func discarded(id ID, name string) content.File {
	return content.File{ID: id, Size: -1, Name: name, Open: func() (io.WriteCloser, error) { return content.NopCloser{Writer: io.Discard}, nil }}
}
