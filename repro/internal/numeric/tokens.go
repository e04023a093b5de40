package numeric

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
)

// A token is a mark, a string with its quotes, or a bare word. It is empty at the end.
type token struct {
	text string
	line int
}

// tokenSize is about what a held token takes beside its text.
const tokenSize = 32

func (t token) opens() bool    { return t.text == "{" || t.text == "[" }
func (t token) closes() bool   { return t.text == "}" || t.text == "]" }
func (t token) isString() bool { return strings.HasPrefix(t.text, `"`) }

func (t token) isScalar() bool {
	switch t.text {
	case "NaN", "Infinity", "-Infinity":
		return true
	}
	return json.Valid([]byte(t.text))
}

// meaning is the same for strings that differ only in their escapes. One that would
// lose something in decoding stays as it is written.
func (t token) meaning() string {
	var decoded string
	if !t.isString() || !strings.Contains(t.text, `\`) {
		return t.text
	} else if json.Unmarshal([]byte(t.text), &decoded) != nil || strings.ContainsRune(decoded, utf8.RuneError) {
		return `\` + t.text
	}
	return `"` + decoded + `"`
}

// A tokens reads JSON from a stream, or else from memory. It stands in for
// encoding/json, which refuses Python's NaN and reads unequal broken strings as equal.
// After a failure it is at its end, and err says why.
type tokens struct {
	stream *bufio.Reader
	held   []token
	line   int
	word   []byte
	err    error
}

func (s *tokens) next() (t token) {
	if s.stream == nil {
		if len(s.held) > 0 {
			t, s.held = s.held[0], s.held[1:]
		}
		return t
	}
	b, ok := s.read()
	for ; ok && (b == ' ' || b == '\t' || b == '\n'); b, ok = s.read() {
		if b == '\n' {
			s.line++
		}
	}
	if s.word = append(s.word[:0], b); b == '"' {
		s.readString()
	} else if ok && !endsWord(b) {
		s.readWord()
	}
	if !ok || s.err != nil {
		return token{line: s.line + 1}
	}
	return token{string(s.word), s.line + 1}
}

func endsWord(b byte) bool { return strings.IndexByte("{}[]:,\" \t\n", b) >= 0 }

func (s *tokens) read() (byte, bool) {
	if s.err == nil && len(s.word) > maxPiece {
		s.err = errTooLong
	}
	if s.err != nil {
		return 0, false
	}
	b, err := s.stream.ReadByte()
	if err != io.EOF {
		s.err = err
	}
	return b, err == nil
}

func (s *tokens) readString() {
	escaped := false
	for b, ok := s.read(); ok; b, ok = s.read() {
		if s.word = append(s.word, b); b == '"' && !escaped {
			return
		}
		escaped = b == '\\' && !escaped
	}
}

func (s *tokens) readWord() {
	for b, ok := s.read(); ok; b, ok = s.read() {
		if endsWord(b) {
			_ = s.stream.UnreadByte() // cannot fail after ReadByte
			return
		}
		s.word = append(s.word, b)
	}
}

// rest returns the tokens up to and with the mark that closes the current object.
func (s *tokens) rest() ([]token, error) {
	all, size := s.held, 0
	for n, depth := 1, 1; ; n++ {
		t := s.next()
		if s.stream != nil {
			all, size = append(all, t), size+tokenSize+len(t.text)
		}
		switch {
		case size > maxHeld:
			return nil, fmt.Errorf("line %d: the keys differ, in an object too large to reorder in %d MiB", all[0].line, maxHeld>>20)
		case t.text == "":
			return nil, malformed(t)
		case t.opens():
			depth++
		case t.closes():
			if depth--; depth == 0 {
				return all[:n], nil
			}
		}
	}
}

func malformed(t token) error {
	if t.text == "" {
		return errors.New("the JSON ends too soon")
	}
	return fmt.Errorf("line %d: %s is not valid JSON there", t.line, shown(t.text))
}
