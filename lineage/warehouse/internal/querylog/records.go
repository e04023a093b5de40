package querylog

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
)

// Each of these returns the line that it had reached, and what stopped it.

func newCSV(r io.Reader) *csv.Reader {
	c := csv.NewReader(r)
	c.FieldsPerRecord = -1
	return c
}

func header(row []string) map[string]int {
	names := map[string]int{}
	for i, name := range row {
		names[strings.ToLower(strings.TrimSpace(name))] = i
	}
	return names
}

func (r *reader) csv() (line int, err error) {
	rows := newCSV(r.in)
	var names map[string]int
	for least := 0; ; {
		row, err := rows.Read()
		if bad, ok := errors.AsType[*csv.ParseError](err); ok && names != nil {
			r.reject(bad.StartLine, fmt.Errorf("it is not valid CSV (%w); export it again", bad.Err))
			line, *r.left = bad.Line, maxRecord
			continue
		} else if err != nil {
			return line + 1, err
		}
		if line, _ = rows.FieldPos(0); names == nil && isServerRow(row) {
			names, least = serverColumns, leastServerColumns
		} else if names == nil {
			if names, least = header(row), len(row); !isHistory(func(name string) bool { _, ok := names[name]; return ok }) {
				return line, errors.New("it is no csvlog, and its header lacks query_text or start_time")
			}
			continue
		}
		if len(row) < least {
			r.reject(line, fmt.Errorf("it has %d fields of %d; the file may be cut short", len(row), least))
			*r.left = maxRecord
			continue
		}
		if !r.hand(line, func(name string) string {
			if i, ok := names[name]; ok && i < len(row) {
				return row[i]
			}
			return ""
		}) {
			return line, nil
		}
	}
}

func (r *reader) jsonLines() (line int, err error) {
	for err == nil {
		var text []byte
		text, err = r.in.ReadBytes('\n')
		if line++; (err == nil || errors.Is(err, io.EOF)) && len(bytes.TrimSpace(text)) > 0 && !r.object(line, text) {
			break
		}
	}
	return line, err
}

// A tape keeps what a decoder has read and not yet used, so that lines can be counted.
type tape struct {
	bytes.Buffer
	offset int64
	line   int
}

func (t *tape) advance(to int64) int {
	t.line, t.offset = t.line+bytes.Count(t.Next(int(to-t.offset)), []byte("\n")), to
	return t.line
}

func (r *reader) jsonArray() (line int, err error) {
	seen := &tape{line: 1}
	items := json.NewDecoder(io.TeeReader(r.in, seen))
	for _, err = items.Token(); err == nil && items.More(); {
		var item json.RawMessage
		if err = items.Decode(&item); err == nil && !r.object(seen.advance(items.InputOffset()-int64(len(item))), item) {
			return seen.line, nil
		}
	}
	if err == nil {
		_, err = items.Token()
	}
	if _, invalid := errors.AsType[*json.SyntaxError](err); invalid || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the array is not valid JSON from here, or is cut short")
	}
	return seen.advance(max(seen.offset, items.InputOffset())), err
}

func (r *reader) object(line int, text []byte) bool {
	var raw map[string]json.RawMessage
	if json.Unmarshal(text, &raw) != nil {
		r.reject(line, errors.New("it is not a JSON object; give one to a line, or an array of them"))
		*r.left = maxRecord
		return true
	}
	fields := make(map[string]json.RawMessage, len(raw))
	for name, value := range raw {
		fields[strings.ToLower(name)] = value
	}
	return r.hand(line, func(name string) (text string) {
		if value := fields[name]; value != nil && json.Unmarshal(value, &text) != nil {
			return string(value)
		}
		return text
	})
}
