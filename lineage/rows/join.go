package rows

import (
	"bytes"
	"fmt"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"lineal/lineage/rows/internal/ids"
)

// maxProduct bounds the links of one id that many rows have and many others give.
const maxProduct = 1 << 30

// A bag holds row numbers: a few with no allocation, and millions in little memory.
type bag struct {
	few  []uint64
	many *roaring64.Bitmap
	size int
}

func (b *bag) add(n uint64) {
	if b.size++; len(b.few) < 4096 {
		b.few = append(b.few, n)
		return
	}
	if b.many == nil {
		b.many = roaring64.New()
	}
	b.many.Add(n)
}

func (b *bag) clear() { *b = bag{few: b.few[:0]} }

func (b *bag) all(yield func(uint64) bool) {
	for _, n := range b.few {
		if !yield(n) {
			return
		}
	}
	if b.many != nil {
		each(b.many)(yield)
	}
}

func each(set *roaring64.Bitmap) func(yield func(uint64) bool) {
	return func(yield func(uint64) bool) {
		for it := set.Iterator(); it.HasNext() && yield(it.Next()); {
		}
	}
}

// A meeting is the rows that have one id, and those that give it as a parent, by input.
type meeting struct {
	id                []byte
	parents, children []bag
	// held are the inputs that have the id.
	held []ids.Scope
}

// join links the rows of each id.
func (w *worker) join(entries records) error {
	r, gaps, found := w.r, int64(0), roaring64.New()
	m := &meeting{parents: make([]bag, len(r.inputs)), children: make([]bag, len(r.inputs))}
	for entry, err := range entries {
		if err != nil {
			return err
		}
		id, role, in, n, serial := splitEntry(entry)
		if !bytes.Equal(id, m.id) {
			if err := w.link(m); err != nil {
				return err
			}
			m.id = append(m.id[:0], id...)
		}
		if role == holder {
			if m.parents[in].add(n); m.parents[in].size == 1 {
				m.held = append(m.held, in)
			}
			continue
		}
		if in == ids.Anywhere && len(m.held) > 1 && len(r.Match) == 0 {
			return fmt.Errorf("the id %.80q, of row %d, is in both %s and %s; write ids as NAME:ID, or say which with --from, twice for a left and a right",
				r.Shown(string(id)), n, r.inputs[m.held[0]].target, r.inputs[m.held[1]].target)
		}
		matched := false
		for _, held := range m.held {
			if in == held || in == ids.Anywhere {
				m.children[held].add(n)
				matched = true
			}
		}
		switch inRange := len(serial) > 0; {
		case inRange && matched:
			found.Add(numberAt(serial))
		case inRange:
			gaps++
		case !matched:
			r.unmatched(id, n)
		}
	}
	r.mu.Lock()
	r.Gaps += gaps
	r.foundRanges.Or(found)
	r.mu.Unlock()
	return w.link(m)
}

// link ends a meeting.
func (w *worker) link(m *meeting) error {
	for _, scope := range m.held {
		in, parents, children := w.r.inputs[scope], &m.parents[scope], &m.children[scope]
		if in.guessed && parents.size > 1 && children.size > 0 {
			return fmt.Errorf("several rows of %s have the same %s, so that may not be its key; name the column with --from-key", in.target, in.by[0])
		} else if min(parents.size, children.size) > 1 && int64(parents.size)*int64(children.size) > maxProduct {
			return fmt.Errorf("%d rows would each have the same %d parents in %s, which is over %d links; match on more columns",
				children.size, parents.size, in.target, maxProduct)
		}
		for child := range children.all {
			for parent := range parents.all {
				if err := w.addLink(scope, child, parent); err != nil {
					return err
				}
			}
			if parents.size > 1024 && w.r.ctx.Err() != nil {
				return w.r.ctx.Err()
			}
		}
		parents.clear()
		children.clear()
	}
	m.held = m.held[:0]
	return nil
}

func (w *worker) addLink(in ids.Scope, child, parent uint64) error {
	w.entry = appendNumber(appendNumber(append(w.entry[:0], byte(in)), child), parent)
	if err := w.parents.Add(w.entry); err != nil {
		return err
	}
	return w.children.Add(appendNumber(appendNumber(w.entry[:1], parent), child))
}
