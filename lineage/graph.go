// Package lineage answers where a version came from and what was made from it.
//
// The facts are a repository's records: versions, and the two ends of each run.
// Start at [Open], name a subject with [Graph.Find], and ask [Graph.Walk].
package lineage

import (
	"time"

	"lineal/objstore/journal"
	"lineal/snapshot"
)

// A Graph is the lineage of one repository. Its indexes are brought up to date by
// each query, and rebuilt if they are missing or damaged.
type Graph struct {
	repo *snapshot.Repository
	// files is apart from edges so that only a search by bytes pays for it.
	edges, files *journal.Projection
}

// Open returns the graph of a repository. It reads nothing yet.
func Open(repo *snapshot.Repository) *Graph {
	g := &Graph{repo: repo}
	g.edges = repo.Projection("graph", edgesSchema, g.projectEdges)
	g.files = repo.Projection("files", filesSchema, g.projectFiles)
	return g
}

// The kinds of node, besides those of snapshot.Kinds.
const (
	KindRun  = "run"
	KindCode = "code"
	KindEnv  = "env"
)

// Kinds returns every kind of node.
func Kinds() []string { return append(snapshot.Kinds(), KindRun, KindCode, KindEnv) }

// A Node is a version, a run, a snapshot of code, an environment, or an asset
// outside the repository.
type Node struct {
	ID   snapshot.ID `json:"id"`
	Kind string      `json:"kind"`
	// Name is that of a version's dataset, a run's job, or an outside asset.
	Name string `json:"name"`
	// Namespace is set for an outside asset.
	Namespace string `json:"namespace"`
	// Version repeats the ID of a version.
	Version string    `json:"version"`
	Column  string    `json:"column"`
	Row     string    `json:"row"`
	Time    time.Time `json:"time,omitzero"`
	// Depth counts the hops from the subject, a run and its far side being one.
	Depth int      `json:"depth"`
	Tags  []string `json:"tags,omitempty"`
	// Status is that of a run, or the standing of a version.
	Status  string `json:"status,omitempty"`
	Expired bool   `json:"expired,omitempty"`
	Replay  bool   `json:"replay,omitempty"`
	// Members are the ids of a group's runs, which the first of them stands for.
	Members []snapshot.ID `json:"members,omitempty"`
	// More is set if the node has neighbours that a depth or limit left out.
	More bool `json:"more,omitempty"`
}

// String names the node as a user would, by a ref if it is a version.
func (n *Node) String() string {
	switch {
	case n.Namespace != "":
		return n.Namespace + "/" + n.Name
	case len(n.Tags) > 0:
		return n.Name + "@" + n.Tags[0]
	case n.Version != "":
		return n.Name + "@" + n.ID.Short()
	case n.Kind == KindRun:
		return "run " + n.ID.Short() + " (" + n.Name + ")"
	}
	return n.Kind + " " + n.ID.Short()
}

// Evidence says how an edge is known.
type Evidence string

// The kinds of evidence.
const (
	// Observed edges were seen by lineal itself.
	Observed Evidence = "observed"
	// Declared edges are a user's word.
	Declared Evidence = "declared"
)

// An Edge points the way that data flows.
type Edge struct {
	From     snapshot.ID `json:"from"`
	To       snapshot.ID `json:"to"`
	Evidence Evidence    `json:"evidence"`
}
