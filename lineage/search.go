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
		f.words, f.slashed = bytes.Fields(f.text), strings.Contains(text, "/")
		if err := cmp.Or(f.amongNodes(ctx), f.amongColumns(ctx)); err != nil {
			return err
		}
		r = f.result()
		s.qualify(r)
		return nil
	})
	return r, err
}

type finder struct {
	*scope
	Query
	text    []byte
	words   [][]byte
	slashed bool
	room    []byte
	// These are where each class was last met.
	assets, jobs, columns place
	// hits is cut to the best whenever it has grown well past the limit.
	hits      []hit
	truncated bool
}

// A place is a namespace. Neighbours mostly share one, so it is searched once for them all.
type place struct {
	known     bool
	namespace []byte
	// lower ends with a slash, and lacks the words.
	lower []byte
	words [][]byte
}

func (p *place) move(namespace []byte, words [][]byte) {
	p.known, p.namespace, p.lower = true, namespace, append(appendLower(p.lower[:0], namespace), '/')
	p.lower = slices.Grow(p.lower, 256) // for a name to follow it
	p.words = slices.DeleteFunc(append(p.words[:0], words...), func(word []byte) bool { return bytes.Contains(p.lower, word) })
}

func (f *finder) wants(kind string) bool { return len(f.Kinds) == 0 || slices.Contains(f.Kinds, kind) }

// amongNodes goes by number, since nodes are stored so, several to a key.
func (f *finder) amongNodes(ctx context.Context) error {
	jobs, plain := f.wants(KindJob), f.wants(kindDataset)
	for n, count := nodes.Number(1), f.scope.Count(); n <= count; n++ {
		if n%4096 == 0 && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		switch r := f.Peek(n); {
		case r.Class == nodes.Job && jobs:
			f.consider(n, r.Class, &f.jobs, r.Namespace, r.Name)
		case r.Class == nodes.Asset && (plain || len(r.Kind) > 0 || r.Flags&nodes.Joined != 0):
			f.consider(n, r.Class, &f.assets, r.Namespace, r.Name)
		}
	}
	return nil
}

func (f *finder) amongColumns(ctx context.Context) error {
	read := 0
	for key := range f.Scan(keyColumn) {
		if read++; !f.wants(KindColumn) || read%4096 == 0 && ctx.Err() != nil {
			break
		}
		at := bytes.IndexByte(key, 0)
		f.consider(nodes.NumberAt(key[at+1:]), columnClass, &f.columns, nil, key[:at])
	}
	return context.Cause(ctx)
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

func (f *finder) consider(n nodes.Number, class nodes.Class, in *place, namespace, name []byte) {
	if !in.known || !bytes.Equal(in.namespace, namespace) {
		in.move(namespace, f.words)
	}
	f.room = appendLower(f.room[:0], name)
	lower := f.room
	for _, word := range in.words {
		// Only a word with a slash can lie across the namespace and the name.
		if !bytes.Contains(lower, word) && (!f.slashed || !bytes.Contains(append(in.lower, lower...), word)) {
			return
		}
	}
	h := hit{3, name, class, n}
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
	if r := f.refOf(h); len(f.Kinds) > 0 && !f.wants(f.kindOf(r)) || f.outOfScope(r) {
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
	if order := cmp.Or(a.rank-b.rank, len(a.name)-len(b.name)); order != 0 {
		return order
	} else if order := cmp.Or(bytes.Compare(a.name, b.name), cmp.Compare(a.class, b.class)); order != 0 {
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
