package snapshot

import (
	"errors"
	"maps"
	"slices"

	"lineal/snapshot/internal/tree"
)

// A fork is what was at a path when the two sides of a merge parted. If they have
// merged each other since, they parted at several versions, and the fork is the
// merge of those.
type fork struct {
	// version is set in the fork of a whole dataset, if it is just one.
	version ID
	// node is nil where there was nothing.
	node *Node
	// crossed, if set, holds two forks to merge, and then their own fork.
	crossed []fork
	// unknown is set if the search gave up.
	unknown bool
}

// maxCrossings bounds how far back forkOf follows merges that crossed.
const maxCrossings = 6

// forkOf returns where b parted from the versions in a.
func (c catalog) forkOf(a []ID, b ID, crossings int) (f fork) {
	if crossings < 0 {
		return fork{unknown: true}
	}
	var merged []ID
	for i, v := range c.nearestCommon(a, b) {
		next := fork{version: v.ID, node: &v.Root}
		if i > 0 {
			next = fork{crossed: []fork{f, next, c.forkOf(merged, v.ID, crossings-i)}}
		}
		f, merged = next, append(merged, v.ID)
	}
	return f
}

// content returns what the fork has at its path, if that is certain.
func (f fork) content() (n *Node, certain bool) {
	if f.crossed == nil {
		return f.node, !f.unknown
	}
	a, certainA := f.crossed[0].content()
	b, certainB := f.crossed[1].content()
	switch {
	case !certainA || !certainB:
	case equal(a, b) || f.crossed[2].is(b):
		return a, true
	case f.crossed[2].is(a):
		return b, true
	}
	return nil, false
}

func (f fork) is(side *Node) bool {
	n, certain := f.content()
	return certain && equal(n, side)
}

// enter returns the fork of a name in the folder at its path.
func (f fork) enter(load tree.Loader, name string) (fork, error) {
	inner := fork{unknown: f.unknown}
	for _, part := range f.crossed {
		part, err := part.enter(load, name)
		if err != nil {
			return inner, err
		}
		inner.crossed = append(inner.crossed, part)
	}
	if f.node == nil {
		return inner, nil
	}
	n, err := load.Lookup(*f.node, name)
	if errors.Is(err, tree.ErrNoPath) {
		return inner, nil
	}
	inner.node = &n
	return inner, err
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

// nearestCommon returns, by id, the common ancestors that no other descends from.
func (c catalog) nearestCommon(a []ID, b ID) []*Version {
	common, ofB := c.ancestors(a...), c.ancestors(b)
	maps.DeleteFunc(common, func(id ID, _ *Version) bool { return ofB[id] == nil })
	for _, v := range slices.Collect(maps.Values(common)) {
		for _, parent := range v.Parents {
			delete(common, parent)
		}
	}
	return slices.SortedFunc(maps.Values(common), func(a, b *Version) int { return a.ID.Compare(b.ID) })
}
