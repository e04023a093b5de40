package snapshot

import (
	"bytes"
	"strconv"
	"strings"
	"time"

	"lineal/snapshot/internal/scalar"
)

// PlainKey returns one value of a row's key in the form by which every command tells rows
// apart. That is its text, except that a whole number loses the ".0" that a column of floats
// gives it, and a time has one spelling. It may share the value's bytes.
func PlainKey(value []byte) []byte {
	if n := len(value); n >= len(time.DateOnly) && value[4] == '-' {
		if at, _, ok := scalar.Time(value); ok {
			return time.Unix(at.Seconds, at.Nanos).UTC().AppendFormat(make([]byte, 0, 32), time.RFC3339Nano)
		}
	}
	end := len(value)
	for end > 0 && value[end-1] == '0' {
		end--
	}
	if end < 2 || end == len(value) || value[end-1] != '.' || !isDigits(bytes.TrimPrefix(value[:end-1], []byte("-"))) {
		return value
	}
	return value[:end-1]
}

// AppendLooseKey appends a form that is also equal for keys which may or may not be one: those
// that differ only in leading zeros, the notation of a number, case, or spaces around them.
func AppendLooseKey(to, value []byte) []byte {
	value = PlainKey(bytes.TrimSpace(value))
	if isDigits(value) {
		for len(value) > 1 && value[0] == '0' {
			value = value[1:]
		}
		return append(to, value...)
	}
	start, numeric := len(to), len(value) <= 32
	for _, c := range value {
		switch {
		case c >= 0x80:
			return append(to[:start], bytes.ToLower(value)...)
		case c >= 'A' && c <= 'Z':
			c += 'a' - 'A'
		}
		to, numeric = append(to, c), numeric && (c >= '+' && c <= '9' || c == 'e')
	}
	if numeric && len(value) > 0 {
		if x, err := strconv.ParseFloat(strings.Replace(string(value), ",", ".", 1), 64); err == nil && max(x, -x) < 1<<53 {
			return strconv.AppendFloat(to[:start], x, 'f', -1, 64)
		}
	}
	return to
}

func isDigits(text []byte) bool {
	for _, c := range text {
		if c < '0' || c > '9' {
			return false
		}
	}
	return len(text) > 0
}

// A Likeness says how a row's key compares with one that is looked for.
type Likeness int

// The likenesses. A near key is never taken for the same, and never passed over in silence.
const (
	OtherKey Likeness = iota
	NearKey
	SameKey
)

// A KeyMatcher compares keys with one. It is for one goroutine.
type KeyMatcher struct {
	plain, loose [][]byte
	scratch      []byte
}

// MatchKey returns the matcher for a key, which has a value for each column.
func MatchKey(key []string) *KeyMatcher {
	m := &KeyMatcher{scratch: make([]byte, 0, 128)}
	for _, value := range key {
		m.plain, m.loose = append(m.plain, PlainKey([]byte(value))), append(m.loose, AppendLooseKey(nil, []byte(value)))
	}
	return m
}

// Compare takes a row's value in each column of the key.
func (m *KeyMatcher) Compare(value func(column int) []byte) Likeness {
	likeness := SameKey
	for i, loose := range m.loose {
		text := value(i)
		if endsOtherwise(text, loose) {
			return OtherKey
		}
		if m.scratch = AppendLooseKey(m.scratch[:0], text); !bytes.Equal(m.scratch, loose) {
			return OtherKey
		} else if !bytes.Equal(PlainKey(text), m.plain[i]) {
			likeness = NearKey
		}
	}
	return likeness
}

// endsOtherwise rules out most rows at a glance. A loose key that begins with a letter is no
// number or time, so a value that is like it ends in the same character, in either case.
func endsOtherwise(value, loose []byte) bool {
	if len(value) == 0 || len(loose) == 0 || loose[0] < 'a' {
		return false
	}
	last := value[len(value)-1]
	return last > ' ' && last < 0x80 && last|0x20 != loose[len(loose)-1]|0x20
}
