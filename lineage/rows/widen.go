package rows

import (
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"lineal/lineage"
	"lineal/snapshot"
)

func passes(n *lineage.Node) bool { return n.Kind == lineage.KindRun || n.Kind == lineage.KindJob }

// nodeOf returns a version's node, which has more beyond it until a walk says otherwise.
func nodeOf(v *snapshot.Version) *lineage.Node {
	return &lineage.Node{ID: v.ID, Kind: v.Kind, Name: v.Dataset, Version: v.ID.String(), Time: v.Time, Expired: v.Expired, More: true}
}

func (w *walk) explore(subject *lineage.Subject, q lineage.Query) (*lineage.Result, error) {
	q.Direction, q.At, q.Since, q.Env = w.q.Direction, w.q.At, w.q.Since, w.q.Env
	return w.session.Graph.Explore(w.session.ctx, subject, q)
}

// widen takes in whole each neighbour of a table's version that is not covered, and reports
// whether there is any. At the rim it takes in nothing.
func (w *walk) widen(s *stop, covered map[snapshot.ID]bool, atRim bool) (beyond bool, err error) {
	hop, err := w.explore(&lineage.Subject{Matches: []lineage.Match{{ID: s.Version, Version: s.target.Version}}}, lineage.Query{Depth: 1})
	if err != nil {
		return false, err
	}
	type twig struct {
		*lineage.Node
		edge lineage.Edge
	}
	nodes, next := map[snapshot.ID]*lineage.Node{}, map[snapshot.ID][]twig{}
	for _, n := range hop.Nodes {
		nodes[n.ID] = n
	}
	for _, e := range hop.Edges {
		near, far := e.To, nodes[e.From]
		if w.downstream() {
			near, far = e.From, nodes[e.To]
		}
		if far.Kind != lineage.KindCode && far.Kind != lineage.KindEnv && far.ID != s.Version {
			next[near] = append(next[near], twig{far, e})
		}
	}
	for _, near := range next[s.Version] {
		ends := []twig{near}
		if passes(near.Node) {
			ends = next[near.ID]
		}
		// A run that read the rows and made nothing, or made them from nothing, still counts.
		barren := len(ends) == 0
		if ends = slices.DeleteFunc(slices.Clone(ends), func(end twig) bool { return covered[end.ID] }); len(ends) == 0 && !barren {
			continue
		}
		if beyond = true; atRim {
			break
		}
		var run *lineage.Node
		if passes(near.Node) {
			run = w.include(near.Node, w.depth)
			w.fan(s, s.front, run, near.edge.Evidence)
		}
		for _, end := range ends {
			w.note("no row lineage joins %s and %s, so all of the latter is followed", s.target, end.Node)
			if to := w.widenTo(end.Node); !passes(near.Node) {
				w.fan(s, s.front, to, end.edge.Evidence)
			} else if end.edge.Uncertain = true; run != nil && to != nil {
				w.connect(run, to, end.edge)
			}
		}
	}
	return beyond, nil
}

// fan adds an uncertain edge from each listed row among some to a node, which may be nil.
func (w *walk) fan(s *stop, rows *roaring64.Bitmap, to *lineage.Node, evidence lineage.Evidence) {
	for n, from := range s.listed {
		if rows.Contains(n) && to != nil {
			w.connect(from, to, lineage.Edge{Evidence: evidence, Uncertain: true})
		} else if rows.Contains(n) && w.Truncated {
			from.More = true
		}
	}
}

// include returns a node that is no row as it is listed, or nil.
func (w *walk) include(n *lineage.Node, depth int) *lineage.Node {
	old, seen := w.whole[n.ID]
	if old != nil {
		old.Depth = min(old.Depth, depth)
	}
	if seen {
		return old
	}
	if w.admit(n.Kind, depth) {
		old, n.Depth, w.Nodes = n, depth, append(w.Nodes, n)
	}
	w.whole[n.ID] = old
	return old
}

// widenTo includes a version, from which the walk will go on.
func (w *walk) widenTo(n *lineage.Node) *lineage.Node {
	if _, seen := w.whole[n.ID]; !seen {
		n.Depth, w.widened = w.depth, append(w.widened, n)
	}
	return w.include(n, w.depth)
}

// goOn walks the graph of versions from those that were taken in whole.
func (w *walk) goOn() error {
	if len(w.widened) == 0 {
		return nil
	}
	claims, err := w.claims()
	for err == nil && len(w.widened) > 0 && !w.Truncated {
		depth := w.widened[0].Depth
		var subject *lineage.Subject
		if subject, err = w.nextSubject(); err == nil && (w.q.Depth == 0 || depth < w.q.Depth) {
			err = w.goOnFrom(subject, depth, claims)
		}
	}
	return err
}

// nextSubject takes from those that wait the own versions of one depth, or else one outside asset.
func (w *walk) nextSubject() (*lineage.Subject, error) {
	first, subject := w.widened[0], &lineage.Subject{}
	for _, n := range w.widened {
		if n.Depth != first.Depth || n.Namespace != "" || n.Version != n.ID.String() {
			break
		}
		subject.Matches = append(subject.Matches, lineage.Match{ID: n.ID})
	}
	if w.widened = w.widened[max(1, len(subject.Matches)):]; subject.Matches != nil {
		return subject, nil
	}
	return w.session.Graph.Locate(w.session.ctx, lineage.Name{Namespace: first.Namespace, Name: strings.TrimSuffix(first.Name+"@"+first.Version, "@")})
}

func (w *walk) goOnFrom(subject *lineage.Subject, depth int, claims map[snapshot.ID][]place) error {
	left := max(0, w.q.Depth-depth)
	r, err := w.explore(subject, lineage.Query{Depth: left, Limit: w.q.Limit, Kinds: w.q.Kinds})
	if err != nil {
		return err
	}
	if w.merge(r, depth); len(claims) > 0 && len(w.q.Kinds) > 0 {
		if r, err = w.explore(subject, lineage.Query{Depth: left}); err != nil {
			return err
		}
	}
	for _, n := range r.Nodes {
		for _, from := range claims[n.ID] {
			if err := w.bridge(from, depth+n.Depth); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *walk) merge(r *lineage.Result, depth int) {
	for _, n := range r.Nodes {
		if listed := w.include(n, depth+n.Depth); listed != nil && listed.Depth == depth+n.Depth {
			listed.More, listed.Tags = n.More, n.Tags
		}
	}
	for _, e := range r.Edges {
		near, far := w.whole[e.To], w.whole[e.From]
		if w.downstream() {
			near, far = far, near
		}
		if e.Uncertain = true; near != nil && far != nil {
			w.connect(near, far, e)
		} else if near != nil && w.Truncated {
			near.More = true
		}
	}
	w.Truncated = w.Truncated || r.Truncated
}
