package predictions

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"
	"unicode/utf8"

	"lineal/snapshot"
	"lineal/snapshot/table"
)

// The limits of a line. A table nests no deeper than 100.
const (
	maxLine    = 1 << 20
	maxID      = 4096
	maxParents = 1000
	maxNesting = 90
)

// A Tally counts the lines of a log.
type Tally struct {
	Accepted   int `json:"accepted"`
	Duplicates int `json:"duplicates"`
	// Erased counts those that were left out, since a prediction with their id was erased.
	Erased int `json:"erased_count"`

	// The rest count some of the accepted ones.

	// Assumed ones name their model by a ref that could have meant another version.
	Assumed int `json:"assumed_count"`
	// Early ones have a time over a minute before their model's version was made.
	Early int `json:"early_count"`
	// UnknownParent ones have a parent whose ref means no version, and ErasedParent ones a
	// parent that was erased by its key.
	UnknownParent int `json:"unknown_parent_count"`
	ErasedParent  int `json:"erased_parent_count"`
}

// An Intake is one reading of logs.
type Intake struct {
	Log
	// Reject is told of each bad line. The others go in.
	Reject func(line int, reason string)
	// Warn, if set, is told of each line that goes in with a parent that was erased, or is left
	// out since its id was.
	Warn func(line int, reason string)
	Tally
}

// Read stores the predictions in JSON Lines, in batches. After an error, those that the
// Tally counts are stored.
func (in *Intake) Read(ctx context.Context, from io.Reader) error {
	r, err := in.reading(ctx)
	if err == nil {
		r.warn = in.Warn
		err = r.read(from, &in.Tally, in.Reject)
	}
	if err != nil {
		return err
	}
	return r.flush()
}

// A Post is a short log, and what became of its lines.
type Post struct {
	Lines  []byte
	Reject func(line int, reason string)
	Tally
}

// Append stores several logs in the same batches, and returns how many journal entries that
// took. It does not look for their lines among the old ones, though Find still gives each once.
func (l Log) Append(ctx context.Context, posts []*Post) (entries int, err error) {
	r, err := l.reading(ctx)
	if err != nil {
		return 0, err
	}
	r.blind = true
	for i := 0; i < len(posts) && err == nil; i++ {
		err = r.read(bytes.NewReader(posts[i].Lines), &posts[i].Tally, posts[i].Reject)
	}
	if err == nil {
		err = r.flush()
	}
	return r.entries, err
}

// A reading gathers lines into batches.
type reading struct {
	binder
	// blind is set if lines are not looked for among the old ones.
	blind   bool
	warn    func(line int, reason string)
	lines   *bufio.Reader
	waiting []*Served
	checked map[snapshot.ID]*checked
	// size is about that of the lines that are waiting, and entries counts those of the journal.
	size, entries int
}

func (l Log) reading(ctx context.Context) (*reading, error) {
	b := binder{Log: l, ctx: ctx, refs: map[string]*history{}}
	return &reading{binder: b, lines: bufio.NewReaderSize(nil, maxLine), checked: map[snapshot.ID]*checked{}}, l.Repo.Refresh(ctx)
}

// read leaves the last lines waiting.
func (r *reading) read(from io.Reader, tally *Tally, reject func(line int, reason string)) error {
	r.lines.Reset(from)
	for number, ended := 1, false; !ended; number++ {
		line, err := r.lines.ReadSlice('\n')
		for errors.Is(err, bufio.ErrBufferFull) {
			if line != nil {
				reject(number, fmt.Sprintf("the line is longer than %d MiB", maxLine>>20))
			}
			line = nil
			_, err = r.lines.ReadSlice('\n')
		}
		if ended = errors.Is(err, io.EOF); err != nil && !ended {
			return err
		}
		if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))); len(line) == 0 {
			continue
		}
		s, err := r.parse(table.StrictJSON(line))
		if _, bad := errors.AsType[badLine](err); bad || isUnknown(err) {
			reject(number, err.Error())
			continue
		} else if err != nil {
			return err
		}
		if ok, err := r.admit(s); err != nil {
			return err
		} else if !ok {
			if tally.Erased++; r.warn != nil {
				r.warn(number, "left out, since its id was erased; if it is another prediction, give it a new id")
			}
			continue
		}
		s.line, s.tally, r.waiting, r.size = number, tally, append(r.waiting, s), r.size+len(line)+128*len(s.Parents)
		if r.size >= batchBytes || len(r.waiting) == batchLines {
			if err := r.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

type badLine string

func (b badLine) Error() string { return string(b) }

func (b *binder) parse(line []byte) (*Served, error) {
	var fields map[string]json.RawMessage
	var compact bytes.Buffer
	if json.Unmarshal(line, &fields) != nil || json.Compact(&compact, line) != nil || !utf8.Valid(line) {
		return nil, badLine("the line is not one JSON object in UTF-8")
	} else if nesting(line) > maxNesting {
		return nil, badLine(fmt.Sprintf("values nest more than %d deep", maxNesting))
	}
	s := &Served{ID: textOf(fields["id"]), Logged: compact.Bytes(), Parents: []Parent{}}
	model, when := textOf(fields["model"]), fields["time"]
	var parents []string
	switch {
	case s.ID == "" || len(s.ID) > maxID:
		return nil, badLine(fmt.Sprintf(`"id" must be text or a number, of up to %d bytes`, maxID))
	case model == "" || len(model) > maxID:
		return nil, badLine(`"model" must be a ref, a version's id, or the BLAKE3 of the model's file`)
	case fields["parents"] != nil && json.Unmarshal(fields["parents"], &parents) != nil || len(parents) > maxParents:
		return nil, badLine(fmt.Sprintf(`"parents" must be a list of up to %d texts such as "features.parquet@v7:KEY"`, maxParents))
	}
	if when != nil && string(when) != "null" {
		at, ok := snapshot.ParseTime(textOf(when))
		if s.time = at.UTC(); !ok || at.Year() < 1970 || at.Year() > 2200 {
			return nil, badLine(`"time" must be like ` + time.Date(2026, 11, 1, 9, 30, 0, 0, time.UTC).Format(time.RFC3339) + ", from 1970 to 2200")
		}
	}
	var err error
	if s.Model, err = b.bind(model, s.time); err != nil {
		return nil, fmt.Errorf("its model: %w", err)
	}
	for _, id := range parents {
		parent, err := b.parent(id, s.time)
		if s.Parents = append(s.Parents, parent); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// textOf returns a string's text or a number's digits, and nothing for another value.
func textOf(value json.RawMessage) (text string) {
	var number json.Number
	if json.Unmarshal(value, &text) != nil && json.Unmarshal(value, &number) == nil {
		return string(number)
	}
	return text
}

// nesting returns how deep valid JSON goes.
func nesting(text []byte) (deepest int) {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && (c == '[' || c == '{'):
			depth++
			deepest = max(deepest, depth)
		case !quoted && (c == ']' || c == '}'):
			depth--
		}
	}
	return deepest
}
