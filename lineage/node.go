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

// subjectOf returns the asset or job that a node is or is of, or 0.
func (s *scope) subjectOf(r ref) nodes.Number {
	switch r.space() {
	case named:
		return r.named()
	case isImplied:
		if node := s.implied[r>>2]; node.asset == 0 {
			return node.run.Job
		}
		return s.implied[r>>2].asset
	}
	node := s.node(r.recorded())
	if asset := s.assetOfVersion(node); asset != 0 {
		return s.chief(asset)
	} else if node.Kind == KindRun && s.own != "" {
		return s.Find(nodes.Job, "", node.Name)
	}
	return 0
}

func (s *scope) kindOf(r ref) string {
	switch r.space() {
	case recorded:
		return s.node(r.recorded()).Kind
	case isImplied:
		if node := s.implied[r>>2]; node.run == nil {
			return KindColumn
		} else if node.asset == 0 {
			return KindRun
		}
	}
	n := s.subjectOf(r)
	if record := s.Peek(n); record.Class != nodes.Asset {
		return KindJob
	} else if record.Flags&nodes.Joined == 0 && len(record.Kind) == 0 {
		return kindDataset
	}
	for _, name := range s.names(n) {
		if kind := s.Peek(name).Kind; len(kind) > 0 {
			return s.intern(kind)
		}
	}
	return kindDataset
}

// outOfScope reports whether the query's times or environment leave a node out.
func (s *scope) outOfScope(r ref) bool {
	if s.Env == "" && s.since == 0 && s.at == math.MaxInt64 {
		return false
	}
	switch r.space() {
	case recorded:
		node := s.node(r.recorded())
		if at := nanoseconds(node.Time); at > s.at || node.Kind == KindRun && at < s.since {
			return true
		}
	case isImplied:
		if node := s.implied[r>>2]; node.asset == 0 {
			return node.run.Last < s.since && node.run.End != 0
		}
	}
	n := s.subjectOf(r)
	return s.Env != "" && n != 0 && s.Peek(n).Class == nodes.Asset && s.elsewhere(EnvOf(facetOf[[]Tag](s, n, facetTags)))
}

// describe fills in a node, but for its depth.
func (s *scope) describe(r ref, node *Node) {
	n := s.subjectOf(r)
	if r.space() == recorded {
		*node = *s.whole(r.recorded())
	} else {
		name := s.nameOf(n)
		node.Kind, node.Namespace, node.Name = s.kindOf(r), name.Namespace, name.Name
		if r.space() == named {
			node.ID = idOf(s.Peek(n).Class, name)
		} else {
			s.implied[r>>2].describe(s, name, node)
		}
	}
	if n == 0 || s.Peek(n).Flags&(nodes.Joined|nodes.Faceted) == 0 {
		return
	}
	if names := s.spellings(n); len(names) > 1 && r.space() == named {
		node.Aliases = names[1:]
	}
	for _, owner := range facetOf[[]Owner](s, n, facetOwners) {
		node.Owners = append(node.Owners, owner.Name)
	}
}

func (i implied) describe(s *scope, name Name, node *Node) {
	if i.run == nil {
		node.ID, node.Column = idOf(columnClass, name, i.text), i.text
		return
	}
	run, status := RunID(i.run.ID).String(), State(i.run.End).status()
	if i.asset == 0 {
		node.ID, node.Run, node.Time, node.Status = idOf(runClass, name, run), run, timeAt(i.run.First), string(status)
		return
	}
	job := s.nameOf(i.run.Job)
	node.ID, node.Version, node.Time = idOf(versionClass, name, i.text, run, job.Namespace, job.Name), cmp.Or(i.text, run), timeAt(i.run.Last)
	if status != Succeeded {
		node.Status = string(status)
	}
}
