package lineage

import (
	"context"
	"slices"

	"lineal/lineage/internal/nodes"
	"lineal/lineage/internal/slots"
)

// A walk is one search of a scope, breadth first.
type walk struct {
	*scope
	Query
	side nodes.Side
	seen refSet
	// open has the jobs of which another edge may yet show more. One is true until all
	// the edges that the query follows have been passed.
	open map[ref]bool
	// exact is set if the subjects are finer than assets and jobs.
	exact bool
	// failed has the subjects that are runs which did not succeed.
	failed map[ref]bool

	nodes []*Node
	room  []Node
	// listed has the place in nodes of each ref.
	listed slots.Map[int32]
	// leads has, for some of the nodes, a job that shows there is more unless it is seen.
	leads   []nodes.Number
	steps   []step
	tallies []kindTally
	// found counts the nodes that are listed, besides the subjects.
	found     int
	truncated bool

	// from is the node whose neighbours are being visited, and depth theirs.
	from  ref
	depth int
	// next has the nodes of that depth, less the runs and jobs.
	next []ref
	// visitor is visit, bound once.
	visitor visitor
	// trail, if set, is told how each node was first reached, and a job each time that it is
	// passed. It may end the walk.
	trail func(from, to ref) bool
}

// A kindTally counts the nodes of a kind, if the query wants it.
type kindTally struct {
	kind   string
	wanted bool
	count  int
}

func newWalk(s *scope, q Query) *walk {
	w := &walk{scope: s, Query: q, side: q.Direction.side(), open: map[ref]bool{}, failed: map[ref]bool{}}
	if q.Count || len(q.Kinds) > 0 && !slices.Contains(q.Kinds, KindJob) {
		s.skip = func(r ref) bool { return w.done(r) && !w.lists(r) }
	}
	return w
}

// done reports whether reaching a node again can show nothing new.
func (w *walk) done(r ref) bool {
	if !w.seen.has(r) {
		return false
	} else if len(w.open) == 0 {
		return true
	}
	_, open := w.open[r]
	return !open
}

// reenters reports whether an edge to a node that has been seen may lead somewhere new.
func (w *walk) reenters(to ref, l link) bool {
	return (l.narrow || len(w.open) > 0 && w.open[to]) && w.kindOf(to) == KindJob
}

// beyond visits what a run or a job leads to, from the edge by which it was reached.
func (s *scope) beyond(r ref, side nodes.Side, entered link, visit visitor) bool {
	if r.space() == named {
		return s.aroundJob(r.named(), side, entered, visit)
	}
	return s.neighbours(r, side, visit)
}

func (w *walk) lists(r ref) bool {
	if w.Count {
		return false
	}
	_, ok := w.listed.Get(uint32(r))
	return ok
}

func (w *walk) run(ctx context.Context, subjects []ref) error {
	for _, r := range subjects {
		if !w.seen.has(r) {
			w.seen.add(r)
			node := w.list(r)
			w.next, w.exact = append(w.next, r), w.exact || r.space() != named
			if node.Kind == KindRun && w.side == nodes.Out && w.own != "" && (node.Status == string(Failed) || node.Status == string(Interrupted)) {
				w.failed[r], w.byAssets = true, true
			} else if node.Kind == KindJob {
				w.open[r] = false
			}
		}
	}
	w.visitor = w.visit
	for w.depth = 1; len(w.next) > 0; w.depth++ {
		level := w.next
		if w.next = nil; w.Limit == 0 || w.Count {
			slices.Sort(level) // neighbours in number are neighbours in the index
		}
		for i, r := range level {
			if i%1024 == 0 && ctx.Err() != nil {
				return context.Cause(ctx)
			}
			if w.expand(r); w.trail != nil && w.truncated {
				return nil
			}
		}
	}
	return nil
}

// expand reaches the neighbours of a node, and the far sides of those that are runs or
// jobs. Past a bound it only notes whether there are any.
func (w *walk) expand(r ref) {
	if w.truncated || w.Depth > 0 && w.depth > w.Depth {
		if at, ok := w.listed.Get(uint32(r)); ok && !w.Count {
			w.nodes[at].More = w.nodes[at].More || w.leads[at] != 0 && !w.seen.has(namedRef(w.leads[at])) || w.hasMore(r)
		}
		return
	}
	if r.space() == named && !w.Count {
		w.Warm(r.named(), w.side)
	}
	if w.from = r; !w.around(r, w.visitor) {
		w.cut(r)
	}
}

func (w *walk) cut(r ref) {
	if at, ok := w.listed.Get(uint32(r)); ok {
		w.nodes[at].More = true
	}
}

// listsJobs reports whether a node is an outside asset whose own list has all its jobs.
func (w *walk) listsJobs(r ref) bool {
	if r.space() != named || w.narrowed() {
		return false
	}
	node := w.Peek(r.named())
	return node.Class == nodes.Asset && node.Flags&nodes.Joined == 0 && len(node.Namespace) > 0
}

