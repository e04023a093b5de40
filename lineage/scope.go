package lineage

import (
	"cmp"
	"math"
	"strings"
	"time"

	"lineal/lineage/internal/nodes"
	"lineal/objstore/journal"
	"lineal/snapshot"
)

// A scope is the graph as one query sees it, for the length of one transaction. It
// knows the neighbours of every kind of node, and a walk does the rest.
type scope struct {
	edges
	*nodes.Table
	own string
	// env and written are the query's, and at and since its times in Unix nanoseconds.
	env       string
	written   []snapshot.ID
	at, since int64
	// horizon is where the future begins. A fact from beyond it adds to what is known, and
	// replaces nothing.
	horizon int64
	// byAssets is set if the query or its subject keeps to assets and jobs.
	byAssets bool
	// incomplete is set if the index lacks facts, and pastSkipped once an edge has been
	// passed over for being past.
	incomplete, pastSkipped bool
	// skip is set if the answer has no edges to jobs. It spares the work of checking one.
	skip func(ref) bool

	groups    map[string][]number
	joined    map[nodes.Number][]nodes.Number
	runs      map[nodes.Number][]*nodes.Run
	folds     map[nodes.Number]*refolded
	timelines map[nodes.Number]*timeline
	stated    map[string]*Columns
	gaps      map[*Columns]*gaps
	schemas   map[nodes.Number]schema
	reused    map[nodes.Number]bool
	implied   []implied
	refs      map[implied]ref
	strings   map[string]string
	// declarations is nil until one is looked for, and stays so if there are noDeclarations.
	declarations   map[nodes.Number][]*Facets
	noDeclarations bool
	ancestries     map[nodes.Number]*ancestry
	// interned has the last two strings that intern found, since a walk alternates between
	// the namespaces of assets and of jobs.
	interned [2]string
	// texts has room for the next names.
	texts *strings.Builder
}

// clockSlack is how far ahead a producer's clock may be, as by a wrong time zone.
const clockSlack = 24 * time.Hour

func newScope(tx *journal.Tx, own string, q Query, now time.Time) *scope {
	s := &scope{edges: edges{tx}, Table: nodes.Open(tx), own: own, env: q.Env, written: q.Written, byAssets: q.Assets}
	s.at, s.horizon = math.MaxInt64, nanoseconds(now.Add(clockSlack))
	s.forget()
	if !q.At.IsZero() {
		s.at, s.horizon = nanoseconds(q.At), math.MaxInt64
	}
	if !q.Since.IsZero() {
		s.since = max(1, nanoseconds(q.Since))
	}
	return s
}

// forget frees what has been read. No ref of an implied node outlives it.
func (s *scope) forget() {
	s.groups, s.joined, s.runs = map[string][]number{}, map[nodes.Number][]nodes.Number{}, map[nodes.Number][]*nodes.Run{}
	s.folds, s.timelines, s.stated = map[nodes.Number]*refolded{}, map[nodes.Number]*timeline{}, map[string]*Columns{}
	s.gaps, s.schemas, s.reused = map[*Columns]*gaps{}, map[nodes.Number]schema{}, map[nodes.Number]bool{}
	s.implied, s.refs, s.strings = nil, map[implied]ref{}, map[string]string{}
	s.declarations, s.ancestries = nil, nil
}

// intern returns a string that many nodes share.
func (s *scope) intern(b []byte) string {
	for _, text := range &s.interned {
		if text == string(b) {
			return text
		}
	}
	text, ok := s.strings[string(b)]
	if !ok {
		text = string(b)
		s.strings[text] = text
	}
	s.interned = [2]string{text, s.interned[0]}
	return text
}

// text returns a string that shares its allocation with others.
func (s *scope) text(b []byte) string {
	if s.texts == nil || s.texts.Cap()-s.texts.Len() < len(b) {
		s.texts = &strings.Builder{}
		s.texts.Grow(max(len(b), 1024))
	}
	start := s.texts.Len()
	s.texts.Write(b)
	return s.texts.String()[start:]
}

