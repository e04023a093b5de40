package openlineage

import (
	"bufio"
	"errors"
	"fmt"
	"io"
)

// The limits of one event.
const (
	maxEventSize = 16 << 20
	maxNesting   = 256
)

// A splitter cuts a stream into events without parsing them, so that a bad one spoils
// no other.
type splitter struct {
	in   *bufio.Reader
	line int
	// arrays counts those that are open around the events.
	arrays int
	text   []byte
}

// A piece is valid until the next is asked for.
type piece struct {
	text  []byte
	line  int
	fault error
}

func (s *splitter) next() (piece, error) {
	for {
		start, err := s.in.Peek(1)
		if errors.Is(err, io.EOF) && s.arrays > 0 {
			s.arrays = 0
			return piece{line: s.line, fault: errors.New("the array has no end; the file may be cut short")}, nil
		} else if err != nil {
			return piece{}, err
		}
		switch b := start[0]; {
		case b == '{':
			return s.object()
		case b == '\n':
			s.line++
		case b == '[' && s.arrays == 0:
			s.arrays++
		case b == ']' && s.arrays > 0:
			s.arrays--
		case b == ' ' || b == '\t' || b == '\r' || b == ',' || b == 0x1e || b == 0x1a: // a sequence's separator, and DOS's end
		default:
			// Files that were joined may each have had a byte order mark.
			if mark, _ := s.in.Peek(3); string(mark) != "\ufeff" {
				return s.stray()
			}
			_, _ = s.in.Discard(2)
		}
		_, _ = s.in.Discard(1)
	}
}

// stray passes over what is no object: to the end of its line, or of its place in an array.
func (s *splitter) stray() (piece, error) {
	p := piece{line: s.line, fault: errors.New("it is not a JSON object")}
	for depth, quoted, escaped := 0, false, false; ; {
		b, err := s.in.ReadByte()
		switch {
		case errors.Is(err, io.EOF):
			return p, nil
		case err != nil:
			return p, err
		case b == '\n' || s.arrays > 0 && !quoted && depth == 0 && (b == ',' || b == ']'):
			return p, s.in.UnreadByte()
		case quoted:
			quoted, escaped = escaped || b != '"', !escaped && b == '\\'
		case b == '"':
			quoted = true
		case b == '[' || b == '{':
			depth++
		case b == ']' || b == '}':
			depth--
		}
	}
}

// object reads to the brace that closes the one at hand. A brace that begins a line
// begins the next event, unless this one is laid out over lines and has a place for it.
func (s *splitter) object() (piece, error) {
	p := piece{line: s.line}
	s.text = s.text[:0]
	var depth, size, firstLine int
	var quoted, escaped, newLine bool
	var last byte
	for {
		if _, err := s.in.Peek(1); errors.Is(err, io.EOF) {
			p.fault, s.arrays = errors.New("it has no end; the file may be cut short"), 0
			return p, nil
		} else if err != nil {
			return p, err
		}
		chunk, _ := s.in.Peek(s.in.Buffered())
		end := -1
	scan:
		for i, b := range chunk {
			if quoted && b != '\n' {
				quoted, escaped = escaped || b != '"', !escaped && b == '\\'
				continue
			}
			switch b {
			case '\n':
				if s.line++; firstLine == 0 {
					firstLine = size + i
				}
				quoted, escaped, newLine = false, false, true
				continue
			case ' ', '\t', '\r':
				newLine = false
				continue
			case '"':
				quoted = true
			case '{', '[':
				if newLine && b == '{' && (firstLine > 2 || last != '[' && last != ',' && last != ':') {
					p.fault, end = errors.New("it has no end: a brace or a quote is missing"), i
					break scan
				}
				if depth++; depth > maxNesting {
					p.fault = fmt.Errorf("it nests more than %d deep", maxNesting)
				}
			case '}', ']':
				if depth--; depth == 0 {
					end = i + 1
					break scan
				}
			}
			last, newLine = b, false
		}
		if end >= 0 {
			chunk = chunk[:end]
		}
		if size += len(chunk); size > maxEventSize {
			p.fault = fmt.Errorf("it is larger than %d MiB", maxEventSize>>20)
		} else {
			s.text = append(s.text, chunk...)
		}
		if _, _ = s.in.Discard(len(chunk)); end >= 0 {
			p.text = s.text
			return p, nil
		}
	}
}