// leadFrom is asked while a node is at hand, so that most at the rim are read only once.
func (w *walk) leadFrom(r ref) nodes.Number {
	if !w.listsJobs(r) {
		return 0
	}
	return w.Neighbour(r.named(), w.side)
}

// hasMore may count a reader that has stopped, since finding out would cost a look-up
// for each of the many nodes at the rim.
func (w *walk) hasMore(r ref) bool {
	if w.side == nodes.Out && w.listsJobs(r) {
		for job := range w.Jobs(r.named(), w.side) {
			if !w.seen.has(namedRef(job)) || len(w.open) > 0 && w.open[namedRef(job)] {
				return true
			}
		}
		return false
	}
	var known visitor
	known = func(to ref, l link) bool {
		if !w.seen.has(to) {
			return w.outOfScope(to)
		}
		return !w.reenters(to, l) || w.beyond(to, w.side, l, known)
	}
	skipped := w.pastSkipped // what lies past the rim is not left out for being past
	more := !w.neighbours(r, w.side, known)
	w.pastSkipped = skipped
	return more
}

// around visits a node's neighbours. Those of a subject that failed include the assets
// that its job writes.
func (w *walk) around(r ref, visit visitor) bool {
	if !w.neighbours(r, w.side, visit) {
		return false
	}
	return len(w.failed) == 0 || !w.failed[r] || w.subjectOf(r) == 0 || w.aroundJob(w.subjectOf(r), nodes.Out, link{}, visit)
}

// seenAs returns a neighbour of w.from as this walk takes it.
func (w *walk) seenAs(to ref, l link) (ref, link) {
	if to.space() == isImplied && w.failed[w.from] {
		to = namedRef(w.subjectOf(to))
	}
	if w.Column != "" {
		l.uncertain = l.uncertain || w.widened(w.from, to)
	} else {
		l.uncertain = l.uncertain || w.exact && !w.byAssets && w.from.space() == named
	}
	return to, l
}

func (w *walk) visit(to ref, l link) bool {
	from := w.from
	to, l = w.seenAs(to, l)
	var passes bool
	if !w.seen.has(to) {
		if w.truncated {
			return false
		} else if w.outOfScope(to) {
			return true
		}
		kind := w.kindOf(to)
		if !w.admit(to, kind) || w.trail != nil && !w.trail(from, to) {
			w.truncated = true
			return false
		}
		if passes = isStep(kind); !passes && (!w.Count || w.depth != w.Depth) {
			w.next = append(w.next, to)
		} else if kind == KindJob && (l.narrow || l.changed) {
			w.open[to] = l.narrow
		}
	} else if passes = w.reenters(to, l); passes {
		if w.open[to] = w.open[to] && l.narrow; w.trail != nil {
			w.trail(from, to)
		}
	}
	if !w.Count {
		if here, ok := w.listed.Get(uint32(from)); ok {
			if there, ok := w.listed.Get(uint32(to)); ok {
				w.addStep(step{here, there, l})
			}
		}
	}
	if !passes {
		return true
	}
	if w.from = to; to.space() == named && w.side == nodes.In {
		w.Warm(to.named(), w.side)
	}
	whole := w.beyond(to, w.side, l, w.visitor)
	if w.from = from; !whole {
		w.cut(to)
	}
	return whole || w.lists(to)
}

func (w *walk) tallyOf(kind string) *kindTally {
	for i := range w.tallies {
		if w.tallies[i].kind == kind {
			return &w.tallies[i]
		}
	}
	w.tallies = append(w.tallies, kindTally{kind: kind, wanted: len(w.Kinds) == 0 || slices.Contains(w.Kinds, kind)})
	return &w.tallies[len(w.tallies)-1]
}

func (w *walk) admit(r ref, kind string) bool {
	if tally := w.tallyOf(kind); tally.wanted {
		if !w.Count {
			if w.found == w.Limit && w.Limit > 0 {
				return false
			}
			w.found++
			w.list(r).Depth = w.depth
		}
		tally.count++
	}
	w.seen.add(r)
	return true
}

func (w *walk) list(r ref) *Node {
	if len(w.room) == 0 {
		w.room = make([]Node, min(max(len(w.nodes), 4), 64))
	}
	node := &w.room[0]
	w.describe(r, node)
	w.listed.Set(uint32(r), int32(len(w.nodes)))
	w.room, w.nodes, w.leads = w.room[1:], append(w.nodes, node), append(w.leads, w.leadFrom(r))
	return node
}

// result sorts by names and times, since numbers differ between clones.
func (w *walk) result(ctx context.Context, subjects []ref) (*Result, error) {
	if err := w.run(ctx, subjects); err != nil {
		return nil, err
	}
	r := &Result{Nodes: []*Node{}, Edges: []Edge{}, Truncated: w.truncated, Counts: map[string]int{}}
	for _, tally := range w.tallies {
		if tally.count > 0 {
			r.Counts[tally.kind] = tally.count
		}
	}
	if w.qualify(r); w.Count {
		return r, nil
	}
	var rank []int32
	r.Nodes, rank = sorted(w.nodes)
	r.Edges = w.edgesBy(rank)
	return r, nil
}
