package lex

import (
	"slices"
	"strings"
)

// A Kind is a class of token.
type Kind uint8

// The kinds. None is what lies past a statement's last token.
const (
	None Kind = iota
	Word
	Quoted // a name in quotes
	String
	Number
	Param // $1, ?, @name, ${name}
	Symbol
)

// A Token is a span of the text.
type Token struct {
	Pos, End int32
	// Last is the index of the bracket that closes this one, or else its own.
	Last int32
	Kind Kind
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c && c <= 'z' || c == '_' || c >= 0x80 }
func isWord(c byte) bool   { return isLetter(c) || isDigit(c) }

func (s *Scanner) at(i int) byte {
	if i < len(s.Lower) {
		return s.Lower[i]
	}
	return 0
}

func (s *Scanner) skipWhile(is func(byte) bool) {
	for c := s.at(s.pos); is(c) && (c < 0x80 || s.wideSpace() == 0); c = s.at(s.pos) {
		s.pos++
	}
}

// token consumes one token, of at least one byte.
func (s *Scanner) token() Kind {
	c, next := s.at(s.pos), s.at(s.pos+1)
	escapes := s.Dialect.In(backslashEscapes)
	switch {
	case isLetter(c), c == '#' && s.Dialect.In(TSQL|Postgres) && (isLetter(next) || next == '#'):
		return s.word()
	case isDigit(c), c == '.' && isDigit(next) && (s.pos == 0 || !isWord(s.at(s.pos-1))):
		return s.number()
	case c == '\'', c == '"' && s.Dialect.In(doubleQuotedStrings):
		s.quoted(c, escapes)
		return String
	case c == '"', c == '`':
		s.quoted(c, false)
		return Quoted
	case c == '[' && s.Dialect == TSQL:
		s.quoted(']', false)
		return Quoted
	case c == '$':
		return s.dollar()
	case c == '@' && (isLetter(next) || next == '@' || s.Dialect == Snowflake):
		s.pos += min(2, len(s.Text)-s.pos)
		s.skipWhile(func(c byte) bool {
			return isWord(c) || s.Dialect == Snowflake && strings.IndexByte("./=-%", c) >= 0
		})
		return Param
	case c == '?':
		s.pos++
		return Param
	}
	s.pos++
	if c == ':' && (next == ':' || next == '=') {
		s.pos++
	} else if IsOperator(c) && c != '*' {
		// A sign or a star starts a token of its own: a=-1, a=*.
		for c = s.at(s.pos); IsOperator(c) && c != '*' && c != '+' && c != '/' && c != '#' && (c != '-' || s.at(s.pos+1) == '>'); c = s.at(s.pos) {
			s.pos++
		}
	}
	return Symbol
}

// IsOperator reports whether c can be part of an operator.
func IsOperator(c byte) bool {
	switch c {
	case '+', '-', '*', '/', '<', '>', '=', '~', '!', '%', '^', '&', '|', '#', '@':
		return true
	}
	return false
}

func (s *Scanner) word() Kind {
	start := s.pos
	for s.pos++; ; s.pos++ {
		c := s.at(s.pos)
		inside := c == '$' && s.at(s.pos+1) != '{' && (s.delimiter == "" || !s.has(s.delimiter)) ||
			c == '#' && (s.Dialect == TSQL || s.at(s.pos-1) == '#')
		if !isWord(c) && !inside || c >= 0x80 && s.wideSpace() > 0 {
			break
		}
	}
	if s.Lower[start:s.pos] == "u" && s.has("&'") && s.Dialect.In(ANSI|Postgres) {
		s.pos++
	}
	c := s.at(s.pos)
	if c != '\'' && (c != '"' || !s.Dialect.In(doubleQuotedStrings)) {
		return Word
	}
	// An underscore begins the name of a character set.
	prefix := s.Lower[start:s.pos]
	if prefix[0] != '_' && !slices.Contains([]string{"e", "n", "x", "b", "r", "rb", "br", "u&"}, prefix) {
		return Word
	}
	s.quoted(c, prefix == "e" || s.Dialect.In(backslashEscapes) && (prefix != "r" || s.Dialect == BigQuery))
	return String
}

func (s *Scanner) number() Kind {
	start := s.pos
	s.skipWhile(isDigit)
	afterDot := start > 0 && s.at(start-1) == '.'
	if s.at(s.pos) == '.' && !isLetter(s.at(s.pos+1)) {
		s.pos++
		s.skipWhile(isDigit)
	}
	if sign := s.at(s.pos + 1); s.at(s.pos) == 'e' && (sign == '+' || sign == '-') {
		s.pos += 2
	}
	digits := s.pos
	s.skipWhile(isWord)
	// Some dialects let a name start with a digit: 7d_total, but not 7L or 1e9.
	if tail := s.Lower[digits:s.pos]; s.Dialect.In(doubleQuotedStrings) && tail != "" &&
		(afterDot || len(strings.TrimRight(tail, "0123456789")) > 2 && tail[0] != 'x') {
		return Word
	}
	return Number
}

func (s *Scanner) dollar() Kind {
	start := s.pos
	s.pos++
	if s.has("{") {
		s.skipWhile(func(c byte) bool { return c > ' ' && c != '}' })
		if s.has("}") {
			s.pos++
		}
		return Param
	}
	s.skipWhile(isWord)
	if !s.has("$") || isDigit(s.at(start+1)) || !s.Dialect.In(dollarStrings) {
		return Param
	}
	s.pos++
	s.until(start, s.Text[start:s.pos])
	return String
}

func (s *Scanner) until(start int, end string) {
	if i := strings.Index(s.Text[s.pos:], end); i >= 0 {
		s.pos += i + len(end)
	} else {
		s.neverClosed(start)
	}
}

func (s *Scanner) quoted(end byte, escapes bool) {
	start := s.pos
	if s.Dialect == BigQuery && (s.has(`'''`) || s.has(`"""`)) {
		s.pos += 3
		s.until(start, s.Text[start:s.pos])
		return
	}
	for s.pos++; s.pos < len(s.Text); s.pos++ {
		switch c := s.Text[s.pos]; {
		case c == '\\' && escapes, c == end && s.at(s.pos+1) == end:
			s.pos++
		case c == end:
			s.pos++
			return
		}
	}
	s.neverClosed(start)
}

// maxUnclosed bounds the searches to the end of the text that find nothing.
const maxUnclosed = 16

// neverClosed resumes at the next semicolon that ends a line.
func (s *Scanner) neverClosed(start int) {
	s.fail(start, "this quote is never closed")
	if s.unclosed++; s.unclosed < maxUnclosed {
		for s.pos = start + 1; s.pos < len(s.Text); s.pos++ {
			if s.has(";\n") || s.has(";\r") {
				return
			}
		}
	}
	s.pos = len(s.Text)
}
