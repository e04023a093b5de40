//go:build linux && (amd64 || arm64)

package trace

import (
	"hash/maphash"
	"strings"
)

// maxSeen bounds what is remembered, at about 80 MB. Past it all is forgotten, and so
// reported once more. The 1.3 million images of ImageNet fit.
const maxSeen = 1 << 21

// seen tells repeats from news. It keeps 64-bit hashes, about 30 bytes an event, and
// takes one of a million events for another once in 30 million runs.
type seen struct {
	seed                  maphash.Seed
	limit                 int
	clock                 uint64            // counts, from 1, new inputs and changes of what a path means
	lastInput, lastChange uint64            // the clock at the latest of each
	admitted              map[uint64]uint64 // the clock when an event last counted
	changed               map[uint64]uint64 // the clock when a path last changed its meaning
}

func newSeen() *seen {
	return &seen{seed: maphash.MakeSeed(), limit: maxSeen, clock: 1, admitted: map[uint64]uint64{}, changed: map[uint64]uint64{}}
}

// admit reports whether e is news, and remembers it.
func (s *seen) admit(e *Event) bool {
	if len(s.admitted)+len(s.changed) >= s.limit {
		s.admitted, s.changed = map[uint64]uint64{}, map[uint64]uint64{}
	}
	switch e.Op {
	case Exec:
		return true
	case Remove, Rename, Link:
		s.change(e.Place, e.To)
		return true
	}
	key := s.key(e)
	switch at := s.admitted[key]; {
	case at != 0 && !s.changedSince(at, e.Path) && !s.changedSince(at, e.Real):
		// A new input may have its whole folder being saved, which a change must wait for.
		if !e.Op.Changes() || at >= s.lastInput {
			return false
		}
	case e.Op == Replace:
		s.change(e.Place)
	case e.Op == Read || e.Op == List:
		s.clock++
		s.lastInput = s.clock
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
	s.lastChange = s.clock
	for _, p := range places {
		s.changed[maphash.String(s.seed, p.Path)] = s.clock
		s.changed[maphash.String(s.seed, p.Real)] = s.clock
	}
}

// changedSince looks at path and at each folder above it.
func (s *seen) changedSince(clock uint64, path string) bool {
	for ; path != "" && clock < s.lastChange; path = path[:max(strings.LastIndexByte(path, '/'), 0)] {
		if s.changed[maphash.String(s.seed, path)] > clock {
			return true
		}
	}
	return false
}
