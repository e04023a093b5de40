package querylog

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
)

// Each way to read returns the line that it had reached, and what stopped it.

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
		fields[fieldName(name)] = value
	}
	return r.hand(line, func(name string) (text string) {
		if value := fields[name]; value != nil && json.Unmarshal(value, &text) != nil {
			return string(value)
		}
		return text
	})
}
