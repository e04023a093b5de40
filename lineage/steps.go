package lineage

import (
	"cmp"
	"slices"
	"strings"

	"lineal/lineage/internal/nodes"
)

// A step is an edge between two listed nodes, by their places in the list.
type step struct {
	from, to int32
	link
}

// addStep doubles the list when it is full, where append would copy it more often.
func (w *walk) addStep(s step) {
	if len(w.steps) == cap(w.steps) {
		w.steps = slices.Grow(w.steps, max(len(w.steps), 16))
	}
	w.steps = append(w.steps, s)
}

// edgesBy returns the edges in the order of their ends' ranks. Two nodes may have been
// linked several times, as by two names of an asset.
func (w *walk) edgesBy(rank []int32) []Edge {
	type keyed struct {
		ends uint64
		at   int
	}
	order := make([]keyed, len(w.steps))
	for i, s := range w.steps {
		order[i] = keyed{uint64(rank[s.from])<<32 | uint64(rank[s.to]), i}
	}
	slices.SortFunc(order, func(a, b keyed) int { return cmp.Compare(a.ends, b.ends) })
	edges := make([]Edge, 0, len(order))
	for i := 0; i < len(order); i++ {
		s := w.steps[order[i].at]
		for ; i+1 < len(order) && order[i+1].ends == order[i].ends; i++ {
			s.merge(w.steps[order[i+1].at].link)
		}
		if w.side == nodes.In {
			s.from, s.to = s.to, s.from
		}
		edges = append(edges, s.edge(w.nodes[s.from], w.nodes[s.to]))
	}
	return edges
}

// merge keeps the greater count, since one run may be in both.
func (l *link) merge(o link) {
	if l.First == 0 || o.First != 0 && o.First < l.First {
		l.First = o.First
	}
	l.Last, l.Count, l.Evidence = max(l.Last, o.Last), max(l.Count, o.Count), max(l.Evidence, o.Evidence)
	l.Past, l.byTime, l.uncertain = l.Past && o.Past, l.byTime && o.byTime, l.uncertain && o.uncertain
	if l.transformation != o.transformation {
		kinds := strings.Split(strings.Trim(l.transformation+", "+o.transformation, ", "), ", ")
		slices.Sort(kinds)
		l.transformation = strings.Join(slices.Compact(kinds), ", ")
	}
}

func (l link) edge(from, to *Node) Edge {
	return Edge{
		From: from.ID, To: to.ID, Evidence: evidences[l.Evidence], FirstSeen: timeAt(l.First), LastSeen: timeAt(l.Last), Count: l.Count,
		Transformation: l.transformation, Past: l.Past, ByTime: l.byTime, Uncertain: l.uncertain,
	}
}
