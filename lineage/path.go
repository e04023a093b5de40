package lineage

import (
	"context"
	"slices"
)

// Path returns a shortest way by which data flows from one subject to another, its nodes
// in order. It has none if there is no such way. Any version or column of an asset, and
// any run of a job, counts as reaching it. Of the query, only Depth, Column, Env, Assets
// and the times count.
func (g *Graph) Path(ctx context.Context, from, to *Subject, q Query) (r *Result, err error) {
	q.Direction, q.Count, q.Kinds = Downstream, true, nil
	err = g.revisit(ctx, q, func(s *scope) error {
		starts, err := s.starts(from)
		if err != nil {
			return err
		}
		s.Column = ""
		ends, err := s.starts(to)
		if err != nil {
			return err
		}
		r, err = newWalk(s).path(ctx, starts, ends, to.whole)
		return err
	})
	if err != nil {
		return nil, err
	}
	return r, g.addTags(ctx, r.Nodes)
}

// path takes whole to mean that the ends are all the versions of a dataset.
func (w *walk) path(ctx context.Context, starts, ends []ref, whole bool) (*Result, error) {
	type hop struct {
		from  ref
		depth int32
	}
	var goals refSet
	for _, r := range ends {
		if goals.add(r); whole && w.subjectOf(r) != 0 {
			goals.add(namedRef(w.subjectOf(r)))
		}
	}
	hops, end := map[ref]hop{}, ref(0)
	reached := func(r ref) bool {
		if goals.has(r) || r.space() != named && goals.has(namedRef(w.subjectOf(r))) {
			end = r
		}
		return end != 0
	}
	w.trail = func(from, to ref) bool {
		hops[to] = hop{from, int32(w.depth)}
		return !reached(to)
	}
	if !slices.ContainsFunc(starts, reached) {
		if err := w.run(ctx, starts); err != nil {
			return nil, err
		}
	}
	r := &Result{Nodes: []*Node{}, Edges: []Edge{}}
	w.skip = nil
	for at, after := end, ref(0); at != 0; at, after = hops[at].from, at {
		node := &Node{}
		w.describe(at, node)
		if node.Depth = int(hops[at].depth); after != 0 {
			r.Edges = append(r.Edges, w.between(at, after).edge(node, r.Nodes[len(r.Nodes)-1]))
		}
		r.Nodes = append(r.Nodes, node)
	}
	slices.Reverse(r.Nodes)
	slices.Reverse(r.Edges)
	return r, nil
}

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
