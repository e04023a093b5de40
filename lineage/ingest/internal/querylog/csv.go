package querylog

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// A layout is how a CSV file is written.
type layout struct {
	separator rune
	// above counts the bytes, and titles the lines, that come before the table.
	above, titles int
	// names has the place of each field.
	names  map[string]int
	server bool
	width  int
}

// maxTitles bounds the lines above a table.
const maxTitles = 20

func newCSV(r io.Reader, separator rune) *csv.Reader {
	c := csv.NewReader(r)
	c.Comma, c.FieldsPerRecord, c.TrimLeadingSpace = separator, -1, separator != '\t'
	return c
}

// fieldName is the same for QUERY_TEXT and Query Text.
func fieldName(name string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), " ", "_")
}

// layoutOf looks at the start of a file for a row of a csvlog, or the header of a history.
func layoutOf(start []byte) (l layout, ok bool) {
	for line := range bytes.Lines(start) {
		if l.server = serverRow().Match(line); l.server {
			l.separator, l.names, l.width = ',', serverColumns, leastServerColumns
			return l, true
		}
		for _, l.separator = range ",;\t|" {
			row, _ := newCSV(bytes.NewReader(line), l.separator).Read()
			l.names, l.width = map[string]int{}, 0
			for i, name := range row {
				if name = fieldName(name); name != "" {
					l.names[name], l.width = i, i+1
				}
			}
			if isHistory(func(name string) bool { _, ok := l.names[name]; return ok }) {
				return l, true
			}
		}
		if l.above, l.titles = l.above+len(line), l.titles+1; l.titles > maxTitles {
			break
		}
	}
	return l, false
}

func isFilled(field string) bool { return strings.TrimSpace(field) != "" }

func (r *reader) csv(start []byte) (line int, err error) {
	l, ok := layoutOf(start)
	if !ok {
		return 1, errors.New("it is no csvlog, and has no header with query_text and start_time")
	}
	for text := range bytes.Lines(start[:l.above]) {
		// A line that is as wide as a record, and no header, is no title.
		if line++; l.server && bytes.Count(text, []byte(",")) >= l.width-1 && !bytes.Contains(text, []byte("error_severity")) {
			r.reject(line, errors.New("it does not begin as a record of a csvlog does, with its time"))
		}
	}
	line = 0
	_, _ = r.in.Discard(l.above) // they are in the buffer
	rows := newCSV(r.in, l.separator)
	for header := !l.server; ; header = false {
		*r.left = maxRecord
		row, err := rows.Read()
		if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			r.reject(l.titles+bad.StartLine, fmt.Errorf("it is not valid CSV (%w); export it again", bad.Err))
			line = l.titles + bad.Line
			continue
		} else if err != nil {
			return line + 1, err
		}
		line, _ = rows.FieldPos(0)
		switch line += l.titles; {
		case header || !slices.ContainsFunc(row, isFilled):
		case len(row) < l.width:
			r.reject(line, fmt.Errorf("it has %d fields of %d; the file may be cut short", len(row), l.width))
		case l.server && len(row) >= 2*l.width:
			r.reject(line, fmt.Errorf("it has %d fields, as several records would; save the file with LF or CRLF between them", len(row)))
		case !l.server && slices.ContainsFunc(row[l.width:], isFilled):
			r.reject(line, fmt.Errorf("it has %d fields, and the header %d; export it with its SQL in quotes", len(row), l.width))
		case !r.hand(line, func(name string) string {
			if i, ok := l.names[name]; ok {
				return row[i]
			}
			return ""
		}):
			return line, nil
		}
	}
}
