package lineage

import (
	"context"
	"slices"
)

// Path returns a shortest way by which data flows from one subject to another, its nodes
// in order. It has none if there is no such way, and is Truncated if there may be one
// beyond the Depth, or the Limit of nodes to search. Any version or column of an asset, and any
// run of a job, counts as reaching it. Of the query, Direction, Kinds and Count do not count.
func (g *Graph) Path(ctx context.Context, from, to *Subject, q Query) (r *Result, err error) {
	q.Direction, q.Count, q.Kinds = Downstream, true, nil
	err = g.revisit(ctx, q, func(s *scope) error {
		starts, err := s.starts(from, q.Column)
		if err != nil {
			return err
		}
		ends, err := s.starts(to, "")
		if err != nil {
			return err
		}
		r, err = newWalk(s, q).path(ctx, starts, ends, to.whole)
		return err
	})
	if err != nil {
		return nil, err
	}
	return r, g.addTags(ctx, r.Nodes)
}

// A hop is how a node was reached. It is all that a search keeps of one, besides a bit.
type hop struct{ from, to ref }

// path takes whole to mean that the ends are all the versions of a dataset.
func (w *walk) path(ctx context.Context, starts, ends []ref, whole bool) (*Result, error) {
	var goals refSet
	for _, r := range ends {
		if goals.add(r); whole && w.subjectOf(r) != 0 {
			goals.add(namedRef(w.subjectOf(r)))
		}
	}
	var hops []hop
	// rim is where the hops of the last depth begin.
	rim, end, full := 0, ref(0), false
	reached := func(r ref) bool {
		if goals.has(r) || r.space() != named && goals.has(namedRef(w.subjectOf(r))) {
			end = r
		}
		return end != 0
	}
	w.trail = func(from, to ref) bool {
		if full = w.Limit > 0 && len(hops) >= w.Limit; full {
			return false
		}
		if hops = append(hops, hop{from, to}); w.depth != w.Depth {
			rim = len(hops)
		}
		return !reached(to)
	}
	if !slices.ContainsFunc(starts, reached) {
		if err := w.run(ctx, starts); err != nil {
			return nil, err
		}
	}
	r := &Result{Nodes: []*Node{}, Edges: []Edge{}}
	if w.qualify(r); end == 0 {
		r.Truncated = full || slices.ContainsFunc(hops[rim:], func(h hop) bool { return !isStep(w.kindOf(h.to)) && w.hasMore(h.to) })
		return r, nil
	}
	way := []ref{end}
	for _, h := range slices.Backward(hops) {
		if h.to == way[len(way)-1] {
			way = append(way, h.from)
		}
	}
	slices.Reverse(way)
	w.skip, r.PastSkipped = nil, false
	for i, at := range way {
		node := w.nodeAt(at)
		if i > 0 {
			before := r.Nodes[i-1]
			if node.Depth = before.Depth; i == 1 || !isStep(before.Kind) {
				node.Depth++
			}
			r.Edges = append(r.Edges, w.between(way[i-1], at).edge(before, node))
		}
		r.Nodes = append(r.Nodes, node)
	}
	return r, nil
}

// isStep reports whether a kind of node is one hop together with its far side.
func isStep(kind string) bool { return kind == KindRun || kind == KindJob }

// between finds a link again, which costs less than keeping that of every node reached.
func (w *walk) between(from, to ref) (found link) {
	w.from = from
	w.around(from, func(r ref, l link) bool {
		if r, l = w.seenAs(r, l); r == to {
			found = l
		}
		return r != to
	})
	return found
}
