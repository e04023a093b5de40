package snapshot

import (
	"context"
	"fmt"
	"strings"
)

// Locate returns the dataset that a path on disk is in or would become, and the
// rest of the path.
func (w *Workspace) Locate(ctx context.Context, path string) (dataset, inner string, err error) {
	name, err := w.Name(path)
	if err == nil {
		dataset, err = w.DatasetAt(ctx, name)
	}
	if known, _ := query(ctx, w.Repository, func(c catalog) (bool, error) { return c.isDataset(dataset), nil }); !known {
		for _, co := range w.outside() {
			if rest, ok := within(co.Source, w.abs(path)); ok {
				dataset, name, err = co.Dataset, co.Dataset, nil
				if rest != "." {
					name += "/" + rest
				}
			}
		}
	}
	if err != nil {
		return "", "", err
	}
	return dataset, strings.TrimPrefix(name[len(dataset):], "/"), nil
}

// toCommit finds the dataset, and refuses what it can before any file is read.
func (w *Workspace) toCommit(ctx context.Context, path string, opts CommitOptions) (co checkout, err error) {
	if err := opts.check(); err != nil {
		return co, err
	}
	name, inner := opts.As, ""
	if name == "" {
		name, inner, err = w.Locate(ctx, path)
	} else {
		err = checkName(name)
	}
	if err != nil {
		return co, err
	}
	if inner != "" {
		return co, fmt.Errorf("%w: %s/%s is inside the dataset %s", ErrNested, name, inner, name)
	}
	return query(ctx, w.Repository, func(c catalog) (checkout, error) {
		b, err := w.base(c, name), c.checkNesting(name)
		switch {
		case err != nil:
		case b.Partial && !opts.Force:
			err = fmt.Errorf("%s %w, so a commit would drop its other files", name, ErrPartial)
		case b.ref.Diverged != nil && b.head == nil:
			err = &DivergedError{b.ref}
		case opts.Tag == b.Branch:
			err = fmt.Errorf("%s@%s is a branch; choose another name for the tag", name, opts.Tag)
		default:
			b.Source, err = w.sourceFor(c, b.checkout, path, opts.As != "")
		}
		return b.checkout, err
	})
}

// sourceFor returns the Source of a checkout once path is committed to it, under
// a name that was given or not. A dataset stays outside the workspace or in it.
func (w *Workspace) sourceFor(c catalog, co checkout, path string, named bool) (string, error) {
	own, _ := w.Name(path)
	outside, abs := c.isOutside(co.Dataset), w.abs(path)
	rest, _ := within(co.Source, abs)
	switch {
	case !outside && own == co.Dataset:
		return "", nil
	case !outside && c.isDataset(co.Dataset):
		return "", fmt.Errorf("the dataset %s %w, as a path in the workspace; choose another name", co.Dataset, ErrExists)
	case named:
		return abs, nil
	case co.Source != "" && (rest == "." || !(Source{Path: abs}).exists()):
		return co.Source, nil
	}
	return "", fmt.Errorf("the dataset %s %w, as a folder outside the workspace; to commit %s to it, pass --as %[1]s", co.Dataset, ErrExists, abs)
}
