package snapshot

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"lineal/snapshot/internal/content"
	"lineal/snapshot/internal/tree"
)

// A Side says whose file a merge takes where both sides changed it.
type Side int

// The sides of a merge. With Neither, such a file is a ConflictError.
const (
	Neither Side = iota
	Ours
	Theirs
)

// Merge joins a ref into its dataset's branch, file by file, and makes the files
// match. Naming the branch itself ends its divergence. It returns the version
// that the branch then points at, and whether that is a new one.
func (w *Workspace) Merge(ctx context.Context, ref string, prefer Side, message string) (*Commit, error) {
	var dataset string
	var others []ID
	t, err := w.Resolve(ctx, ref)
	diverged, isDiverged := errors.AsType[*DivergedError](err)
	switch {
	case isDiverged:
		dataset, others = diverged.Ref.Dataset, diverged.Ref.Diverged
	case err != nil:
		return nil, err
	case t.Path != "":
		return nil, fmt.Errorf("%s is a path; a merge takes a whole version", t)
	default:
		dataset, others = t.Version.Dataset, []ID{t.Version.ID}
	}
	b, err := w.baseOf(ctx, dataset)
	if err != nil {
		return nil, err
	}
	if isDiverged && diverged.Ref.Name != b.Branch {
		return nil, diverged
	}
	onDisk, err := w.checkClean(ctx, dataset)
	if err != nil {
		return nil, err
	}
	result := &Commit{Version: b.head}
	if message == "" {
		message = "merge " + ref
	}
	for _, id := range slices.DeleteFunc(slices.Clone(others), ID.IsZero) {
		if err := w.join(ctx, result, id, prefer, message); err != nil {
			return nil, err
		}
	}
	return result, w.land(ctx, "merge", result.Version, onDisk, func(tx *Tx) error {
		replaced := slices.Clone(b.moves)
		for _, m := range b.ref.heads {
			if (slices.Contains(others, m.Target) || slices.Contains(others, b.ref.Version)) && !slices.Contains(replaced, m) {
				replaced = append(replaced, m)
			}
		}
		if b.ref.Version == result.Version.ID {
			return nil
		}
		return tx.moveByPerson(ctx, b.ref, result.Version.ID, replaced)
	})
}

// checkClean refuses a dataset with uncommitted changes, and reports whether its
// files are in the workspace, to be kept up to date.
func (w *Workspace) checkClean(ctx context.Context, dataset string) (onDisk bool, err error) {
	st, err := w.Status(ctx, dataset)
	if err != nil {
		return false, err
	}
	if st.State == Modified {
		return false, fmt.Errorf("%s %w", dataset, ErrUncommitted)
	}
	return (st.State == Clean || st.State == Other) && !st.Version.Outside, nil
}

// land brings the files to v, if they are on disk, and only then moves the
// branch. In the other order, a commit after a crash would undo v unseen.
func (w *Workspace) land(ctx context.Context, op string, v *Version, onDisk bool, move func(*Tx) error) error {
	before, err := w.baseOf(ctx, v.Dataset)
	if err == nil && onDisk {
		_, err = w.restore(ctx, []*Target{Whole(v)}, RestoreOptions{}, func(*Restored) error { return nil })
	}
	if err == nil {
		err = w.Update(ctx, op, nil, move)
	}
	if err != nil {
		return err
	}
	if onDisk {
		return w.settle(ctx, v, "")
	}
	w.Pin(v)
	return w.save(before.checkout)
}

// join makes result.Version descend from the version with the given id.
func (w *Workspace) join(ctx context.Context, result *Commit, id ID, prefer Side, message string) error {
	ours := result.Version
	theirs, err := w.Version(ctx, id)
	if err != nil || ours == nil {
		result.Version = theirs
		return err
	}
	bases, err := query(ctx, w.Repository, func(c catalog) ([]*Version, error) { return c.nearestCommon(ours.ID, theirs.ID), nil })
	switch {
	case err != nil || len(bases) == 1 && bases[0].ID == theirs.ID:
		return err
	case len(bases) == 1 && bases[0].ID == ours.ID:
		result.Version = theirs
		return nil
	}
	v := &Version{Dataset: ours.Dataset, Outside: ours.Outside}
	result.Version, result.Changed = v, true
	return w.Update(ctx, "merge", func(tx *Tx) (err error) {
		m := merger{load: w.reader.Trees(ctx), writer: tx.writer, prefer: prefer, conflict: ConflictError{Dataset: v.Dataset}}
		if v.Root, err = m.run(bases, ours, theirs); err != nil {
			return err
		}
		// The new pages must be readable before the files under them can be fetched.
		pages, err := tx.writer.Flush()
		if err == nil {
			err = tx.save(ctx, pages)
		}
		if err != nil {
			return err
		}
		root := content.Root{ID: v.Root.ID, Tree: v.Root.Type == Folder, Extent: content.Full, Name: v.Dataset}
		return tx.copy(ctx, "fetching", w.reader, []content.Root{root})
	}, func(tx *Tx) error { return tx.addVersion(ctx, v, message, ours, theirs) })
}

