package metrics

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
)

// bare finds the NaN and Infinity that Python writes, and strings, to pass over.
var bare = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"(?:[^"\\]|\\.)*"|NaN|-?Infinity`)
})

func (all values) fromJSON(text string) error {
	if strings.Contains(text, "NaN") || strings.Contains(text, "Infinity") {
		text = bare().ReplaceAllStringFunc(text, func(s string) string {
			if s[0] == '"' {
				return s
			}
			return `"` + s + `"`
		})
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	for int(decoder.InputOffset()) < len(text) {
		err := all.next(decoder, "", 0)
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", 1+strings.Count(text[:decoder.InputOffset()], "\n"), err)
		}
	}
	return nil
}

// next reads one value. A list at the top is a history, and one further in is data
// that names no number.
func (all values) next(decoder *json.Decoder, name string, depth int) error {
	if depth > maxDepth {
		return fmt.Errorf("it nests more than %d levels deep", maxDepth)
	}
	token, err := decoder.Token()
	if err != nil {
		return err
	}
	delim, ok := token.(json.Delim)
	if !ok {
		if v, ok := Parse(fmt.Sprint(token)); ok && all != nil && name != "" {
			return all.set(name, v)
		}
		delete(all, name) // an earlier line's value is not the last
		return nil
	}
	if delim == '[' && depth > 0 {
		all = nil
	}
	for decoder.More() {
		inner := name
		if delim == '{' {
			key, err := decoder.Token()
			if err != nil {
				return err
			}
			if inner = fmt.Sprint(key); name != "" {
				inner = name + "." + inner
			}
		}
		if err := all.next(decoder, inner[:min(len(inner), maxName+1)], depth+1); err != nil {
			return err
		}
	}
	_, err = decoder.Token()
	return err
}
