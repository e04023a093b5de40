package lineage

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"lineal/lineage/internal/nodes"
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

func (d Direction) side() nodes.Side {
	if d == Downstream {
		return nodes.Out
	}
	return nodes.In
}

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
	// At gives the graph as it was then. Since keeps the runs from then on, and with them
	// the edges that are no longer current.
	At, Since time.Time
	// Count gives only the totals, and has no limit.
	Count bool

	// The rest are for Explore and Path.

	// Column follows one column of the subject.
	Column string
	// Env leaves out the runs and assets that are stated to be in another environment.
	Env string
	// Assets folds versions and runs into their assets and jobs.
	Assets bool
}

// A Result is the part of the graph that a walk reached.
type Result struct {
	// Nodes are by depth, the subjects first. Edges are those between them.
	Nodes []*Node `json:"nodes"`
	Edges []Edge  `json:"edges"`
	// Truncated is set if the Limit left nodes out, or it or the Depth ended the search for a path.
	Truncated bool `json:"truncated"`
	// PastSkipped is set if edges were left out that jobs no longer have. Since follows them.
	PastSkipped bool `json:"past_skipped,omitempty"`
	// Incomplete is set if some ingested facts cannot be read.
	Incomplete bool `json:"incomplete,omitempty"`
	// UnknownEnv is set if nothing is stated to be in the query's environment.
	UnknownEnv bool `json:"unknown_env,omitempty"`
	// Counts has the number of nodes of each kind, less the subjects.
	Counts map[string]int `json:"counts,omitzero"`
	// Owners are those of what is downstream, sorted.
	Owners []string `json:"owners,omitzero"`
	// Consumers sum up what is downstream of a column.
	Consumers []Consumer `json:"consumers,omitzero"`
	// TrainedOn is set upstream of a model.
	TrainedOn []Training `json:"trained_on,omitzero"`
}

// qualify adds to a result the reasons to doubt it.
func (s *scope) qualify(r *Result) {
	r.PastSkipped, r.Incomplete = s.pastSkipped, s.incomplete
	r.UnknownEnv = s.env != "" && s.Get(keyEnv+strings.ToLower(s.env)) == nil
}

// Walk follows edges from the repository's own versions and runs, nearest first. It
// ends at the outside assets that they name.
func (g *Graph) Walk(ctx context.Context, subjects []snapshot.ID, q Query) (r *Result, err error) {
	err = g.view(ctx, func(x edges) error {
		s := newScope(x.Tx, "", q, g.repo.Options().Now())
		from, err := s.recordsOf(subjects)
		if err == nil {
			r, err = newWalk(s, q).result(ctx, from)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if !q.Count {
		r.Counts = nil
	}
	return r, g.addTags(ctx, r.Nodes)
}

func (s *scope) recordsOf(ids []snapshot.ID) (refs []ref, err error) {
	for _, id := range ids {
		r, ok := s.recordOf(id[:])
		if refs = append(refs, r); !ok {
			return nil, fmt.Errorf("%w node %s", snapshot.ErrUnknown, id.Short())
		}
	}
	return refs, nil
}

// Explore follows edges over the whole platform, nearest first, as of when the subject
// was found or later.
//
// From a version or a run it keeps to versions and runs for as long as the facts allow.
// From an asset or a job it keeps to those, until it enters the repository downstream.
// Downstream of a run that failed are the assets that it should have written.
func (g *Graph) Explore(ctx context.Context, subject *Subject, q Query) (r *Result, err error) {
	q.Written = subject.Written
	err = g.revisit(ctx, q, func(s *scope) error {
		from, err := s.starts(subject, q.Column)
		if err == nil {
			r, err = newWalk(s, q).result(ctx, from)
		}
		if err == nil && !q.Count && q.Direction == Upstream {
			r.TrainedOn = s.trainings(from)
		} else if err == nil && !q.Count && q.Column != "" {
			r.Consumers, err = s.consumers(ctx, from, q, r)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if q.Direction == Downstream && !q.Count {
		r.Owners = []string{}
		for _, n := range r.Nodes {
			if n.Depth > 0 {
				r.Owners = append(r.Owners, n.Owners...)
			}
		}
		for _, c := range r.Consumers {
			r.Owners = append(r.Owners, c.Owners...)
		}
		slices.Sort(r.Owners)
		r.Owners = slices.Compact(r.Owners)
	}
	return r, g.addTags(ctx, r.Nodes)
}

func (g *Graph) addTags(ctx context.Context, nodes []*Node) error {
	tags, read := map[snapshot.ID][]string{}, map[string]bool{}
	for _, n := range nodes {
		if n.Version != "" && n.Namespace == "" && !read[n.Name] {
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
