package journal

import (
	"encoding/binary"
	"math"
	"slices"
)

// A Series reads the keys that are one letter and a number of four bytes, big-endian.
// It gives what Get does, with the same checks. Where the numbers have no gaps, a number
// says which leaf and which item to read, and no page is searched.
type Series struct {
	tx     *Tx
	letter byte
	// shelves are in order.
	shelves []shelf
	// warmed keeps the reads of warm from being compiled away.
	warmed byte
}

// A shelf is a branch whose children are leaves. Each leaf begins at one of firsts, and
// the last ends before end.
type shelf struct {
	branch page
	firsts []uint32
	end    uint32
}

// Series returns a reader for the keys of one letter, valid while the transaction is.
func (tx *Tx) Series(letter byte) *Series { return &Series{tx: tx, letter: letter} }

const seriesKeySize = 5

func (s *Series) key(n uint32) []byte {
	return []byte{s.letter, byte(n >> 24), byte(n >> 16), byte(n >> 8), byte(n)}
}

func (s *Series) has(key []byte) bool { return len(key) == seriesKeySize && key[0] == s.letter }

// number takes a key of another letter to lie at one end of the series.
func (s *Series) number(key []byte) uint32 {
	if s.has(key) {
		return binary.BigEndian.Uint32(key[1:])
	} else if len(key) > 0 && key[0] > s.letter {
		return math.MaxUint32
	}
	return 0
}

// Get returns the value of a number, or nil if there is none.
func (s *Series) Get(n uint32) []byte { return s.read(n, s.guess(n)) }

// A place is where a number lies if none is missing before it. It may have no branch.
type place struct {
	branch      page
	child, item int
}

func (s *Series) read(n uint32, at place) []byte {
	if len(s.tx.changes) > 0 {
		if value, ok := s.tx.changes[string(s.key(n))]; ok {
			return value
		}
	}
	if at.branch != nil {
		if leaf := s.tx.pages.child(at.branch, at.child); leaf.kind() == leafPage && at.item < leaf.count() {
			if key := leaf.key(at.item); s.has(key) && s.number(key) == n {
				value, _ := unseal(key, leaf.value(at.item))
				return value
			}
		}
	}
	return s.tx.Get(string(s.key(n)))
}

func (s *Series) guess(n uint32) place {
	at := lastAtMost(uint64(n), len(s.shelves)+1, func(i int) uint64 { return uint64(s.shelves[i-1].end) })
	if at == len(s.shelves) || s.shelves[at].firsts[0] > n {
		found, ok := s.shelfOf(n)
		if !ok {
			return place{}
		}
		s.shelves = slices.Insert(s.shelves, at, found)
	}
	firsts := s.shelves[at].firsts
	child := lastAtMost(uint64(n), len(firsts), func(i int) uint64 { return uint64(firsts[i]) })
	return place{s.shelves[at].branch, child, int(min(n-firsts[child], math.MaxUint16))}
}

func (s *Series) shelfOf(n uint32) (found shelf, ok bool) {
	if s.tx.pages.root.kind() == leafPage {
		return found, false
	}
	steps := s.tx.pages.descend(s.key(n)).steps
	branch := steps[len(steps)-2].page
	found = shelf{branch, make([]uint32, branch.count()), math.MaxUint32}
	for i := range found.firsts {
		found.firsts[i] = s.number(branch.key(i))
	}
	for _, above := range steps[:len(steps)-2] {
		if above.has(above.index + 1) {
			found.end = s.number(above.page.key(above.index + 1))
		}
	}
	return found, found.firsts[0] <= n && n < found.end
}

// SeriesBatch is how many numbers GetEach reads together.
const SeriesBatch = 32

// GetEach calls found with what Get gives for each number, and is quicker.
func (s *Series) GetEach(numbers []uint32, found func(n uint32, value []byte)) {
	var places [SeriesBatch]place
	for batch := range slices.Chunk(numbers, SeriesBatch) {
		for i, n := range batch {
			places[i] = s.guess(n)
		}
		s.warm(places[:len(batch)])
		for i, n := range batch {
			found(n, s.read(n, places[i]))
		}
	}
}

// warm brings values into the processor's cache. Its reads do not depend on each other, so
// they wait for memory together, where those of Get wait in turn.
func (s *Series) warm(places []place) {
	const line, most = 64, 1024
	ps := s.tx.pages
	var room [SeriesBatch]struct{ leaf, from, to uint64 }
	spans := room[:0]
	for _, at := range places {
		if at.branch != nil && pageHeaderSize+(at.item+1)*itemSize <= ps.size {
			if id := at.branch.childID(at.child); id < ps.count {
				span := &room[len(spans)]
				span.leaf = id * uint64(ps.size)
				span.from, spans = span.leaf+uint64(pageHeaderSize+at.item*itemSize), room[:len(spans)+1]
			}
		}
	}
	var sum byte
	for i := range spans {
		span := &spans[i]
		item := ps.data[span.from:][:itemSize]
		// The leaf's first key, which is checked, follows its items.
		sum += ps.data[span.leaf] + ps.data[span.leaf+2*line]
		span.from += uint64(binary.NativeEndian.Uint32(item[4:]))
		span.to = span.from + uint64(binary.NativeEndian.Uint32(item[12:]))
	}
	for _, span := range spans {
		for at, end := span.from, min(span.to+line, span.from+most, uint64(len(ps.data))); at < end; at += line {
			sum += ps.data[at]
		}
	}
	s.warmed += sum
}
