package lex

import (
	"fmt"
	"strings"
)

// The limits on input.
const (
	MaxText      = 1 << 30
	MaxStatement = 32 << 20
	MaxDepth     = 1000
	MaxName      = 2048
)

// An Error is a fault at an offset of the text.
type Error struct {
	Pos   int
	Cause string
	Limit bool // the text may be valid, but is past a limit
}

// A Scanner yields the tokens of one statement at a time. It follows the
// commands of SQL clients that decide where a statement ends, and skips the rest.
type Scanner struct {
	Dialect Dialect
	Text    string
	// Lower is Text with its ASCII letters in lower case.
	Lower string
	// Tokens and Err describe the current statement.
	Tokens []Token
	Err    *Error

	pos       int
	delimiter string
	open      []int32 // brackets not yet closed
	unclosed  int     // quotes so far that had no end
	versioned bool    // inside MySQL's /*! … */, which the server runs
	stop      int     // where the current \copy line ends
}

// NewScanner scans text, which is UTF-8 and no longer than [MaxText].
func NewScanner(text string, d Dialect) *Scanner {
	return &Scanner{Dialect: d, Text: text, Lower: lower(text), Tokens: make([]Token, 0, min(len(text)/4+4, 1024))}
}

// Next moves to the next statement, and reports whether there is one.
func (s *Scanner) Next() bool {
	s.Tokens, s.open, s.Err = s.Tokens[:0], s.open[:0], nil
	for s.skipSpace(); s.pos < len(s.Text); s.skipSpace() {
		if s.boundary() {
			if len(s.Tokens) > 0 {
				break
			}
			continue
		}
		if start := s.pos; !s.clientCommand() {
			s.add(s.token(), start)
		}
	}
	s.stop = 0
	if len(s.open) > 0 {
		s.fail(int(s.Tokens[s.open[0]].Pos), "this bracket is never closed")
	}
	s.skipCopyData()
	return len(s.Tokens) > 0
}

func (s *Scanner) fail(pos int, cause string) {
	if s.Err == nil {
		s.Err = &Error{Pos: pos, Cause: cause}
	}
}

// add appends a token and pairs brackets. Past a limit it keeps nothing more.
func (s *Scanner) add(kind Kind, start int) {
	n := int32(len(s.Tokens))
	switch {
	case n > 0 && s.pos-int(s.Tokens[0].Pos) > MaxStatement:
		if s.Err == nil {
			s.Err = &Error{int(s.Tokens[0].Pos), fmt.Sprintf("the statement is longer than %d MiB", MaxStatement>>20), true}
		}
		return
	case len(s.open) > MaxDepth:
		if s.Err == nil {
			s.Err = TooDeep(start)
		}
		return
	}
	if (kind == Word || kind == Quoted) && s.pos-start > MaxName && s.Err == nil {
		s.Err = &Error{start, fmt.Sprintf("a name is longer than %d bytes", MaxName), true}
	}
	s.Tokens = append(s.Tokens, Token{Kind: kind, Pos: int32(start), End: int32(s.pos), Last: n})
	if kind != Symbol {
		return
	}
	switch c := s.Text[start]; c {
	case '(', '[', '{':
		s.open = append(s.open, n)
	case ')', ']', '}':
		last := len(s.open) - 1
		if last < 0 || strings.IndexByte("([{", s.Text[s.Tokens[s.open[last]].Pos]) != strings.IndexByte(")]}", c) {
			s.fail(start, fmt.Sprintf("%q closes no bracket", c))
			return
		}
		s.Tokens[s.open[last]].Last, s.open = n, s.open[:last]
	}
}

// TooDeep is the refusal of nesting past [MaxDepth].
func TooDeep(pos int) *Error {
	return &Error{pos, fmt.Sprintf("the statement nests deeper than %d levels", MaxDepth), true}
}

func (s *Scanner) has(prefix string) bool { return strings.HasPrefix(s.Lower[s.pos:], prefix) }

func (s *Scanner) lineEnd() int {
	if i := strings.IndexAny(s.Text[s.pos:], "\r\n"); i >= 0 {
		return s.pos + i
	}
	return len(s.Text)
}

func (s *Scanner) skipSpace() {
	for s.pos < len(s.Text) {
		switch c := s.Text[s.pos]; {
		case c <= ' ':
			s.pos++
		case c >= 0x80 && s.wideSpace() > 0:
			s.pos += s.wideSpace()
		case c == '-' && s.has("--") && (s.Dialect != MySQL || s.at(s.pos+2) <= ' ' || s.at(s.pos+2) == '-'),
			c == '#' && s.Dialect.In(hashComments),
			c == '/' && s.Dialect == Snowflake && s.has("//"):
			s.pos = s.lineEnd()
		case c == '/' && s.Dialect == MySQL && s.has("/*!"):
			s.pos, s.versioned = s.pos+3, true
			s.skipWhile(isDigit)
		case c == '*' && s.versioned && s.has("*/"):
			s.pos, s.versioned = s.pos+2, false
		case c == '/' && s.has("/*"):
			s.skipComment()
		default:
			return
		}
	}
}

// wideSpace measures a byte order mark, no-break space or zero-width space.
func (s *Scanner) wideSpace() int {
	for _, space := range [...]string{"\ufeff", "\u00a0", "\u200b"} {
		if s.has(space) {
			return len(space)
		}
	}
	return 0
}

// skipComment takes a comment with no end to reach the end of the text, since
// what follows was not meant to run.
func (s *Scanner) skipComment() {
	start := s.pos
	for depth := 0; s.pos < len(s.Text); {
		switch {
		case s.has("/*") && (depth == 0 || s.Dialect.In(nestedComments)):
			depth, s.pos = depth+1, s.pos+2
		case s.has("*/"):
			if depth, s.pos = depth-1, s.pos+2; depth == 0 {
				return
			}
		default:
			s.pos++
		}
	}
	s.fail(start, "this comment is never closed")
	s.add(String, start)
}
