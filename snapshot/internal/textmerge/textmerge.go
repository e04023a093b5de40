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
// whichever is first. It fails unless an unchanged line lies between any two that differ.
func Merge(base, a, b []byte) (merged []byte, ok bool) {
	lines := slices.Collect(bytes.Lines(base))
	ofA, ofB := edits(base, a), edits(base, b)
	// The edits are read from a printed diff, so each side must come out of its own.
	if !bytes.Equal(apply(lines, ofA), a) || !bytes.Equal(apply(lines, ofB), b) {
		return nil, false
	}
	all := slices.Concat(ofA, ofB)
	slices.SortFunc(all, func(x, y edit) int { return x.start - y.start })
	all = slices.CompactFunc(all, func(x, y edit) bool { return x.start == y.start && x.end == y.end && bytes.Equal(x.text, y.text) })
	for i := 1; i < len(all); i++ {
		if all[i].start <= all[i-1].end {
			return nil, false
		}
	}
	return apply(lines, all), true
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
