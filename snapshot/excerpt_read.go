package snapshot

import (
	"context"

	"lineal/objstore"
)

// OpenExcerpt opens the repository in a store that has no location. Name stands for it in
// errors, and its indexes go in the empty folder cache, which the caller removes.
func OpenExcerpt(ctx context.Context, store objstore.Store, name, cache string, opts Options) (*Repository, error) {
	f, err := readFormat(ctx, store, name)
	if err != nil {
		return nil, err
	}
	return newRepository(store, name, f, cache, opts.withDefaults()), nil
}

// IsExcerpt reports whether [Repository.WriteExcerpt] made the store, which then lacks some files on purpose.
func (r *Repository) IsExcerpt() bool { return r.format.Excerpt }

// LeftOut returns the files at or under root of which an excerpt has only the name, size and id.
// [Repository.Extract] passes over them. Any other repository has none.
func (r *Repository) LeftOut(ctx context.Context, root Node) (files []Item, err error) {
	if !r.format.Excerpt {
		return nil, nil
	}
	gaps, err := r.Gaps(ctx, root)
	if err != nil {
		return nil, err
	}
	restorable := r.current().erased.restorable(gaps)
	for item, err := range r.Walk(ctx, root) {
		if err != nil {
			return nil, err
		}
		var ok bool
		if item.Node, ok = restorable(item); !ok || !item.Type.IsFile() {
			continue
		}
		if here, err := r.reader.Lists(ctx, item.ID); err != nil {
			return nil, err
		} else if !here {
			files = append(files, item)
		}
	}
	return files, nil
}

// passingOver narrows what a restore writes, which is all if left is nil, by some files.
func passingOver(files []Item, left func(Item) (Node, bool)) func(Item) (Node, bool) {
	if len(files) == 0 {
		return left
	}
	paths := make(map[string]bool, len(files))
	for _, file := range files {
		paths[file.Path] = true
	}
	return func(item Item) (Node, bool) {
		if paths[item.Path] || left == nil {
			return item.Node, !paths[item.Path]
		}
		return left(item)
	}
}
