package lineage

import (
	"cmp"
	"math"
	"time"

	"github.com/zeebo/blake3"

	"lineal/lineage/internal/naming"
	"lineal/lineage/internal/nodes"
	"lineal/snapshot"
)

// The kinds of node, besides those of AssetKinds.
const (
	KindRun    = "run"
	KindJob    = "job"
	KindCode   = "code"
	KindEnv    = "env"
	KindColumn = "column"
	KindRow    = "row"

	kindDataset = "dataset"
	kindModel   = "model"
)

// AssetKinds returns the kinds of asset, and of their versions.
func AssetKinds() []string { return append(snapshot.Kinds(), "dashboard", "api") }

// Kinds returns every kind of node.
func Kinds() []string {
	return append(AssetKinds(), KindRun, KindJob, KindCode, KindEnv, KindColumn, KindRow)
}

// A Node is an asset, a version or a column of one, a job, a run, a snapshot of code or
// an environment.
type Node struct {
	// ID is that of a record, or else a hash of the node's name.
	ID   snapshot.ID `json:"id"`
	Kind string      `json:"kind"`
	// Name is that of an asset or a job, for their versions, columns and runs too.
	Name string `json:"name"`
	// Namespace is set for what is outside the repository.
	Namespace string `json:"namespace"`
	// Version repeats the ID of an own version. That of an outside one is as stated, or
	// else the UUID of the run that wrote it.
	Version string    `json:"version"`
	Column  string    `json:"column"`
	Row     string    `json:"row"`
	Time    time.Time `json:"time,omitzero"`
	// Depth counts the hops from the subject, a run or a job and its far side being one.
	Depth int `json:"depth"`
	// More is set if a depth or limit kept the walk from the node's neighbours.
	More bool `json:"more,omitempty"`
	// Run is the UUID of an outside run.
	Run  string   `json:"run,omitempty"`
	Tags []string `json:"tags,omitempty"`
	// Status is that of a run, or the standing of a version.
	Status  string `json:"status,omitempty"`
	Expired bool   `json:"expired,omitempty"`
	Replay  bool   `json:"replay,omitempty"`
	// Members are the ids of a group's runs, which the first of them stands for.
	Members []snapshot.ID `json:"members,omitempty"`
	// Aliases are an asset's other names.
	Aliases []Name   `json:"aliases,omitempty"`
	Owners  []string `json:"owners,omitempty"`
}

// String names the node as a user would, by a ref if it is a version.
func (n *Node) String() string {
	name := naming.Join(n.Namespace, n.Name)
	switch {
	case n.Kind == KindRun:
		return "run " + cmp.Or(n.Run, n.ID.Short()) + " (" + name + ")"
	case n.Kind == KindJob:
		return "job " + name
	case n.Kind == KindColumn:
		return n.Column + " of " + name
	case n.Kind == KindRow && len(n.Tags) > 0:
		return "row " + n.Row + " of " + name + "@" + n.Tags[0]
	case n.Kind == KindRow:
		return "row " + n.Row + " of " + name + "@" + n.Version[:min(len(n.Version), 10)]
	case len(n.Tags) > 0:
		return name + "@" + n.Tags[0]
	case n.Version != "" && n.Version == n.ID.String():
		return name + "@" + n.ID.Short()
	case n.Version != "":
		return name + "@" + n.Version
	case n.Kind == KindCode || n.Kind == KindEnv || n.Kind == kindUnknown:
		return n.Kind + " " + n.ID.Short()
	}
	return name
}

// These are to implied nodes what a class is to assets and jobs.
const columnClass, runClass, versionClass nodes.Class = 'c', 'r', 'v'

// idOf returns the id of a node that no record is.
func idOf(class nodes.Class, name Name, parts ...string) snapshot.ID {
	var room [256]byte
	b := append(append(room[:0], "lineal 1 node\x00"...), byte(class))
	b = append(append(append(b, name.Namespace...), 0), name.Name...)
	for _, part := range parts {
		b = append(append(b, 0), part...)
	}
	return blake3.Sum256(b)
}

// nanoseconds is UnixNano for any time.
func nanoseconds(t time.Time) int64 {
	if t.Year() < 1970 {
		return 0
	} else if t.Year() > 2200 {
		return math.MaxInt64
	}
	return t.UnixNano()
}

func timeAt(nanoseconds int64) time.Time {
	if nanoseconds == 0 {
		return time.Time{}
	}
	return time.Unix(0, nanoseconds).UTC()
}
