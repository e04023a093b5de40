package snapshot

import (
	"context"
	"fmt"
	"io"
	"iter"

	"lineal/snapshot/internal/content"
	"lineal/snapshot/internal/tree"
)

// ReadFile returns a whole file, and refuses one of more than limit bytes.
func (r *Repository) ReadFile(ctx context.Context, id ID, limit int64) ([]byte, error) {
	if err := r.ready(ctx); err != nil {
		return nil, err
	}
	return r.reader.ReadSmall(ctx, id, limit)
}

// WriteFile writes the file with the given id to w, checking each chunk first.
// Name stands for it in errors.
func (r *Repository) WriteFile(ctx context.Context, w io.Writer, id ID, name string) error {
	if err := r.ready(ctx); err != nil {
		return err
	}
	return r.reader.ReadFile(ctx, id, name, w, func(int64) {})
}

// ReaderAt returns a way to read parts of a stored file until ctx ends. It fetches
// and checks only the chunks that it needs. Name stands for the file in errors.
func (r *Repository) ReaderAt(ctx context.Context, file Node, name string) (io.ReaderAt, error) {
	if err := r.ready(ctx); err != nil {
		return nil, err
	}
	if err := r.content.Refuse(file.ID); err != nil {
		return nil, &content.FileError{Name: name, Err: err}
	}
	return r.reader.Ranges(ctx, content.File{ID: file.ID, Size: file.Size, Name: name}), nil
}

// Cat writes a target that is one file to w.
func (r *Repository) Cat(ctx context.Context, w io.Writer, t *Target) error {
	switch t.Node.Type {
	case Folder:
		return fmt.Errorf("%s is a folder; name a file in it, as in %s:PATH", t, t.Version)
	case Link:
		return fmt.Errorf("%s is a link to %s, which is not followed", t, t.Node.Target)
	}
	if err := t.Version.available(); err != nil {
		return err
	}
	n, err := r.Readable(ctx, t.Node, t.String())
	if err != nil {
		return err
	}
	if n != t.Node {
		r.opts.Warn(r.current().erased.gapAt(Item{Node: t.Node}).In(t.String()))
	}
	return r.WriteFile(ctx, w, n.ID, t.String())
}

// Available fails with ErrExpired if the target's files were given up.
func (t *Target) Available() error { return t.Version.available() }

func (v *Version) available() error {
	if v.Expired {
		return fmt.Errorf("%s %w: its files were given up on purpose", v, ErrExpired)
	}
	return nil
}

// trees returns a way to read tree pages, even as the repository's first use.
func (r *Repository) trees(ctx context.Context) tree.Loader {
	if err := r.ready(ctx); err != nil {
		return func(ID) (tree.Page, error) { return tree.Page{}, err }
	}
	return r.reader.Trees(ctx)
}

// List yields the entries of a folder by name, from a name on, which may be empty.
// It reads none of the entries before that.
func (r *Repository) List(ctx context.Context, folder Node, from string) iter.Seq2[Item, error] {
	return r.trees(ctx).ListFrom(folder, from)
}

// Walk yields root as the path "", then all under it, depth first by name.
func (r *Repository) Walk(ctx context.Context, root Node) iter.Seq2[Item, error] {
	return r.trees(ctx).Walk(root)
}

// Page returns the entries of one page of a tree, for an index that wants to
// read each page once. A folder's id is that of its top page. An item with no
// Path stands for another page of the same folder.
func (r *Repository) Page(ctx context.Context, id ID) ([]Item, error) {
	page, err := r.trees(ctx)(id)
	items := make([]tree.Item, len(page.Entries))
	for i, e := range page.Entries {
		if items[i].Node = e.Node; page.Level == 0 {
			items[i].Path = e.Name
		}
	}
	return items, err
}
