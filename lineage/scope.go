package lineage

import (
	"math"
	"strings"

	"lineal/lineage/internal/nodes"
	"lineal/objstore/journal"
)

// A scope is the graph as one query sees it, for the length of one transaction. It
// knows the neighbours of every kind of node, and a walk does the rest.
type scope struct {
	edges
	*nodes.Table
	Query
	own string
	// at and since are the query's times, in Unix nanoseconds.
	at, since int64
	// skip, if set, spares the work of checking an edge to a node.
	skip func(ref) bool

	groups    map[string][]number
	joined    map[nodes.Number][]nodes.Number
	runs      map[nodes.Number][]*nodes.Run
	folds     map[nodes.Number]*refolded
	timelines map[nodes.Number]*timeline
	stated    map[string]*Columns
	implied   []implied
	refs      map[implied]ref
	strings   map[string]string
	// interned has the last two strings that intern found, since a walk alternates between
	// the namespaces of assets and of jobs.
	interned [2]string
	// texts has room for the next names.
	texts *strings.Builder
}

func newScope(tx *journal.Tx, own string, q Query) *scope {
	s := &scope{edges: edges{tx}, Table: nodes.Open(tx), Query: q, own: own, at: math.MaxInt64}
	s.forget()
	if !q.At.IsZero() {
		s.at = nanoseconds(q.At)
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
	s.implied, s.refs, s.strings = nil, map[implied]ref{}, map[string]string{}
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
	uncertain, past, byTime, masked bool
	transformation                  string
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
			return s.aroundColumn(node, side, visit)
		} else if node.asset == 0 {
			return s.aroundRun(node.run, side, visit)
		}
		return s.aroundVersion(from, side, visit)
	}
	if s.Peek(from.named()).Class == nodes.Asset {
		return s.aroundAsset(from.named(), side, visit)
	}
	return s.aroundJob(from.named(), side, link{}, visit)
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
