package redact

import (
	"cmp"
	"slices"
	"strings"
	"sync"
)

// A rule sees only this much on each side of its prefix. That is what lets a
// stream be masked piece by piece with the same result as all at once.
const (
	lookBehind = 256
	lookAhead  = 16 << 10 // room for a 16,384-bit private key
)

// A span is where a secret lies in a text.
type span struct {
	start, end int
	kind       kind
	hint       string // the name beside it, or what its shape is called
	known      *known // if kind is byValue
}

// A kind says what gave a secret away.
type kind int

const (
	byValue kind = iota
	byName
	byNameInCall // f(password=word), where word may as well be a variable
	byShape
	byArmour
	byURLPassword
	byURLUser
	byURLPart // in the path or the query
)

// A rule finds the secrets that are signalled by one prefix.
type rule struct {
	prefix string
	// find is given the text before the prefix and the text from it on, and
	// returns a span within the latter. If it is nil, prefix is a known value.
	find  func(before, text string) (span, bool)
	known known
}

// A scanner applies many rules in one pass. It never changes once made.
type scanner struct {
	filter   [1 << 16]bool // by the hash of a prefix's first three bytes
	rules    [256][]rule   // by first byte
	hasShort bool          // a prefix is too short for the filter
	ahead    int           // the most that any rule reads
}

var builtIn = sync.OnceValue(func() *scanner { return newScanner(builtInRules()) })

func builtInRules() []rule {
	return slices.Concat(urlRules(), shapeRules(), nameRules(findNamed))
}

func newScanner(rules []rule) *scanner {
	sc := &scanner{ahead: lookAhead}
	for _, r := range rules {
		if len(r.prefix) < 3 {
			sc.hasShort = true
		} else {
			sc.filter[hash(r.prefix)] = true
		}
		sc.rules[r.prefix[0]] = append(sc.rules[r.prefix[0]], r)
		sc.ahead = max(sc.ahead, len(r.prefix))
	}
	return sc
}

func hash(s string) uint16 {
	return uint16((uint32(s[2])<<16 | uint32(s[1])<<8 | uint32(s[0])) * 2654435761 >> 16)
}

// scan adds to spans the secrets whose prefix starts in text[from:to], and
// sorts them. They may overlap.
func (sc *scanner) scan(spans []span, text string, from, to int) []span {
	for at := sc.next(text, from, to); at < to; at = sc.next(text, at+1, to) {
		rest := text[at:]
		for i := range sc.rules[rest[0]] {
			r := &sc.rules[rest[0]][i]
			if !strings.HasPrefix(rest, r.prefix) {
				continue
			}
			if r.find == nil {
				spans = append(spans, span{start: at, end: at + len(r.prefix), hint: r.known.name, known: &r.known})
			} else if found, ok := r.find(text[max(0, at-lookBehind):at], head(rest, lookAhead)); ok {
				found.start, found.end = at+found.start, at+found.end
				spans = append(spans, found)
			}
		}
	}
	sortSpans(spans)
	return spans
}

// next skips the offsets at which no prefix can start.
func (sc *scanner) next(text string, at, to int) int {
	if sc.hasShort {
		return at
	}
	for end := min(to, len(text)-2); at < end; at++ {
		if sc.filter[hash(text[at:at+3])] {
			return at
		}
	}
	return to
}

// stored returns the secrets in a text that a replay needs. A false alarm there
// makes the user supply a value, so guesses are left out.
func (sc *scanner) stored(text string) []span {
	return slices.DeleteFunc(sc.scan(nil, text, 0, len(text)), func(s span) bool { return s.kind == byNameInCall })
}

func sortSpans(spans []span) {
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Or(a.start-b.start, b.end-a.end) })
}

// merged sorts spans and joins those that overlap.
func merged(spans []span) []span {
	sortSpans(spans)
	var out []span
	for _, s := range spans {
		if last := len(out) - 1; last >= 0 && s.start < out[last].end {
			out[last].end = max(out[last].end, s.end)
		} else {
			out = append(out, s)
		}
	}
	return out
}
