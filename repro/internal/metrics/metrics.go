// Package metrics reads the numbers in a run's metrics file. Start at [ReadFile].
//
// A file is JSON, JSON Lines, a table, or lines of "name: value" or "name=value".
// Nested names are joined with dots, and of several values the last counts.
package metrics

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"lineal/repro/internal/regular"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Files past these limits are refused.
const (
	maxSize   = 64 << 20
	maxDepth  = 64
	maxValues = 10_000
	maxName   = 1024
)

// A Value is a JSON number, or else NaN, Infinity or -Infinity.
type Value string

// Float returns the nearest float.
func (v Value) Float() float64 {
	f, err := strconv.ParseFloat(string(v), 64)
	if errors.Is(err, strconv.ErrSyntax) {
		return math.NaN()
	}
	return f
}

// MarshalJSON writes a number, or a string if JSON has no such number.
func (v Value) MarshalJSON() ([]byte, error) {
	if isNumber(string(v)) {
		return []byte(v), nil
	}
	return json.Marshal(string(v))
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (v *Value) UnmarshalJSON(data []byte) error {
	if *v = Value(data); isNumber(string(data)) {
		return nil
	}
	return json.Unmarshal(data, (*string)(v))
}

func isNumber(s string) bool {
	return s != "" && strings.Trim(s, "0123456789+-.eE") == "" && json.Valid([]byte(s))
}

// Parse reads a number. It keeps the digits as they are where it can, so that none is lost.
func Parse(s string) (Value, bool) {
	if s = strings.TrimSpace(s); isNumber(s) {
		return Value(s), true
	}
	f, err := strconv.ParseFloat(s, 64)
	switch {
	case err != nil || strings.ContainsAny(s, "xX_"):
		return "", false
	case math.IsInf(f, 1):
		return "Infinity", true
	case math.IsInf(f, -1):
		return "-Infinity", true
	}
	return Value(strconv.FormatFloat(f, 'g', -1, 64)), true
}

type values map[string]Value

func (all values) set(name string, v Value) error {
	if all[name] = v; len(all) > maxValues || len(name) > maxName {
		return fmt.Errorf("it is above the limit of %d numbers, or of %d bytes in a name", maxValues, maxName)
	}
	return nil
}

// ReadFile returns the numbers in a file, by name.
func ReadFile(path string) (map[string]Value, error) {
	data, err := regular.Head(path, maxSize+1)
	if err != nil {
		return nil, err
	}
	return Decode(data)
}

// Decode is ReadFile for the bytes of a file.
func Decode(data []byte) (all values, err error) {
	if len(data) > maxSize {
		return nil, fmt.Errorf("it is above the limit of %d MiB", maxSize>>20)
	}
	fallback := transform.Transformer(transform.Nop)
	if !utf8.Valid(data) {
		fallback = charmap.Windows1252.NewDecoder()
	}
	if data, _, err = transform.Bytes(unicode.BOMOverride(fallback), data); err != nil || bytes.IndexByte(data, 0) >= 0 {
		return nil, errors.New("it is not text; write it as JSON")
	}
	text := strings.TrimSpace(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)))
	all = values{}
	if v, ok := Parse(text); ok {
		all["value"] = v
	} else if strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[") {
		err = all.fromJSON(text)
	} else {
		err = all.fromText(text)
	}
	if err == nil && len(all) == 0 {
		err = errors.New(`it holds no named number; write it as JSON, such as {"accuracy": 0.9}`)
	}
	if err != nil {
		return nil, err
	}
	return all, nil
}
