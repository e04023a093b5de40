package lineage

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"
)

func (n *Node) compare(o *Node) int {
	if n.Depth != o.Depth {
		return n.Depth - o.Depth
	} else if n.Time != o.Time && !n.Time.Equal(o.Time) {
		return o.Time.Compare(n.Time)
	} else if n.Kind != o.Kind {
		return strings.Compare(n.Kind, o.Kind)
	} else if order := strings.Compare(n.Name, o.Name); order != 0 {
		return order
	}
	return cmp.Or(strings.Compare(n.Namespace, o.Namespace), strings.Compare(n.Column, o.Column), n.ID.Compare(o.ID))
}

// sorted returns nodes in the order of compare, and the place that each has gone to. The
// starts of kinds and names settle most comparisons with no look at the nodes.
func sorted(nodes []*Node) (inOrder []*Node, rank []int32) {
	type keyed struct {
		depth, at  int32
		time       int64
		kind, name uint64
	}
	start := func(text string) uint64 {
		var b [8]byte
		copy(b[:], text)
		return binary.BigEndian.Uint64(b[:])
	}
	keys := make([]keyed, len(nodes))
	for i, n := range nodes {
		if keys[i] = (keyed{int32(n.Depth), int32(i), 0, start(n.Kind), start(n.Name)}); !n.Time.IsZero() {
			keys[i].time = n.Time.UnixNano()
		}
	}
	slices.SortFunc(keys, func(a, b keyed) int {
		switch {
		case a.depth != b.depth:
			return cmp.Compare(a.depth, b.depth)
		case a.time != b.time:
			return cmp.Compare(b.time, a.time)
		case a.kind != b.kind: // no two kinds begin with the same eight bytes
			return cmp.Compare(a.kind, b.kind)
		case a.name != b.name:
			return cmp.Compare(a.name, b.name)
		}
		return nodes[a.at].compare(nodes[b.at])
	})
	inOrder, rank = make([]*Node, len(nodes)), make([]int32, len(nodes))
	for i, key := range keys {
		inOrder[i], rank[key.at] = nodes[key.at], int32(i)
	}
	return inOrder, rank
}
