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
	// Withheld is a path that a restore leaves out because of the gap, since a reader of its
	// Delta or Iceberg table would get wrong rows from it.
	Withheld string `json:"withheld,omitempty"`
}

// In tells of the gap, given the name of its snapshot.
func (g Gap) In(name string) string { return g.err(name).Error() }

func (g Gap) err(name string) error {
	if g.Path != "" {
		name += ":" + g.Path
	}
	by := g.Erasure.Short()
	if g.Withheld != "" {
		by += "; its table's own reader would now get wrong rows, so a restore leaves out " + g.Withheld
	}
	if g.Redacted {
		return fmt.Errorf("%s is redacted: a row %w on purpose, by erasure %s", name, ErrErased, by)
	}
	return fmt.Errorf("%s %w on purpose, by erasure %s", name, ErrErased, by)
}

func (e erasures) gapAt(file Item) Gap {
	_, redacted := e.left(file.Node)
	return Gap{Path: file.Path, Erasure: e.files.By(file.ID), Redacted: redacted}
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
	for i, tables := 0, r.tableFinder(ctx); i < len(files) && err == nil; i++ {
		gaps = append(gaps, e.gapAt(files[i]))
		gaps[i].Withheld, err = tables.withheld(root, gaps[i])
	}
	return gaps, err
}

// explain reports whether the changes are only those that erasures make in a restore.
func (e erasures) explain(gaps []Gap, changes iter.Seq2[tree.Change, error]) bool {
	restorable := e.restorable(gaps)
	for c, err := range changes {
		if err != nil || c.Old == nil {
			return false
		}
		left, ok := restorable(Item{Path: c.Path, Node: *c.Old})
		if ok != (c.New != nil) || ok && left != *c.New && (left.Type != Folder || c.New.Type != Folder) {
			return false
		}
	}
	return true
}
