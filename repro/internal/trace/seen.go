//go:build linux && (amd64 || arm64)

package trace

import (
	"hash/maphash"
	"strings"
)

// seen tells repeats from news. It keeps 64-bit hashes, about 30 bytes an event, and
// takes one of a million events for another once in 30 million runs.
type seen struct {
	seed     maphash.Seed
	clock    uint64            // counts, from 1, the events that change what a path means
	admitted map[uint64]uint64 // the clock when an event last counted
	changed  map[uint64]uint64 // the clock when a path last changed its meaning
}

func newSeen() *seen {
	return &seen{seed: maphash.MakeSeed(), clock: 1, admitted: map[uint64]uint64{}, changed: map[uint64]uint64{}}
}

// admit reports whether e is news, and remembers it.
func (s *seen) admit(e *Event) bool {
	switch e.Op {
	case Exec:
		return true
	case Remove, Rename, Link:
		s.change(e.Place, e.To)
		return true
	}
	key := s.key(e)
	if at := s.admitted[key]; at != 0 && !s.changedSince(at, e.Path) && !s.changedSince(at, e.Real) {
		return false
	}
	if e.Op == Replace {
		s.change(e.Place)
	}
	s.admitted[key] = s.clock
	return true
}

func (s *seen) key(e *Event) uint64 {
	type identity struct {
		op               Op
		process          int
		path, real, note string
	}
	id := identity{op: e.Op, path: e.Path, real: e.Real, note: e.Note}
	// Each interpreter's imports say which environment it ran in.
	if e.Op == Read && (strings.HasSuffix(e.Path, ".py") || strings.HasSuffix(e.Path, ".pyc")) {
		id.process = e.Process
	}
	return maphash.Comparable(s.seed, id)
}

func (s *seen) change(places ...Place) {
	s.clock++
	for _, p := range places {
		s.changed[maphash.String(s.seed, p.Path)] = s.clock
		s.changed[maphash.String(s.seed, p.Real)] = s.clock
	}
}

// changedSince looks at path and at each folder above it.
func (s *seen) changedSince(clock uint64, path string) bool {
	for ; path != "" && clock < s.clock; path = path[:max(strings.LastIndexByte(path, '/'), 0)] {
		if s.changed[maphash.String(s.seed, path)] > clock {
			return true
		}
	}
	return false
}
