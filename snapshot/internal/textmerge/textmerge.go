// Package textmerge joins two sets of changes to the lines of one text.
package textmerge

import (
	"bytes"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/diff"
)

// IsText reports whether data is UTF-8 with no NUL.
func IsText(data []byte) bool { return utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 }

// An edit puts text in place of the lines of the base from start up to end.
type edit struct {
	start, end int
	text       []byte
}

// Merge returns base with the changes that led to a and those that led to b, the same
// whichever is first. It fails unless an unchanged line lies between any two that differ,
// wherever among equal lines each may have been made.
func Merge(base, a, b []byte) (merged []byte, ok bool) {
	lines := slices.Collect(bytes.Lines(base))
	ofA, ofB := edits(base, a), edits(base, b)
	// The edits are read from a printed diff, so each side must come out of its own.
	if !bytes.Equal(apply(lines, ofA), a) || !bytes.Equal(apply(lines, ofB), b) {
		return nil, false
	}
	if touch(reaches(lines, ofA), reaches(lines, ofB)) {
		return nil, false
	}
	all := slices.Concat(ofA, ofB)
	slices.SortFunc(all, func(x, y edit) int { return x.start - y.start })
	all = slices.CompactFunc(all, edit.equal)
	return apply(lines, all), true
}

// A reach is the lines of the base, from first up to last, where an edit may have been made.
type reach struct {
	edit
	first, last int
}

// reaches widens each edit that adds or removes lines over the neighbours that equal
// one of its own, since a diff cannot tell which of those came or went.
func reaches(lines [][]byte, edits []edit) (all []reach) {
	for i, e := range edits {
		r, added := reach{e, e.start, e.end}, slices.Collect(bytes.Lines(e.text))
		if len(added) != e.end-e.start {
			own := map[string]bool{}
			for _, line := range slices.Concat(added, lines[e.start:e.end]) {
				own[string(line)] = true
			}
			for r.first > 0 && (i == 0 || r.first > edits[i-1].end) && own[string(lines[r.first-1])] {
				r.first--
			}
			for r.last < len(lines) && (i == len(edits)-1 || r.last < edits[i+1].start) && own[string(lines[r.last])] {
				r.last++
			}
		}
		all = append(all, r)
	}
	return all
}

// touch reports whether an edit of one side may meet one of the other, unless they are
// surely the same edit.
func touch(a, b []reach) bool {
	for _, x := range a {
		for len(b) > 0 && b[0].last < x.first {
			b = b[1:]
		}
		for i := 0; i < len(b) && b[i].first <= x.last; i++ {
			if !x.equal(b[i].edit) || x.first != x.start || x.last != x.end {
				return true
			}
		}
	}
	return false
}

func (e edit) equal(other edit) bool {
	return e.start == other.start && e.end == other.end && bytes.Equal(e.text, other.text)
}

func apply(lines [][]byte, edits []edit) []byte {
	var out []byte
	at := 0
	for _, e := range append(slices.Clip(edits), edit{start: len(lines), end: len(lines)}) {
		for ; at < e.start; at++ {
			out = append(out, lines[at]...)
		}
		out, at = append(out, e.text...), e.end
	}
	return out
}

// edits returns, in order, those that turn base into changed. The diff is anchored on
// lines that occur once, as a table's rows do, and takes O(n log n) time.
func edits(base, changed []byte) (all []edit) {
	_, hunks, _ := bytes.Cut(diff.Diff("", base, "", changed), []byte("+++ \n"))
	at, open, last := 0, false, byte(0)
	for line := range bytes.Lines(hunks) {
		switch line[0] {
		case '@':
			_, _ = fmt.Sscanf(string(line), "@@ -%d", &at)
			at, open = max(at-1, 0), false
		case ' ':
			at, open = at+1, false
		case '\\': // the line before has no end
			if last == '+' {
				e := &all[len(all)-1]
				e.text = e.text[:len(e.text)-1]
			}
		default:
			if !open {
				all, open = append(all, edit{start: at, end: at}), true
			}
			if e := &all[len(all)-1]; line[0] == '+' {
				e.text = append(e.text, line[1:]...)
			} else {
				at++
				e.end = at
			}
		}
		last = line[0]
	}
	return all
}
