package lineage

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"lineal/snapshot"
)

// A Direction is a way to follow edges.
type Direction bool

// The two directions.
const (
	// Upstream leads to what a subject was made from.
	Upstream Direction = false
	// Downstream leads to what was made from it.
	Downstream Direction = true
)

// A Query bounds a walk. A zero bound is no bound.
type Query struct {
	Direction Direction
	// Depth bounds the hops, and Limit the nodes listed besides the subjects.
	Depth, Limit int
	// Kinds keeps only such nodes, and the subjects. Others are still passed through.
	Kinds []string
	// Written are subjects of which only a part that their run wrote is meant, so the
	// versions that they extend are not upstream.
	Written []snapshot.ID
}

// A Result is the part of the graph that a walk reached.
type Result struct {
	// Nodes are by depth, the subjects first. Edges are those between them.
	Nodes []*Node `json:"nodes"`
	Edges []Edge  `json:"edges"`
	// Truncated is set if the Limit left nodes out.
	Truncated bool `json:"truncated"`
}

// Walk follows edges from the subjects, nearest first.
func (g *Graph) Walk(ctx context.Context, subjects []snapshot.ID, q Query) (*Result, error) {
	var w *walk
	err := g.view(ctx, func(x edges) error {
		w = &walk{edges: x, Query: q, seen: map[number]*Node{}, groups: map[string][]number{}, result: Result{Nodes: []*Node{}, Edges: []Edge{}}}
		return w.run(ctx, subjects)
	})
	if err != nil {
		return nil, err
	}
	// Numbers differ between clones, and the answer must not.
	slices.SortFunc(w.result.Nodes, func(a, b *Node) int {
		return cmp.Or(a.Depth-b.Depth, b.Time.Compare(a.Time), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name), a.ID.Compare(b.ID))
	})
	slices.SortFunc(w.result.Edges, func(a, b Edge) int {
		return cmp.Or(a.From.Compare(b.From), a.To.Compare(b.To), cmp.Compare(b.Evidence, a.Evidence))
	})
	w.result.Edges = slices.CompactFunc(w.result.Edges, func(a, b Edge) bool { return a.From == b.From && a.To == b.To })
	return &w.result, g.addTags(ctx, w.result.Nodes)
}

type walk struct {
	edges
	Query
	seen map[number]*Node
	// groups has the members of each, the first one first.
	groups map[string][]number
	found  int
	result Result
}

func (w *walk) run(ctx context.Context, subjects []snapshot.ID) error {
	var level []number
	for _, id := range subjects {
		n := number(w.Get(keyNumber + string(id[:])))
		if n == "" {
			return fmt.Errorf("%w node %s", snapshot.ErrUnknown, id.Short())
		}
		if n = w.members(n)[0]; w.seen[n] == nil {
			w.seen[n], level = w.whole(n), append(level, n)
			w.result.Nodes = append(w.result.Nodes, w.seen[n])
		}
	}
	for depth := 1; len(level) > 0 && ctx.Err() == nil; depth++ {
		var next []number
		for _, from := range level {
			for _, n := range w.step(from, depth) {
				if w.seen[n].Kind == KindRun {
					next = append(next, w.step(n, depth)...)
				} else {
					next = append(next, n)
				}
			}
		}
		level = next
	}
	return context.Cause(ctx)
}

// step returns the neighbours of a node that are new, the latest first.
func (w *walk) step(from number, depth int) (reached []number) {
	here := w.seen[from]
	for n, evidence := range w.neighbours(from) {
		if here.Depth == 0 && slices.Contains(w.Written, here.ID) && w.node(n).Kind != KindRun {
			continue
		}
		if w.seen[n] == nil {
			if !w.admit(n, depth) {
				here.More = true
				break
			}
			reached = append(reached, n)
		}
		if there := w.seen[n]; w.lists(here) && w.lists(there) {
			edge := Edge{there.ID, here.ID, evidence}
			if w.Direction == Downstream {
				edge.From, edge.To = edge.To, edge.From
			}
			w.result.Edges = append(w.result.Edges, edge)
		}
	}
	return reached
}

func (w *walk) admit(n number, depth int) bool {
	if w.Depth > 0 && depth > w.Depth || w.result.Truncated {
		return false
	}
	node := w.whole(n)
	if node.Depth = depth; w.lists(node) {
		if w.found++; w.Limit > 0 && w.found > w.Limit {
			w.result.Truncated = true
			return false
		}
		w.result.Nodes = append(w.result.Nodes, node)
	}
	w.seen[n] = node
	return true
}

func (w *walk) lists(n *Node) bool {
	return n.Depth == 0 || len(w.Kinds) == 0 || slices.Contains(w.Kinds, n.Kind)
}

func (g *Graph) addTags(ctx context.Context, nodes []*Node) error {
	tags, read := map[snapshot.ID][]string{}, map[string]bool{}
	for _, n := range nodes {
		if n.Version != "" && !read[n.Name] {
			refs, err := g.repo.Refs(ctx, n.Name)
			if read[n.Name] = true; err != nil {
				return err
			}
			for _, ref := range refs {
				if ref.Tag {
					tags[ref.Version] = append(tags[ref.Version], ref.Name)
				}
			}
		}
		n.Tags = tags[n.ID]
	}
	return nil
}

// Count returns the number of nodes of each kind, less the subjects.
func (r *Result) Count() map[string]int {
	counts := map[string]int{}
	for _, n := range r.Nodes {
		if n.Depth > 0 {
			counts[n.Kind]++
		}
	}
	return counts
}

// Node returns the result's node with the given id, or nil.
func (r *Result) Node(id snapshot.ID) *Node {
	if i := slices.IndexFunc(r.Nodes, func(n *Node) bool { return n.ID == id || slices.Contains(n.Members, id) }); i >= 0 {
		return r.Nodes[i]
	}
	return nil
}

// Data returns the result less its code and environments.
func (r *Result) Data() *Result {
	dropped := map[snapshot.ID]bool{}
	nodes := slices.DeleteFunc(slices.Clone(r.Nodes), func(n *Node) bool {
		dropped[n.ID] = n.Kind == KindCode || n.Kind == KindEnv
		return dropped[n.ID]
	})
	edges := slices.DeleteFunc(slices.Clone(r.Edges), func(e Edge) bool { return dropped[e.From] })
	return &Result{Nodes: nodes, Edges: edges, Truncated: r.Truncated}
}
