package snapshot

import (
	"errors"
	"iter"
	"strings"

	"lineal/snapshot/internal/content"
	"lineal/snapshot/internal/tree"
)

// A merger joins two trees, file by file.
type merger struct {
	load     tree.Loader
	writer   *content.Writer
	prefer   Side
	conflict ConflictError
	// lines merges a file that both changed, or returns nil. ByLines are those that it merged.
	lines   func(name string, base, ours, theirs *Node) (*Node, error)
	byLines []string
}

func (m *merger) run(from fork, ours, theirs *Version) (Node, error) {
	if err := errors.Join(ours.available(), theirs.available()); err != nil {
		return Node{}, err
	}
	root, err := m.merge("", from, &ours.Root, &theirs.Root)
	if err != nil {
		return Node{}, err
	}
	if m.conflict.Count > 0 {
		return Node{}, &m.conflict
	}
	return *root, nil
}

func equal(a, b *Node) bool { return a == b || a != nil && b != nil && *a == *b }

// merge returns what belongs at a path, or nil.
func (m *merger) merge(path string, from fork, ours, theirs *Node) (*Node, error) {
	folderOrNone := func(n *Node) bool { return n == nil || n.Type == Folder }
	switch {
	case equal(ours, theirs) || from.is(theirs):
		return ours, nil
	case from.is(ours):
		return theirs, nil
	case folderOrNone(ours) && folderOrNone(theirs) && strings.Count(path, "/") < tree.MaxDepth:
		return m.folder(path, from, ours, theirs)
	}
	name := strings.TrimSuffix(m.conflict.Dataset+"/"+path, "/")
	if base, certain := from.content(); certain {
		if n, err := m.lines(name, base, ours, theirs); n != nil || err != nil {
			m.byLines = append(m.byLines, name)
			return n, err
		}
	}
	switch m.prefer {
	case Theirs:
		return theirs, nil
	case Neither:
		if m.conflict.Count++; m.conflict.Count <= maxConflicts {
			m.conflict.Paths = append(m.conflict.Paths, name)
		}
	}
	return ours, nil
}

// maxConflicts bounds the paths that a ConflictError lists.
const maxConflicts = 1000

func (m *merger) folder(path string, from fork, ours, theirs *Node) (*Node, error) {
	builder, entries := tree.NewBuilder(m.writer.PutMetadata), 0
	for pair, err := range m.pairs(ours, theirs) {
		if err != nil {
			return nil, err
		}
		var inner fork
		if !equal(pair.Old, pair.New) {
			if inner, err = from.enter(m.load, pair.Path); err != nil {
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
