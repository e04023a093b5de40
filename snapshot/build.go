package snapshot

import (
	"context"
	"maps"
	"slices"

	"lineal/snapshot/internal/content"
	"lineal/snapshot/internal/disk"
	"lineal/snapshot/internal/scan"
	"lineal/snapshot/internal/tree"
)

// LinkTo returns the node of a symbolic link.
func LinkTo(target string) Node { return tree.NewLink(target) }

// Keep stores, in this attempt, content that was stored before it began. It fails
// if gc has taken any of that, and no remote has it.
func (tx *Tx) Keep(ctx context.Context, nodes ...Node) error {
	return tx.keep(ctx, "storing", "", nodes...)
}

func (tx *Tx) keep(ctx context.Context, task, name string, nodes ...Node) error {
	var roots []content.Root
	for _, n := range nodes {
		if n.Type != Link {
			roots = append(roots, content.Root{ID: n.ID, Tree: n.Type == Folder, Extent: content.Full, Name: name})
		}
	}
	err := tx.copy(ctx, task, tx.repo.reader, roots)
	for i := 0; i < len(nodes) && err == nil; i++ {
		err = tx.keepStandIns(ctx, nodes[i])
	}
	return err
}

// Build stores the folder that has the given nodes, which this attempt must have
// stored, at their slash-separated paths. Of a folder's node only the type counts.
// What lies under a file or a link is left out.
func (tx *Tx) Build(nodes map[string]Node) (Node, error) {
	all := maps.Clone(nodes)
	for path := range nodes {
		for dir, _ := tree.Split(path); dir != ""; dir, _ = tree.Split(dir) {
			if _, ok := all[dir]; ok {
				break
			}
			all[dir] = Node{Type: Folder}
		}
	}
	builder, leaf := tree.NewBuilder(tx.writer.PutMetadata), ""
	for _, path := range slices.SortedFunc(maps.Keys(all), tree.ComparePaths) {
		n := all[path]
		switch {
		case path == "" || leaf != "" && tree.Under(path, leaf):
			continue
		case n.Type == Folder:
			n = Node{Type: Folder}
		default:
			leaf = path
		}
		if err := builder.Add(path, n); err != nil {
			return Node{}, err
		}
	}
	return builder.Finish()
}

// Amend stores a folder as it would be with other nodes at some paths, where the
// disk is not read. A zero node stands for nothing, and the rest are as in Build.
func (tx *Tx) Amend(ctx context.Context, s Source, changes map[string]Node) (Node, error) {
	s, nodes := s.without(func(path string) bool { _, ok := changes[path]; return ok }), maps.Clone(changes)
	if maps.DeleteFunc(nodes, func(_ string, n Node) bool { return n == Node{} }); len(nodes) == 0 {
		return tx.Snapshot(ctx, s)
	}
	_, err := tx.scan(ctx, s, func(item *scan.Item) {
		if item.Skip == scan.Included {
			nodes[item.Path] = item.Node
		}
	})
	if err != nil {
		return Node{}, err
	}
	return tx.Build(nodes)
}

func (s Source) without(drop func(path string) bool) Source {
	before := s.filter.Exclude
	s.filter.Exclude = func(path string, kind disk.Kind) bool { return drop(path) || before != nil && before(path, kind) }
	return s
}
