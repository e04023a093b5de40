package snapshot

import (
	"context"
	"fmt"
	"iter"

	"lineal/snapshot/internal/tree"
)

// A Gap is a file of a snapshot that was erased, or that lost rows to an erasure.
type Gap struct {
	Path    string `json:"path"`
	Erasure ID     `json:"erasure"`
	// Redacted is set if the file is still there, less some rows.
	Redacted bool `json:"redacted"`
}

// In tells of the gap, given the name of its snapshot.
func (g Gap) In(name string) string { return g.err(name).Error() }

func (g Gap) err(name string) error {
	if g.Path != "" {
		name += ":" + g.Path
	}
	if g.Redacted {
		return fmt.Errorf("%s is redacted: a row %w on purpose, by erasure %s", name, ErrErased, g.Erasure.Short())
	}
	return fmt.Errorf("%s %w on purpose, by erasure %s", name, ErrErased, g.Erasure.Short())
}

func (e erasures) gapAt(file Item) Gap {
	_, redacted := e.left(file.Node)
	return Gap{file.Path, e.files.By(file.ID), redacted}
}

// Gaps returns what erasures have taken from a file or folder. It reads nothing in a
// repository that has none.
func (r *Repository) Gaps(ctx context.Context, root Node) (gaps []Gap, err error) {
	if err := r.ready(ctx); err != nil {
		return nil, err
	}
	e := r.current().erased
	if e.files == nil || root.ID.IsZero() {
		return nil, nil
	}
	files, err := r.finder(ctx, e.files.Has).find(root, 0)
	for _, file := range files {
		gaps = append(gaps, e.gapAt(file))
	}
	return gaps, err
}

// explain reports whether the changes are only those that erasures make in a restore.
func (e erasures) explain(changes iter.Seq2[tree.Change, error]) bool {
	for c, err := range changes {
		if err != nil || c.Old == nil {
			return false
		}
		left, ok := e.left(*c.Old)
		if ok != (c.New != nil) || ok && left != *c.New && (left.Type != Folder || c.New.Type != Folder) {
			return false
		}
	}
	return true
}
