// Package lineage answers where a thing came from and what was made from it.
//
// It knows a repository's own records, which are versions and the two ends of each run,
// and facts from outside.
//
// # Asking
//
// Start at [Open]. Name a thing with [Graph.Locate], and give that [Subject] to [Graph.Explore]
// for what is upstream or downstream, to [Graph.Path] or to [Graph.Describe]. A [Query] bounds
// the walk, and its [Result] has nodes and edges. [Graph.Search] finds names, and [Graph.Check]
// what is amiss.
//
// [Graph.Find] takes a file or a ref in place of a name. It and [Graph.Walk] keep to the own
// records, and so stay quick however many facts there are.
//
// # Telling
//
// To bring in files of events, SQL and the like, use [lineal/lineage/ingest]. A reader of another
// form makes a [Fact] of each thing that it learns, with the details in [Facets], and gives
// those to [Graph.Ingest]. [Start] and [End] are what package repro records of a run.
package lineage

import (
	"slices"
	"sync"
	"time"

	"lineal/lineage/internal/nodes"
	"lineal/objstore/journal"
	"lineal/snapshot"
)

// A Graph is the lineage of one repository. Its indexes are brought up to date by
// each query, and rebuilt if they are missing or damaged. It is safe for concurrent use.
type Graph struct {
	repo *snapshot.Repository
	own  string
	// Each index is apart, so that a query pays only for those that it needs.
	edges, files, platform *journal.Projection
	// updating is held by whoever brings platform up to date.
	updating chan struct{}
	warnLost sync.Once
}

// Open returns the graph of a repository. It reads nothing yet.
func Open(repo *snapshot.Repository) *Graph {
	g := &Graph{repo: repo, own: ownNamespace(repo), updating: make(chan struct{}, 1)}
	g.edges = repo.Projection("graph", edgesSchema, g.projectEdges)
	g.files = repo.Projection("files", filesSchema, g.projectFiles)
	g.openPlatform("platform")
	return g
}

// Evidence says how an edge is known.
type Evidence string

// The kinds of evidence.
const (
	// Observed edges were seen by lineal itself.
	Observed Evidence = "observed"
	// Reported edges are the word of the system that ran the job.
	Reported Evidence = "reported"
	// Parsed edges were read from SQL.
	Parsed Evidence = "parsed"
	// Declared edges are a user's word.
	Declared Evidence = "declared"
)

// evidences go from the weakest. An edge that is known in several ways has the strongest.
var evidences = [...]Evidence{Declared, nodes.ParsedRank: Parsed, Reported, Observed}

func (e Evidence) rank() byte { return byte(max(0, slices.Index(evidences[:], e))) }

// An Edge points the way that data flows.
type Edge struct {
	From     snapshot.ID `json:"from"`
	To       snapshot.ID `json:"to"`
	Evidence Evidence    `json:"evidence"`
	// An edge of an asset, a job or a column folds Count runs.
	FirstSeen time.Time `json:"first_seen,omitzero"`
	LastSeen  time.Time `json:"last_seen,omitzero"`
	Count     int       `json:"count,omitempty"`
	// Transformation says how a column was made, such as DIRECT AGGREGATION.
	Transformation string `json:"transformation,omitempty"`
	// Past is set if the job no longer has the edge.
	Past bool `json:"past,omitempty"`
	// ByTime is set if only the times say which version was read.
	ByTime bool `json:"by_time,omitempty"`
	// Uncertain is set once a question about a version or a column has widened to whole
	// assets, for want of finer facts.
	Uncertain bool `json:"uncertain,omitempty"`
}
