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
	// Assumed counts the accepted ones whose model's ref could have meant another version, and
	// Unbound those with a parent whose ref means none.
	Assumed int `json:"assumed"`
	Unbound int `json:"with_unknown_parents"`
}

// An Intake is one reading of logs.
type Intake struct {
	Log
	// Reject is told of each bad line. The others go in.
	Reject func(line int, reason string)
	// Again stores lines without looking for them among the old ones. Find still gives each once.
	Again bool
	Tally
}

// Read stores the predictions in JSON Lines, in batches. After an error, those that the
// Tally counts are stored.
func (in *Intake) Read(ctx context.Context, from io.Reader) error {
	if err := in.Repo.Refresh(ctx); err != nil {
		return err
	}
	b := &binder{Log: in.Log, ctx: ctx, refs: map[string]*history{}}
	lines := bufio.NewReaderSize(from, maxLine)
	var waiting []*Served
	for number, size, ended := 1, 0, false; !ended; number++ {
		line, err := lines.ReadSlice('\n')
		for errors.Is(err, bufio.ErrBufferFull) {
			if line != nil {
				in.Reject(number, fmt.Sprintf("the line is longer than %d MiB", maxLine>>20))
			}
			line = nil
			_, err = lines.ReadSlice('\n')
		}
		if ended = errors.Is(err, io.EOF); err != nil && !ended {
			return err
		}
		if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))); len(line) > 0 {
			s, err := b.parse(line)
			if _, bad := errors.AsType[badLine](err); bad || isUnknown(err) {
				in.Reject(number, err.Error())
			} else if err != nil {
				return err
			} else {
				waiting, size = append(waiting, s), size+len(line)+128*len(s.Parents)
			}
		}
		if ended || size >= batchBytes || len(waiting) == batchLines {
			if err := in.store(ctx, waiting); err != nil {
				return err
			}
			waiting, size = nil, 0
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
