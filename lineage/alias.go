package lineage

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"lineal/lineage/internal/nodes"
	"lineal/snapshot"
)

// kindAlias is the kind of record that joins two names, or parts them.
const kindAlias = "alias"

// An aliasWord is a person's word on two names, which counts above any facet. Own datasets
// have no namespace.
type aliasWord struct {
	Names [2]Name `json:"names"`
	// Undo says that they are not one asset. It wins over an alias made at the same time.
	Undo     bool          `json:"undo,omitempty"`
	Replaces []snapshot.ID `json:"replaces,omitempty"`
}

// aliasOf returns the alias that a record states, if it is one.
func aliasOf(r *snapshot.Record) (a aliasWord, ok bool) {
	ok = r.Kind == kindAlias && json.Unmarshal(r.Body, &a) == nil &&
		checkText("", a.Names[0].Namespace, a.Names[0].Name, a.Names[1].Namespace, a.Names[1].Name) == nil
	return a, ok
}

func (x *indexer) addAlias(r *snapshot.Record) {
	if a, ok := aliasOf(r); ok {
		x.join(x.asset(a.Names[0]), x.asset(a.Names[1]), string(r.ID[:]), !a.Undo)
		for _, id := range a.Replaces {
			x.tx.Put(keyReplaced+string(id[:]), nil)
		}
	}
}

// join notes a word on two names: that of a record, or else of a symlink.
func (x *indexer) join(a, b nodes.Number, record string, joins bool) {
	for _, pair := range [][2]nodes.Number{{a, b}, {b, a}} {
		if key := keyAlias + pair[0].Key() + pair[1].Key() + record; a != b && x.tx.Get(key) == nil {
			x.tx.Put(key, fmt.Append(nil, joins))
			x.Mark(pair[0], nodes.Joined)
		}
	}
}

// The roles of the first name of a key in a rename.
const roleFormer, roleTarget = "f", "t"

func (x *indexer) rename(former, target nodes.Number) {
	x.ensure(keyAlias + former.Key() + target.Key() + roleFormer)
	x.ensure(keyAlias + target.Key() + former.Key() + roleTarget)
	x.Mark(former, nodes.Joined|nodes.Former)
	x.Mark(target, nodes.Joined)
}

// A tie is all that is said of two names.
type tie struct {
	// heads are the records that no other replaces.
	heads          []snapshot.ID
	undone, linked bool
	// renamed is set for In if the other name became this one, and for Out the other way.
	renamed [2]bool
}

func (s *scope) ties(n nodes.Number) map[nodes.Number]tie {
	ties := map[nodes.Number]tie{}
	for key, joins := range s.Scan(keyAlias + n.Key()) {
		other, record := nodes.NumberAt(key), string(key[len(n.Key()):])
		t := ties[other]
		switch {
		case record == "":
			t.linked = true
		case record == roleTarget:
			t.renamed[nodes.In] = true
		case record == roleFormer:
			t.renamed[nodes.Out] = true
		case s.Get(keyReplaced+record) == nil:
			t.heads, t.undone = append(t.heads, snapshot.ID([]byte(record))), t.undone || string(joins) == "false"
		}
		ties[other] = t
	}
	return ties
}

// joins reports whether a name's tie makes it one asset with the other. A rename does not
// if its former name was renamed to several, as a staging table is.
func (s *scope) joins(n, other nodes.Number, t tie) bool {
	return !t.undone && (t.linked || t.heads != nil || t.renamed[nodes.Out] && !s.isReused(n) || t.renamed[nodes.In] && !s.isReused(other))
}

func (s *scope) isReused(former nodes.Number) bool {
	reused, ok := s.reused[former]
	if !ok {
		targets := 0
		for _, t := range s.ties(former) {
			if t.renamed[nodes.Out] && !t.undone {
				targets++
			}
		}
		reused = targets > 1
		s.reused[former] = reused
	}
	return reused
}

// acrossRenames visits the assets, or their columns of one name, that data went to or came
// from by a rename that joins nothing. Which of it went where is not known.
func (s *scope) acrossRenames(asset nodes.Number, column string, side nodes.Side, visit visitor) bool {
	if s.Peek(asset).Flags&nodes.Joined == 0 {
		return true
	}
	for _, name := range s.names(asset) {
		ties := s.ties(name)
		for _, other := range slices.Sorted(maps.Keys(ties)) {
			if t := ties[other]; !t.renamed[side] || t.undone || s.chief(other) == s.chief(asset) {
				continue
			}
			to := namedRef(s.chief(other))
			if column != "" {
				to = s.column(other, column)
			}
			if !visit(to, link{Edge: nodes.Edge{Evidence: Reported.rank()}, uncertain: true}) {
				return false
			}
		}
	}
	return true
}

// names returns every name of an asset, the one that stands for it first. Names are
// joined at each query and never in the index, so any join can be undone.
func (s *scope) names(n nodes.Number) []nodes.Number {
	if s.Peek(n).Flags&nodes.Joined == 0 {
		return []nodes.Number{n}
	}
	if s.joined[n] != nil {
		return s.joined[n]
	}
	all, met := []nodes.Number{n}, map[nodes.Number]bool{n: true}
	for i := 0; i < len(all); i++ {
		for other, t := range s.ties(all[i]) {
			if !met[other] && s.joins(all[i], other, t) {
				all, met[other] = append(all, other), true
			}
		}
	}
	slices.SortFunc(all, func(a, b nodes.Number) int {
		x, y := s.Read(a), s.Read(b)
		return cmp.Or(min(len(x.Namespace), 1)-min(len(y.Namespace), 1),
			cmp.Compare(x.Flags&nodes.Former, y.Flags&nodes.Former), cmp.Compare(y.Flags&nodes.Stated, x.Flags&nodes.Stated),
			bytes.Compare(x.Namespace, y.Namespace), bytes.Compare(x.Name, y.Name))
	})
	for _, m := range all {
		s.joined[m] = all
	}
	return all
}

// chief returns the name that stands for an asset.
func (s *scope) chief(n nodes.Number) nodes.Number {
	if s.Peek(n).Flags&nodes.Joined == 0 {
		return n
	}
	return s.names(n)[0]
}

func (s *scope) nameOf(n nodes.Number) Name {
	r := s.Peek(n)
	return Name{s.intern(r.Namespace), s.text(r.Name)}
}

func (s *scope) spellings(n nodes.Number) (names []Name) {
	for _, m := range s.names(n) {
		names = append(names, s.nameOf(m))
	}
	return names
}
