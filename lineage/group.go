package lineage

import (
	"cmp"
	"iter"
	"slices"
)

// members returns the runs of a node's group, the first one first, or else the node.
func (w *walk) members(n number) []number {
	group := string(w.Get(keyGroup + string(n)))
	if group == "" {
		return []number{n}
	}
	if w.groups[group] == nil {
		nodes := map[number]*Node{}
		for key := range w.Scan(keyMember + group) {
			nodes[number(key)], w.groups[group] = w.node(number(key)), append(w.groups[group], number(key))
		}
		slices.SortFunc(w.groups[group], func(a, b number) int {
			return cmp.Or(nodes[a].Time.Compare(nodes[b].Time), nodes[a].ID.Compare(nodes[b].ID))
		})
	}
	return w.groups[group]
}

// whole returns a node. One that stands for a group has succeeded only if all have.
func (w *walk) whole(n number) *Node {
	node := w.node(n)
	if members := w.members(n); len(members) > 1 {
		for _, m := range members {
			member := w.node(m)
			if node.Members = append(node.Members, member.ID); node.Status == string(Succeeded) {
				node.Status = member.Status
			}
		}
	}
	return node
}

// neighbours yields the far end of each edge of a node or its group, the latest first.
func (w *walk) neighbours(from number) iter.Seq2[number, Evidence] {
	prefix := keyUp
	if w.Direction == Downstream {
		prefix = keyDown
	}
	return func(yield func(number, Evidence) bool) {
		for _, member := range w.members(from) {
			for key, evidence := range w.ScanBack(prefix+string(member), "\xff\xff\xff\xff\xff") {
				if !yield(w.members(number(key))[0], Evidence(evidence)) {
					return
				}
			}
		}
	}
}
