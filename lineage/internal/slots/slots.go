// Package slots has a map from small numbers, for the inner loops of walks and of
// indexing. It never deletes, which lets a look-up be one multiplication and a read or two.
package slots

import "math/bits"

// A Map takes any key but the greatest. Its zero value is empty.
type Map[V any] struct {
	// slots are at most half full, and a power of two.
	slots []slot[V]
	used  int
}

type slot[V any] struct {
	// mark is the key and one, so that zero is a free slot.
	mark  uint32
	value V
}

// find returns the slot that has a mark, or else the free one where it belongs.
func (m *Map[V]) find(mark uint32) *slot[V] {
	const golden = 0x9e3779b1
	i, _ := bits.Mul32(mark*golden, uint32(len(m.slots)))
	for ; m.slots[i].mark != mark && m.slots[i].mark != 0; i = (i + 1) & uint32(len(m.slots)-1) {
	}
	return &m.slots[i]
}

// Get returns the value of a key, if it has one.
func (m *Map[V]) Get(key uint32) (value V, ok bool) {
	if m.used == 0 {
		return value, false
	}
	s := m.find(key + 1)
	return s.value, s.mark != 0
}

// Set gives a key its value.
func (m *Map[V]) Set(key uint32, value V) {
	if 2*m.used >= len(m.slots) {
		old := m.slots
		m.slots = make([]slot[V], max(16, 4*len(old)))
		for _, s := range old {
			if s.mark != 0 {
				*m.find(s.mark) = s
			}
		}
	}
	s := m.find(key + 1)
	if s.mark == 0 {
		m.used++
	}
	*s = slot[V]{key + 1, value}
}
