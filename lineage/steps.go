package lineage

import (
	"slices"
	"strings"

	"lineal/lineage/internal/nodes"
)

// A step is an edge between two listed nodes, by their places in the list.
type step struct {
	from, to int32
	link
}

// addStep quadruples the list when it is full, where append would copy it more often.
func (w *walk) addStep(s step) {
	if len(w.steps) == cap(w.steps) {
		w.steps = slices.Grow(w.steps, max(3*len(w.steps), 32))
	}
	w.steps = append(w.steps, s)
}

// edgesBy returns the edges in the order of their ends' ranks. Two nodes may have been
// linked several times, as by two names of an asset.
func (w *walk) edgesBy(rank []int32) []Edge {
	ends := make([]uint64, len(w.steps))
	for i := range w.steps {
		ends[i] = uint64(rank[w.steps[i].from])<<32 | uint64(rank[w.steps[i].to])
	}
	order := orderBy(ends)
	edges, count := make([]Edge, len(order)), 0
	for i := 0; i < len(order); i, count = i+1, count+1 {
		s := &w.steps[order[i]]
		for ; i+1 < len(order) && ends[order[i+1]] == ends[order[i]]; i++ {
			s.merge(w.steps[order[i+1]].link)
		}
		if w.side == nodes.In {
			s.from, s.to = s.to, s.from
		}
		s.fill(&edges[count], w.nodes[s.from], w.nodes[s.to])
	}
	return edges[:count]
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

func (l link) edge(from, to *Node) (e Edge) {
	l.fill(&e, from, to)
	return e
}

func (l *link) fill(e *Edge, from, to *Node) {
	e.From, e.To, e.Evidence, e.Count = from.ID, to.ID, evidences[l.Evidence], l.Count
	e.FirstSeen, e.LastSeen = timeAt(l.First), timeAt(l.Last)
	e.Transformation, e.Past, e.ByTime, e.Uncertain = l.transformation, l.Past, l.byTime, l.uncertain
}
