package ids

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// maxRange bounds the ids of one range, each of which is looked for.
const maxRange = 1_000_000_000

// A Range is the ids that have one stem, and then each number from First to Last.
type Range struct {
	First, Last uint64

	stem string
	// width is how many digits zeros fill a number out to.
	width int
}

// Append appends the id that has a number.
func (r Range) Append(to []byte, n uint64) []byte {
	var room [20]byte
	digits := strconv.AppendUint(room[:0], n, 10)
	to = append(to, r.stem...)
	for range r.width - len(digits) {
		to = append(to, '0')
	}
	return append(to, digits...)
}

func (r Range) String() string {
	return string(r.Append(append(r.Append(nil, r.First), ".."...), r.Last))
}

// rangeOf reads the two ends of a range. The last may leave out the stem.
func rangeOf(first, last string) (r Range, ok bool) {
	const digits = "0123456789"
	r.stem = strings.TrimRight(first, digits)
	first, last = first[len(r.stem):], strings.TrimPrefix(last, r.stem)
	if strings.HasPrefix(first, "0") {
		r.width = len(first)
	}
	var firstErr, lastErr error
	r.First, firstErr = strconv.ParseUint(first, 10, 64)
	r.Last, lastErr = strconv.ParseUint(last, 10, 64)
	return r, firstErr == nil && lastErr == nil
}

func (p *Parser) span(in Scope, r Range) error {
	if r.Last < r.First || r.Last-r.First >= maxRange {
		return fmt.Errorf("the range %.200s runs backwards, or has over %d ids; mend it, or use the id of a batch with --from-key", r, maxRange)
	}
	return p.Range(in, r)
}

// bounds reads a range that is an object, such as a Kafka partition's offsets.
func (p *Parser) bounds(in Scope, members map[string]any) error {
	stem, last, known := "", members["to"], 2
	if members["partition"] != nil {
		stem, known = fmt.Sprint(members["partition"], ":"), 3
	}
	open := last == nil
	if open {
		last = members["until"]
	}
	for _, value := range members {
		if value != nil {
			known--
		}
	}
	r, ok := rangeOf(stem+fmt.Sprint(members["from"]), fmt.Sprint(last))
	switch {
	case !ok || known != 0:
		return errors.New(`a range has "from", then "to" or "until", which end in numbers, and may have a "partition" and a "topic"`)
	case open && r.Last == r.First:
		return nil
	case open && r.Last > r.First:
		r.Last--
	}
	return p.span(in, r)
}
