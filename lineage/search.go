package lineage

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"lineal/lineage/internal/nodes"
)

// Search returns the assets, jobs and columns whose names hold every word of a text,
// whatever its case. A word may be in a namespace instead. Whole names come first, then
// those that begin or end with the text, then the shortest. Of the query, only Kinds, Env
// and Limit count. It reads every name.
func (g *Graph) Search(ctx context.Context, text string, q Query) (r *Result, err error) {
	err = g.explore(ctx, Query{Env: q.Env}, func(s *scope) error {
		f := &finder{scope: s, Query: q, text: []byte(strings.ToLower(strings.TrimSpace(text)))}
		f.words = bytes.Fields(f.text)
		read := 0
		going := func() bool { read++; return read%4096 != 0 || ctx.Err() == nil }
		for _, class := range []nodes.Class{nodes.Asset, nodes.Job} {
			s.Names(class, func(n nodes.Number, namespace, name []byte) bool {
				f.consider(n, class, namespace, name)
				return going()
			})
		}
		for key := range s.Scan(keyColumn) {
			if at := bytes.IndexByte(key, 0); going() {
				f.consider(nodes.NumberAt(key[at+1:]), columnClass, nil, key[:at])
			}
		}
		r = f.result()
		s.qualify(r)
		return context.Cause(ctx)
	})
	return r, err
}

type finder struct {
	*scope
	Query
	text  []byte
	words [][]byte
	room  []byte
	// hits is cut to the best whenever it has grown well past the limit.
	hits      []hit
	truncated bool
}

type hit struct {
	// rank is lower for a better one.
	rank  int
	name  []byte
	class nodes.Class
	n     nodes.Number
}

func appendLower(to, text []byte) []byte {
	start := len(to)
	for _, b := range text {
		if b >= utf8.RuneSelf {
			return append(to[:start], bytes.ToLower(text)...)
		} else if 'A' <= b && b <= 'Z' {
			b += 'a' - 'A'
		}
		to = append(to, b)
	}
	return to
}

func (f *finder) consider(n nodes.Number, class nodes.Class, namespace, name []byte) {
	f.room = append(appendLower(f.room[:0], namespace), '/')
	start := len(f.room)
	f.room = appendLower(f.room, name)
	for _, word := range f.words {
		if !bytes.Contains(f.room, word) {
			return
		}
	}
	h, lower := hit{3, name, class, n}, f.room[start:]
	if bytes.Equal(lower, f.text) {
		h.rank = 0
	} else if bytes.HasPrefix(lower, f.text) || bytes.HasSuffix(lower, f.text) {
		h.rank = 1
	} else if bytes.Contains(lower, f.text) {
		h.rank = 2
	}
	if f.truncated && f.order(h, f.hits[f.Limit-1]) > 0 {
		return
	}
	if r := f.refOf(h); len(f.Kinds) > 0 && !slices.Contains(f.Kinds, f.kindOf(r)) || f.outOfScope(r) {
		return
	}
	if f.hits = append(f.hits, h); f.Limit > 0 && len(f.hits) > 2*f.Limit+64 {
		f.trim()
	}
}

func (f *finder) refOf(h hit) ref {
	if h.class == columnClass {
		return f.column(h.n, string(h.name))
	}
	return namedRef(f.chief(h.n))
}

func (f *finder) order(a, b hit) int {
	if order := cmp.Or(a.rank-b.rank, len(a.name)-len(b.name), bytes.Compare(a.name, b.name), cmp.Compare(a.class, b.class)); order != 0 {
		return order
	}
	return strings.Compare(f.nameOf(a.n).String(), f.nameOf(b.n).String())
}

// trim keeps the best hit of each node.
func (f *finder) trim() {
	slices.SortFunc(f.hits, f.order)
	met := map[ref]bool{}
	f.hits = slices.DeleteFunc(f.hits, func(h hit) bool {
		r := f.refOf(h)
		again := met[r]
		met[r] = true
		return again
	})
	if f.Limit > 0 && len(f.hits) > f.Limit {
		f.hits, f.truncated = f.hits[:f.Limit], true
	}
}

func (f *finder) result() *Result {
	f.trim()
	r := &Result{Nodes: []*Node{}, Edges: []Edge{}, Truncated: f.truncated}
	for _, h := range f.hits {
		r.Nodes = append(r.Nodes, f.nodeAt(f.refOf(h)))
	}
	return r
}
