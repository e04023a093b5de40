// Package querylog reads the statements of PostgreSQL's csvlog and jsonlog, and of exports
// of a warehouse's query history. Start at [Read]. [Fates] tells which of them took effect.
package querylog

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
)

// An Entry is one record that bears on lineage.
type Entry struct {
	Kind Kind
	Line int
	Time time.Time
	// ID tells apart the entries of one session and one instant.
	ID, Session            string
	User, Database, Schema string
	Text                   string
	// Server is set for PostgreSQL's own log, which has each session in order.
	Server bool
}

// A Kind is what an entry says of its text.
type Kind int

// The kinds.
const (
	// Began is logged before the text runs, so a failure may follow.
	Began Kind = iota + 1
	Succeeded
	// Failed has the text that failed, if the server gave it.
	Failed
	// Ended is the end of the session.
	Ended
)

// maxRecord bounds one record.
const maxRecord = 40 << 20

var errTooLong = fmt.Errorf("it is longer than %d MiB, or a quote is never closed", maxRecord>>20)

// A reader hands on the entries of one file.
type reader struct {
	in *bufio.Reader
	// left is what the record at hand may still take.
	left   *int
	take   func(Entry) bool
	reject func(line int, reason error)
}

type bounded struct {
	io.Reader
	left *int
}

func (b bounded) Read(p []byte) (int, error) {
	if *b.left <= 0 {
		return 0, errTooLong
	}
	n, err := b.Reader.Read(p)
	*b.left -= n
	return n, err
}

// Read gives take each entry of some UTF-8 until it returns false, and reject each bad record.
func Read(text io.Reader, take func(Entry) bool, reject func(line int, reason error)) {
	r := &reader{left: new(maxRecord), take: take, reject: reject}
	r.in = bufio.NewReaderSize(bounded{text, r.left}, 64<<10)
	whole, err := r.in.Peek(r.in.Size())
	line := 1
	switch start := bytes.TrimSpace(whole); {
	case len(start) == 0 && err != nil:
	case len(start) == 0:
		line, err = r.jsonLines()
	case start[0] == '{':
		line, err = r.jsonLines()
	case start[0] == '[':
		line, err = r.jsonArray()
	default:
		line, err = r.csv(whole)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		reject(line, fmt.Errorf("%w; the rest of the file was not read", err))
	}
}

// Is reports whether a file that starts so is a log or a history.
func Is(start []byte) (is bool) {
	// The first record may be longer than start, so only the names in it count.
	if len(start) > 0 && (start[0] == '{' || start[0] == '[') {
		start = bytes.ToLower(start)
		has := func(name string) bool { return bytes.Contains(start, []byte(`"`+name+`"`)) }
		return has("error_severity") && has("session_id") || isHistory(has)
	}
	_, is = layoutOf(start)
	return is
}

// A record returns a field by its name in lower case, or "".
type record func(name string) string

func (get record) first(names ...string) string {
	for _, name := range names {
		if value := strings.TrimSpace(get(name)); value != "" && !strings.EqualFold(value, "null") && value != `\N` {
			return value
		}
	}
	return ""
}

// hand reports whether to go on.
func (r *reader) hand(line int, get record) bool {
	*r.left = maxRecord
	draw := fromHistory
	if get("error_severity") != "" {
		draw = fromServer
	}
	e, err := draw(get)
	if err != nil {
		r.reject(line, err)
	}
	e.Line = line
	return err != nil || e.Kind == 0 || r.take(e)
}