// A ref is a node of a scope: a number, above two bits that say of what.
type ref uint32

const (
	// A named node is an asset or a job.
	named ref = iota
	// A recorded node is one of the edge index.
	recorded
	// An implied node has no number in the index.
	isImplied
)

func (r ref) space() ref { return r & 3 }

func namedRef(n nodes.Number) ref { return ref(n) << 2 }

func recordedRef(n number) ref { return ref(nodes.NumberAt([]byte(n)))<<2 | recorded }

func (r ref) named() nodes.Number { return nodes.Number(r >> 2) }

func (r ref) recorded() number { return number(nodes.Number(r >> 2).Key()) }

// An implied node is a run outside the repository if it has no asset, a column if it has
// no run, and else the version of the asset that the run wrote.
type implied struct {
	run   *nodes.Run
	asset nodes.Number
	// text is the column's name, or the version that was stated.
	text string
}

func (s *scope) imply(node implied) ref {
	r, ok := s.refs[node]
	if !ok {
		r = ref(len(s.implied))<<2 | isImplied
		s.refs[node], s.implied = r, append(s.implied, node)
	}
	return r
}

// A link is what is known of an edge.
type link struct {
	nodes.Edge
	uncertain, byTime, masked bool
	// These two are for an edge by which a job is entered. Narrow is set if it may lead to
	// other edges of the job than all that the query follows, and changed if the job has
	// past edges.
	narrow, changed bool
	transformation  string
}

// A visitor is given each neighbour, perhaps more than once, until it returns false.
type visitor func(ref, link) bool

// neighbours visits those on one side of a node, and reports whether it got to the end.
func (s *scope) neighbours(from ref, side nodes.Side, visit visitor) bool {
	switch from.space() {
	case recorded:
		return s.aroundRecorded(from.recorded(), side, visit)
	case isImplied:
		node := s.implied[from>>2]
		if node.run == nil {
			return s.aroundColumn(node, side, visit) && s.acrossRenames(node.asset, node.text, side, visit)
		} else if node.asset == 0 {
			return s.aroundRun(node.run, side, visit)
		}
		return s.aroundVersion(from, side, visit) && s.acrossRenames(node.asset, "", side, visit) &&
			(side == nodes.Out || s.declaredSources(node.asset, true, visit))
	}
	if s.Peek(from.named()).Class == nodes.Asset {
		return s.aroundAsset(from.named(), side, visit)
	}
	return s.aroundJob(from.named(), side, link{}, visit)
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
	} else if record.Flags&(nodes.Joined|nodes.Faceted) != 0 && s.declares() {
		if kind := s.declaredKind(n); kind != "" {
			return kind
		}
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

// narrowed reports whether the query has times or an environment.
func (s *scope) narrowed() bool { return s.env != "" || s.since != 0 || s.at != math.MaxInt64 }

// outOfScope reports whether the query's times or environment leave a node out.
func (s *scope) outOfScope(r ref) bool {
	if !s.narrowed() {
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
	return s.env != "" && n != 0 && s.Peek(n).Class == nodes.Asset && s.elsewhere(EnvOf(s.tagsOf(n)))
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
	for _, owner := range s.ownersOf(n) {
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

// A refSet is a bitmap in pages, so that it is small for a small walk.
type refSet []*[1 << 8]uint64

func (s refSet) has(r ref) bool {
	return int(r>>14) < len(s) && s[r>>14] != nil && s[r>>14][r>>6&255]&(1<<(r&63)) != 0
}

func (s *refSet) add(r ref) {
	if short := int(r>>14) + 1 - len(*s); short > 0 {
		*s = append(*s, make(refSet, short)...)
	}
	if (*s)[r>>14] == nil {
		(*s)[r>>14] = new([1 << 8]uint64)
	}
	(*s)[r>>14][r>>6&255] |= 1 << (r & 63)
}
