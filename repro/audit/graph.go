package audit

import (
	"slices"

	"lineal/lineage"
	"lineal/snapshot"
)

// merge adds another part of the graph, which lies some hops further on.
func merge(into, from *lineage.Result, hops int) {
	nodes, edges := map[snapshot.ID]*lineage.Node{}, map[[2]snapshot.ID]int{}
	for _, n := range into.Nodes {
		nodes[n.ID] = n
	}
	for i, e := range into.Edges {
		edges[[2]snapshot.ID{e.From, e.To}] = i
	}
	for _, n := range from.Nodes {
		if old := nodes[n.ID]; old != nil {
			old.Depth, old.More = min(old.Depth, n.Depth+hops), old.More && n.More
		} else {
			moved := *n
			moved.Depth, into.Nodes = n.Depth+hops, append(into.Nodes, &moved)
		}
	}
	for _, e := range from.Edges {
		if i, ok := edges[[2]snapshot.ID{e.From, e.To}]; ok {
			into.Edges[i].Uncertain = into.Edges[i].Uncertain && e.Uncertain
		} else {
			into.Edges = append(into.Edges, e)
		}
	}
	into.Truncated = into.Truncated || from.Truncated
	slices.SortStableFunc(into.Nodes, func(a, b *lineage.Node) int { return a.Depth - b.Depth })
}

// onward leads from each node to the next on a shortest way to a subject.
func onward(r *lineage.Result) map[snapshot.ID]snapshot.ID {
	feeders, next := map[snapshot.ID][]snapshot.ID{}, map[snapshot.ID]snapshot.ID{}
	for _, e := range r.Edges {
		feeders[e.To] = append(feeders[e.To], e.From)
	}
	var queue []snapshot.ID
	for _, n := range r.Nodes {
		if n.Depth == 0 {
			next[n.ID], queue = snapshot.ID{}, append(queue, n.ID)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, from := range feeders[queue[0]] {
			if _, met := next[from]; !met {
				next[from], queue = queue[0], append(queue, from)
			}
		}
	}
	return next
}

// dropLoose takes out the nodes from which no way leads to a subject.
func dropLoose(r *lineage.Result) {
	onward := onward(r)
	isLoose := func(id snapshot.ID) bool { _, reached := onward[id]; return !reached }
	r.Nodes = slices.DeleteFunc(r.Nodes, func(n *lineage.Node) bool { return isLoose(n.ID) })
	r.Edges = slices.DeleteFunc(r.Edges, func(e lineage.Edge) bool { return isLoose(e.To) })
}