// ancestors returns the given versions and all that they descend from.
func (c catalog) ancestors(from ...ID) map[ID]*Version {
	all := map[ID]*Version{}
	for queue := slices.Clone(from); len(queue) > 0; queue = queue[1:] {
		if all[queue[0]] != nil {
			continue
		}
		if v := c.version(queue[0]); v != nil {
			all[v.ID], queue = v, append(queue, v.Parents...)
		}
	}
	return all
}

// nearestCommon returns the common ancestors that no other descends from.
func (c catalog) nearestCommon(a, b ID) []*Version {
	common, ofB := c.ancestors(a), c.ancestors(b)
	maps.DeleteFunc(common, func(id ID, _ *Version) bool { return ofB[id] == nil })
	for _, v := range slices.Collect(maps.Values(common)) {
		for _, parent := range v.Parents {
			delete(common, parent)
		}
	}
	return slices.Collect(maps.Values(common))
}

type merger struct {
	load     tree.Loader
	writer   *content.Writer
	prefer   Side
	conflict ConflictError
}

func (m *merger) run(bases []*Version, ours, theirs *Version) (Node, error) {
	if err := errors.Join(ours.available(), theirs.available()); err != nil {
		return Node{}, err
	}
	roots := make([]*Node, max(1, len(bases)))
	for i, v := range bases {
		roots[i] = &v.Root
	}
	root, err := m.merge("", roots, &ours.Root, &theirs.Root)
	if err != nil {
		return Node{}, err
	}
	if m.conflict.Count > 0 {
		return Node{}, &m.conflict
	}
	return *root, nil
}

func equal(a, b *Node) bool { return a == b || a != nil && b != nil && *a == *b }

// merge returns what belongs at a path, or nil. A side counts as unchanged only
// if it agrees with every base.
func (m *merger) merge(path string, bases []*Node, ours, theirs *Node) (*Node, error) {
	unchanged := func(side *Node) bool {
		return !slices.ContainsFunc(bases, func(b *Node) bool { return !equal(b, side) })
	}
	folderOrNone := func(n *Node) bool { return n == nil || n.Type == Folder }
	switch {
	case equal(ours, theirs) || unchanged(theirs):
		return ours, nil
	case unchanged(ours):
		return theirs, nil
	case folderOrNone(ours) && folderOrNone(theirs) && strings.Count(path, "/") < tree.MaxDepth:
		return m.folder(path, bases, ours, theirs)
	case m.prefer == Theirs:
		return theirs, nil
	case m.prefer == Neither:
		if m.conflict.Count++; m.conflict.Count <= maxConflicts {
			m.conflict.Paths = append(m.conflict.Paths, tree.Join(m.conflict.Dataset, path))
		}
	}
	return ours, nil
}

// maxConflicts bounds the paths that a ConflictError lists.
const maxConflicts = 1000

func (m *merger) folder(path string, bases []*Node, ours, theirs *Node) (*Node, error) {
	builder, entries := tree.NewBuilder(m.writer.PutMetadata), 0
	for pair, err := range m.pairs(ours, theirs) {
		if err != nil {
			return nil, err
		}
		inner := make([]*Node, len(bases))
		for i, b := range bases {
			if b == nil || equal(pair.Old, pair.New) {
				continue
			}
			if n, err := m.load.Lookup(*b, pair.Path); err == nil {
				inner[i] = &n
			} else if !errors.Is(err, tree.ErrNoPath) {
				return nil, err
			}
		}
		n, err := m.merge(tree.Join(path, pair.Path), inner, pair.Old, pair.New)
		if err == nil && n != nil {
			entries++
			err = builder.Add(pair.Path, *n)
		}
		if err != nil {
			return nil, err
		}
	}
	if entries == 0 && (ours == nil || theirs == nil) {
		return nil, nil
	}
	n, err := builder.Finish()
	return &n, err
}

// pairs yields each name in either folder, with what both have there.
func (m *merger) pairs(a, b *Node) iter.Seq2[tree.Change, error] {
	list := func(n *Node) iter.Seq2[Item, error] {
		if n == nil {
			return func(func(Item, error) bool) {}
		}
		return m.load.List(*n)
	}
	return func(yield func(tree.Change, error) bool) {
		nextA, stopA := iter.Pull2(list(a))
		defer stopA()
		nextB, stopB := iter.Pull2(list(b))
		defer stopB()
		x, errA, moreA := nextA()
		y, errB, moreB := nextB()
		for moreA || moreB {
			var pair tree.Change
			err := errors.Join(errA, errB)
			takeA, takeB := moreA && (!moreB || x.Path <= y.Path), moreB && (!moreA || y.Path <= x.Path)
			if takeA {
				pair.Path, pair.Old = x.Path, new(x.Node)
				x, errA, moreA = nextA()
			}
			if takeB {
				pair.Path, pair.New = y.Path, new(y.Node)
				y, errB, moreB = nextB()
			}
			if !yield(pair, err) {
				return
			}
		}
	}
}
