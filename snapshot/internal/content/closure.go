package content

import (
	"context"
	"errors"

	"lineal/snapshot/internal/blob"
	"lineal/snapshot/internal/pack"
	"lineal/snapshot/internal/tree"
)

// An Extent says how much of a root is wanted.
type Extent uint8

const (
	// Outline is a tree's pages, and nothing of a file.
	Outline Extent = iota + 1
	// Sparse is the outline, and those files that Walker.Here has.
	Sparse
	// Full is everything.
	Full
)

// A Root is a file or tree that something keeps alive.
type Root struct {
	ID     blob.ID
	Tree   bool
	Extent Extent
	// Metadata puts the bytes of its files in metadata packs.
	Metadata bool
	// Name stands for the root in errors.
	Name string
}

// A Place is a file or folder under a root.
type Place struct {
	Root *Root
	Path string
	ID   blob.ID
}

func (p Place) String() string {
	if p.Path == "" {
		return p.Root.Name
	}
	return p.Root.Name + ":" + p.Path
}

// A Walker visits every blob under some roots, reading each sound page once.
type Walker struct {
	Reader *Reader
	// Visit is given a blob, maybe more than once, and the class of pack that it
	// belongs in.
	Visit func(blob.Key, pack.Class, Place) error
	// Here says which files of a Sparse root are wanted.
	Here func(Place) (bool, error)
	// Done, if set, may report that a file needs no visit.
	Done func(blob.ID) (bool, error)
	// Erased says which files no root keeps. It defaults to those of the reader's first store.
	Erased func(blob.ID) bool
	// Failed, if set, is told of each place that is damaged or missing, under
	// every root that has it, and the walk goes on.
	Failed func(Place, error)

	seen     map[blob.Key]Extent
	failures int
}

// Walk visits the blobs of the roots.
func (w *Walker) Walk(ctx context.Context, roots []Root) error {
	if w.seen == nil {
		w.seen = map[blob.Key]Extent{}
	}
	if w.Erased == nil {
		w.Erased = func(id blob.ID) bool { return w.Reader.first.erased.Load().Has(id) }
	}
	for i := range roots {
		at, walk := Place{Root: &roots[i], ID: roots[i].ID}, w.file
		if at.Root.Tree {
			walk = func(ctx context.Context, at Place) error { return w.page(ctx, at, 0) }
		}
		if err := w.judge(at, walk(ctx, at)); err != nil {
			return err
		}
	}
	return nil
}

// IsLoss reports whether err tells of the content itself, and not of a passing
// failure to reach it.
func IsLoss(err error) bool {
	return errors.Is(err, ErrDamaged) || errors.Is(err, ErrMissing) || errors.Is(err, ErrErased) || errors.Is(err, tree.ErrMalformed)
}

// judge names the place in an error that is about its content.
func (w *Walker) judge(at Place, err error) error {
	var named *FileError
	switch {
	case !IsLoss(err) || errors.As(err, &named):
		return err
	case w.Failed == nil:
		return &FileError{at.String(), err}
	}
	w.failures++
	w.Failed(at, err)
	return nil
}

// maxPageDepth counts folders and the levels of each.
const maxPageDepth = 8 * tree.MaxDepth

func (w *Walker) page(ctx context.Context, at Place, depth int) error {
	key, failures := blob.Key{ID: at.ID, Kind: blob.TreePage}, w.failures
	if w.seen[key] >= at.Root.Extent {
		return nil
	}
	if depth > maxPageDepth {
		return tree.ErrMalformed
	}
	page, err := w.Reader.Trees(ctx)(at.ID)
	if err != nil {
		return err
	}
	for _, e := range page.Entries {
		child := Place{at.Root, at.Path, e.ID}
		if e.Type != tree.Folder && (e.Type == tree.Link || at.Root.Extent == Outline) {
			continue
		}
		if page.Level == 0 {
			child.Path = tree.Join(at.Path, e.Name)
		}
		if e.Type == tree.Folder {
			err = w.page(ctx, child, depth+1)
		} else {
			err = w.file(ctx, child)
		}
		if err := w.judge(child, err); err != nil {
			return err
		}
	}
	if err = w.Visit(key, pack.Metadata, at); err == nil && failures == w.failures {
		w.seen[key] = at.Root.Extent
	}
	return err
}

func (w *Walker) file(ctx context.Context, at Place) error {
	if w.Erased(at.ID) {
		return nil
	}
	err := w.layouts(ctx, at)
	if IsLoss(err) && w.Erased(at.ID) {
		return nil // it was erased meanwhile
	}
	return w.Reader.orErased(ctx, at.ID, err)
}

func (w *Walker) layouts(ctx context.Context, at Place) error {
	long := blob.Key{ID: at.ID, Kind: blob.Head}
	if at.Root.Extent == Outline || w.seen[long] == Full {
		return nil
	}
	if w.Done != nil {
		if done, err := w.Done(at.ID); done || err != nil {
			return err
		}
	}
	if at.Root.Extent == Sparse {
		if here, err := w.Here(at); !here || err != nil {
			return err
		}
	}
	layouts, err := w.Reader.layouts(ctx, at.ID)
	if err != nil {
		return err
	}
	for _, l := range layouts {
		if err := w.layout(ctx, l.Key, at); err != nil {
			return err
		}
	}
	if layouts[0].Key.Kind == blob.Head {
		w.seen[long] = Full
	}
	return nil
}

func (w *Walker) layout(ctx context.Context, key blob.Key, at Place) error {
	visit := func(key blob.Key) error {
		if key.Kind == blob.Data && !at.Root.Metadata {
			return w.Visit(key, pack.Data, at)
		}
		return w.Visit(key, pack.Metadata, at)
	}
	if key.Kind == blob.Head {
		for p, err := range w.Reader.pieces(ctx, key) {
			if err == nil {
				err = visit(p.key)
			}
			if err != nil {
				return err
			}
		}
	}
	return visit(key)
}
