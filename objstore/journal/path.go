package journal

import (
	"bytes"
	"slices"
	"sort"
)

// A path leads from the table's root to one item. Past an end of the table, its last
// index is one beyond the page's items.
type path struct {
	pages *pages
	steps []step
}

type step struct {
	page  page
	index int
}

// maxDepth is more than a tree of two children a page reaches, so only a cycle does.
const maxDepth = 64

func (p *path) last() *step { return &p.steps[len(p.steps)-1] }

// descend returns the path to the leaf where bbolt would put key, and to the first
// item there that is not below it.
func (ps *pages) descend(key []byte) *path {
	return (&path{pages: ps, steps: make([]step, 0, 4)}).descend(key)
}

// descend leads a path to another key.
func (p *path) descend(key []byte) *path {
	ps := p.pages
	p.steps = p.steps[:0]
	for at := ps.root; ; {
		if at.kind() == leafPage {
			p.steps = append(p.steps, step{at, sort.Search(at.count(), func(i int) bool { return bytes.Compare(at.key(i), key) >= 0 })})
			return p
		}
		exact := false
		i := sort.Search(at.count(), func(i int) bool {
			order := bytes.Compare(at.key(i), key)
			exact = exact || order == 0
			return order >= 0
		})
		if !exact && i > 0 {
			i--
		}
		must(len(p.steps) < maxDepth)
		p.steps, at = append(p.steps, step{at, i}), ps.child(at, i)
	}
}

// settle takes a path that descend left at the end of a leaf on to the next one.
func (p *path) settle(key []byte) {
	if s := p.last(); s.index == s.page.count() && p.turn(+1) {
		must(bytes.Compare(p.last().page.key(0), key) > 0)
	}
}

// item returns the item that a path to a leaf leads to, or nil past an end.
func (p *path) item() (key, value []byte) {
	if s := p.last(); s.has(s.index) {
		return s.page.key(s.index), s.page.value(s.index)
	}
	return nil, nil
}

func (s *step) has(index int) bool { return index >= 0 && index < s.page.count() }

// move goes to the next item if by is +1, and to the one before if it is -1.
func (p *path) move(by int) {
	if s := p.last(); s.has(s.index+by) || !p.turn(by) {
		s.index = min(max(s.index+by, -1), s.page.count())
	}
}

// turn goes to the near end of the neighbouring page at the same depth, and reports
// whether there is one.
func (p *path) turn(by int) bool {
	fork := len(p.steps) - 2
	for fork >= 0 && !p.steps[fork].has(p.steps[fork].index+by) {
		fork--
	}
	if fork < 0 {
		return false
	}
	p.steps[fork].index += by
	for i := fork + 1; i < len(p.steps); i++ {
		s := step{page: p.pages.child(p.steps[i-1].page, p.steps[i-1].index)}
		if must(s.page.kind() == p.steps[i].page.kind()); by < 0 {
			s.index = s.page.count() - 1
		}
		p.steps[i] = s
	}
	return true
}

// checkPuts is checkPut for keys in order. Those between two of one leaf go there too.
func (ps *pages) checkPuts(keys [][]byte) {
	var between func(low, high int, first, last *byte)
	between = func(low, high int, first, last *byte) {
		if first != last && high-low > 1 {
			middle := (low + high) / 2
			leaf := ps.checkPut(keys[middle])
			between(low, middle, first, leaf)
			between(middle, high, leaf, last)
		}
	}
	if last := len(keys) - 1; last >= 0 {
		between(0, last, ps.checkPut(keys[0]), ps.checkPut(keys[last]))
	}
}

// checkPut checks the pages that bbolt will copy and free when key is set, and returns
// the first byte of its leaf.
func (ps *pages) checkPut(key []byte) (leaf *byte) {
	p := ps.descend(key)
	for _, s := range p.steps {
		ps.check(s.page)
	}
	leaf = &p.last().page[0]
	p.settle(key)
	return leaf
}

// checkDelete follows checkPut for a deletion. Bbolt then joins a page that has become
// small to a neighbour, and a branch to one more for as long as it stays small.
func (ps *pages) checkDelete(key []byte) {
	steps := ps.descend(key).steps
	for depth := 2; depth <= len(steps); depth++ {
		for _, by := range []int{-1, +1} {
			for p := (&path{ps, slices.Clone(steps[:depth])}); p.turn(by); {
				next := p.last().page
				if used := ps.check(next); next.kind() == leafPage || used > ps.size/3 && next.count() > 3 {
					break
				}
			}
		}
	}
}
