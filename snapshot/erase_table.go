package snapshot

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"lineal/snapshot/internal/lake"
	"lineal/snapshot/internal/tree"
)

// No erasure updates the metadata of a Delta or Iceberg table, which gives each file's size
// and deletes rows by their number. So a restore withholds what a reader would take on trust.

// A tableFinder finds the tables among stored folders, and looks into each folder once.
type tableFinder struct {
	load  tree.Loader
	known map[ID]bool
}

func (r *Repository) tableFinder(ctx context.Context) tableFinder {
	return tableFinder{r.trees(ctx), map[ID]bool{}}
}

// above reports whether a path under root lies in a table.
func (f tableFinder) above(root Node, path string) (found bool, err error) {
	for dir := path; dir != "" && !found && err == nil; {
		dir, _ = tree.Split(dir)
		var n Node
		if n, err = f.load.Lookup(root, dir); err == nil {
			found, err = f.isTable(n)
		}
	}
	return found, err
}

func (f tableFinder) isTable(n Node) (bool, error) {
	if is, ok := f.known[n.ID]; ok {
		return is, nil
	}
	for _, name := range lake.Folders() {
		inner, err := f.load.Lookup(n, name)
		if errors.Is(err, tree.ErrNoPath) || err == nil && inner.Type != Folder {
			continue
		} else if err != nil {
			return false, err
		}
		for item, err := range f.load.List(inner) {
			if f.known[n.ID] = lake.Marks(name + "/" + item.Path); f.known[n.ID] || err != nil {
				return f.known[n.ID], err
			}
		}
	}
	f.known[n.ID] = false
	return false, nil
}

// withheld returns what a gap takes with it: a redacted file of a table, or the rest of a
// Delta log, which without its last commit is that of an older version.
func (f tableFinder) withheld(root Node, gap Gap) (string, error) {
	if gap.Redacted {
		if found, err := f.above(root, gap.Path); !found {
			return "", err
		}
		return gap.Path, nil
	}
	if folder, ok := lake.MarkedFolder(gap.Path); ok && lake.IsLog(folder) {
		return folder, nil
	}
	return "", nil
}

// restorable returns what a restore writes for each item of a snapshot with those gaps.
func (e erasures) restorable(gaps []Gap) func(Item) (Node, bool) {
	withheld := map[string]bool{}
	for _, gap := range gaps {
		if gap.Withheld != "" {
			withheld[gap.Withheld] = true
		}
	}
	return func(item Item) (Node, bool) {
		for at := item.Path; at != "" && len(withheld) > 0; at, _ = tree.Split(at) {
			if withheld[at] {
				return item.Node, false
			}
		}
		return e.left(item.Node)
	}
}

// keepWithheld refuses to put a withheld file back into its table by naming a part of that.
func (r *Repository) keepWithheld(ctx context.Context, t *Target) error {
	gaps, err := r.Gaps(ctx, t.Version.Root)
	i := slices.IndexFunc(gaps, func(g Gap) bool {
		return g.Withheld != "" && (g.Withheld == t.Path || tree.Under(g.Withheld, t.Path) || tree.Under(t.Path, g.Withheld))
	})
	if i >= 0 {
		return fmt.Errorf("%w; restore all of %s, or this part with --to", gaps[i].err(t.Version.String()), t.Version)
	}
	return err
}
