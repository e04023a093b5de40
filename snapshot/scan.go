package snapshot

import (
	"context"
	"fmt"
	"path/filepath"

	"lineal/snapshot/internal/blob"
	"lineal/snapshot/internal/content"
	"lineal/snapshot/internal/scan"
	"lineal/snapshot/internal/tree"
)

// scan reads a source, and warns of what it must skip if it stores it.
func (r *Repository) scan(ctx context.Context, task string, s Source, opts scan.Options, seen func(*scan.Item) error) (Node, error) {
	if err := s.check(); err != nil {
		return Node{}, err
	}
	var done func()
	opts.Progress, done = r.opts.Progress(task, 0)
	defer done()
	return scan.Tree(ctx, s.Path, opts, func(item *scan.Item) error {
		if item.Skip == scan.Special && item.Path != "" && opts.Writer != nil {
			r.opts.Warn(fmt.Sprintf("skipped %s: it is a FIFO, socket or device", filepath.Join(s.Path, item.Path)))
		}
		if s.seen != nil && item.Skip == scan.Included && item.Type != Folder {
			s.seen(item.Item)
		}
		if seen == nil {
			return nil
		}
		return seen(item)
	})
}

// Hash returns what a snapshot of the source would be, and stores nothing.
func (r *Repository) Hash(ctx context.Context, s Source) (Node, error) {
	return r.scan(ctx, "reading", s, s.options(), nil)
}

// heldPages is how many pages look keeps without asking whether the store has them.
const heldPages = 4096

// look is Hash that also returns a way to read the tree. Of a large one, only the
// pages that the store lacks are held in memory.
func (r *Repository) look(ctx context.Context, s Source) (Node, tree.Loader, error) {
	if err := r.ready(ctx); err != nil {
		return Node{}, nil, err
	}
	held, pages, opts := r.content.NewWriter(ctx), map[ID][]byte{}, s.options()
	defer held.Close()
	opts.Page = func(key blob.Key, data []byte) error {
		if len(pages) < heldPages {
			pages[key.ID] = data
		} else if ok, _ := held.Has(key); !ok {
			pages[key.ID] = data
		}
		return nil
	}
	root, err := r.scan(ctx, "reading", s, opts, nil)
	stored := r.reader.Trees(ctx)
	return root, func(id ID) (tree.Page, error) {
		if data, ok := pages[id]; ok {
			return tree.DecodePage(data)
		}
		return stored(id)
	}, err
}

// seemsHere reports whether the store itself has the first file of a snapshot.
func (r *Repository) seemsHere(ctx context.Context, root Node) bool {
	own := content.NewReader(r.content)
	for item, err := range own.Trees(ctx).Walk(root) {
		if err != nil {
			return false
		}
		if item.Type.IsFile() && item.Size > 0 {
			ok, _ := own.Has(ctx, item.ID)
			return ok
		}
	}
	return true
}
