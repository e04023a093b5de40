package lex

import (
	"strings"
	"unicode/utf16"
)

// Decode returns text as UTF-8. It reads UTF-16 with a byte order mark, and
// without one when the text starts with an ASCII character.
func Decode(text string) string {
	if len(text) < 2 {
		return text
	}
	var low int // which byte of a pair is the low one
	switch {
	case text[:2] == "\xff\xfe", text[0] != 0 && text[1] == 0:
		low = 0
	case text[:2] == "\xfe\xff", text[0] == 0 && text[1] != 0:
		low = 1
	default:
		return text
	}
	units := make([]uint16, len(text)/2)
	for i := range units {
		units[i] = uint16(text[2*i+low]) | uint16(text[2*i+1-low])<<8
	}
	return string(utf16.Decode(units))
}

// lower folds ASCII letters only, so that offsets stay the same.
func lower(text string) string {
	b := []byte(text)
	for i, c := range b {
		if 'A' <= c && c <= 'Z' {
			b[i] = c + 'a' - 'A'
		}
	}
	return string(b)
}

// Lines turns offsets into lines, counted from 1. A call costs the
// distance from the offset of the call before it.
type Lines struct {
	Text       string
	at, breaks int
}

// Line returns the line that holds offset.
func (l *Lines) Line(offset int) int {
	for ; l.at < offset; l.at++ {
		l.breaks += l.breakAt(l.at)
	}
	for ; l.at > offset; l.at-- {
		l.breaks -= l.breakAt(l.at - 1)
	}
	return l.breaks + 1
}

func (l *Lines) breakAt(i int) int {
	if c := l.Text[i]; c == '\n' || c == '\r' && !strings.HasPrefix(l.Text[i+1:], "\n") {
		return 1
	}
	return 0
}
