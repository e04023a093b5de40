package numeric

import (
	"cmp"
	"slices"
)

// A member is a key, and its tokens from the colon to the mark after its value.
type member struct {
	key     token
	meaning string
	rest    []token
}

// reordered compares the rest of two objects, from the keys x and y on, in memory.
func (w walk) reordered(x, y token) error {
	as, errA := w.a.members(x)
	bs, errB := w.b.members(y)
	if err := cmp.Or(errA, errB); err != nil {
		return err
	}
	for i := range max(len(as), len(bs)) {
		if i == len(bs) || i < len(as) && as[i].meaning < bs[i].meaning {
			return onlyIn(w.into(step{key: as[i].key}).place(as[i].key), true)
		} else if i == len(as) || as[i].meaning != bs[i].meaning {
			return onlyIn(w.into(step{key: bs[i].key}).place(x), false)
		}
		w.a, w.b = &tokens{held: as[i].rest}, &tokens{held: bs[i].rest}
		if err := w.member(as[i].key); err != nil {
			return err
		}
		for _, left := range [][]token{w.a.held, w.b.held} {
			if len(left) > 1 {
				return malformed(left[0])
			}
		}
	}
	return nil
}

// members reads the rest of an object whose key has just been read, and sorts it.
// Members with one key keep their order, since the last is the one that counts.
func (s *tokens) members(key token) (all []member, err error) {
	rest, err := s.rest()
	if err != nil {
		return nil, err
	}
	if last := rest[len(rest)-1]; last.text != "}" {
		return nil, malformed(last)
	}
	for start, depth, i := 0, 0, 0; i < len(rest); i++ {
		switch t := rest[i]; {
		case i < start:
			if key = t; !key.isString() || !key.isScalar() {
				return nil, malformed(key)
			}
		case depth == 0 && (t.text == "," || t.closes()):
			all, start = append(all, member{key, key.meaning(), rest[start : i+1]}), i+2
		case t.opens():
			depth++
		case t.closes():
			depth--
		}
	}
	slices.SortStableFunc(all, func(a, b member) int { return cmp.Compare(a.meaning, b.meaning) })
	return all, nil
}
