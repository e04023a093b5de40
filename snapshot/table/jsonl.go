package table

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"lineal/snapshot/internal/scalar"
)

// StrictJSON makes strings of the NaN and Infinity that Python writes, and JSON lacks.
func StrictJSON(text []byte) []byte { return scalar.StrictJSON(text) }

// inspectJSON reads the whole file, since any row may bring a new column.
func (p *part) inspectJSON(ctx context.Context) (err error) {
	repo, name := p.table.source.repo, p.table.cacheName("columns", p.node.ID, "")
	p.members = map[string]int{}
	if repo != nil {
		if data, ok := repo.Recall(name); ok && json.Unmarshal(data, &p.names) == nil {
			for i, name := range p.names {
				p.members[name] = i
			}
			return nil
		}
	}
	r, err := p.textReader(ctx, false)
	if err != nil {
		return err
	}
	for b := (&Batch{part: p}); err == nil; {
		if err = cmp.Or(context.Cause(ctx), r.next(b)); err == nil {
			err = b.eachObject(func(int64) {}, func(name []byte, _ cell) error {
				if _, known := p.members[string(name)]; !known {
					p.members[string(name)], p.names = len(p.names), append(p.names, string(name))
				}
				if len(p.names) > maxColumns {
					return fmt.Errorf("there are more than %d columns", maxColumns)
				}
				return nil
			})
		}
	}
	if err = cmp.Or(r.close(), err); err != io.EOF { //nolint:errorlint // never wrapped
		return err
	}
	if data, _ := json.Marshal(p.names); repo != nil {
		repo.Remember(name, data)
	}
	return nil
}

func (b *Batch) decodeJSON() error {
	b.cells, b.lines, b.Len = b.cells[:0], b.lines[:0], 0
	names, index := b.part.names, 0
	var row []cell
	return b.eachObject(func(line int64) {
		b.cells = slices.Grow(b.cells, len(names))[:len(b.cells)+len(names)]
		row, index = b.cells[len(b.cells)-len(names):], -1
		clear(row)
		b.lines, b.Len = append(b.lines, lineSpan{line, line}), b.Len+1
	}, func(name []byte, value cell) error {
		if index++; index >= len(names) || names[index] != string(name) {
			var known bool
			if index, known = b.part.members[string(name)]; !known {
				return fmt.Errorf("%q was not there a moment ago", name)
			}
		}
		if row[index].end != 0 {
			return fmt.Errorf("the object has %q twice", name)
		}
		row[index] = value
		return nil
	})
}

// eachObject calls begin for each line that is not blank, and then member for each of its own.
func (b *Batch) eachObject(begin func(line int64), member func(name []byte, value cell) error) error {
	if err := b.toUTF8(); err != nil {
		return err
	}
	for at, line := 0, b.mark.line; at < len(b.data); line++ {
		text, _, _ := bytes.Cut(b.data[at:], []byte{b.part.eol})
		s := jsonScanner{b.data[:at+len(text)], at}
		if s.skipSpace(); s.at < len(s.data) {
			begin(line)
			if err := s.object(member); err != nil {
				return b.part.fail(fmt.Sprintf("line %d, byte %d", line, s.at-at+1), "each line must be one JSON object; jq -c '.[]' turns an array into such lines", "%v", err)
			}
		}
		at += len(text) + 1
	}
	return nil
}

// A jsonScanner finds the members of an object, which encoding/json does too slowly. It
// leaves escapes and nested values to that package.
type jsonScanner struct {
	data []byte
	at   int
}

func (s *jsonScanner) skipSpace() {
	for s.at < len(s.data) && (s.data[s.at] == ' ' || s.data[s.at] == '\t' || s.data[s.at] == '\r' || s.data[s.at] == '\n') {
		s.at++
	}
}

func (s *jsonScanner) take(c byte) bool {
	if s.skipSpace(); s.at == len(s.data) || s.data[s.at] != c {
		return false
	}
	s.at++
	return true
}

func (s *jsonScanner) object(member func(name []byte, value cell) error) error {
	if !s.take('{') {
		return errors.New("the line is not a JSON object")
	}
	for first := true; !s.take('}'); first = false {
		if !first && !s.take(',') || !s.take('"') {
			return errors.New("the object is cut short, or lacks a comma or a name")
		}
		name, err := s.text()
		if err != nil {
			return err
		}
		if !s.take(':') {
			return errors.New("a colon is missing")
		}
		value, err := s.value()
		if err == nil {
			err = member(s.data[name.start:name.end], value)
		}
		if err != nil {
			return err
		}
	}
	if s.skipSpace(); s.at < len(s.data) {
		return errors.New("the line goes on after its object")
	}
	return nil
}

// skipText moves past the closing quote, and reports whether there was an escape.
func (s *jsonScanner) skipText() (escaped bool, err error) {
	for at := s.at; at < len(s.data); at++ {
		switch s.data[at] {
		case '"':
			s.at = at + 1
			return escaped, nil
		case '\\':
			escaped, at = true, at+1
		}
	}
	return false, errors.New("a string is never closed")
}

// text reads a string after its first quote, and undoes its escapes in place.
func (s *jsonScanner) text() (cell, error) {
	start := s.at
	escaped, err := s.skipText()
	end := s.at - 1
	if escaped {
		var text string
		if err = json.Unmarshal(s.data[start-1:s.at], &text); err == nil {
			end = start + copy(s.data[start:end], text)
		}
	}
	return cell{uint32(start), uint32(end), jsonString}, err
}

func (s *jsonScanner) value() (c cell, err error) {
	if s.take('"') {
		return s.text()
	}
	start := s.at
	if c.kind = list; s.take('{') {
		c.kind = structure
	}
	if c.kind == structure || s.take('[') {
		err = s.skipNested(start)
	} else {
		for s.at < len(s.data) && s.data[s.at] > ' ' && s.data[s.at] != ',' && s.data[s.at] != '}' {
			s.at++
		}
		c.kind, err = literal(s.data[start:s.at])
	}
	if c.start, c.end = uint32(start), uint32(s.at); c.kind == null {
		c.start = c.end
	}
	return c, err
}

func (s *jsonScanner) skipNested(start int) (err error) {
	for depth := 1; depth > 0 && err == nil && s.at < len(s.data); {
		switch s.at++; s.data[s.at-1] {
		case '"':
			_, err = s.skipText()
		case '[', '{':
			if depth++; depth > maxNesting {
				err = fmt.Errorf("values nest more than %d deep", maxNesting)
			}
		case ']', '}':
			depth--
		}
	}
	if err == nil && !json.Valid(s.data[start:s.at]) {
		err = json.Unmarshal(StrictJSON(s.data[start:s.at]), new(json.RawMessage))
	}
	return err
}

// literal also takes the NaN and Infinity that Python writes.
func literal(text []byte) (kind, error) {
	switch string(text) {
	case "null":
		return null, nil
	case "true", "false":
		return boolean, nil
	}
	if k, _, _ := new(classifier).classify(integer, text); k == integer || k == number {
		return k, nil
	}
	return null, fmt.Errorf("%.40q is no JSON value", text)
}
