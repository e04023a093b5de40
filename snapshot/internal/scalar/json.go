package scalar

import (
	"bytes"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"sync"
)

// notFinite also matches each string, so that its text is passed over.
var notFinite = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?Infinity|NaN`) })

// StrictJSON makes strings of the NaN and Infinity that Python writes, and JSON lacks.
func StrictJSON(text []byte) []byte {
	if !bytes.Contains(text, []byte("NaN")) && !bytes.Contains(text, []byte("Infinity")) {
		return text
	}
	return notFinite().ReplaceAllFunc(text, func(token []byte) []byte {
		if token[0] != '"' {
			token = strconv.AppendQuote(nil, string(token))
		}
		return token
	})
}

// AppendJSON appends the one spelling that all equal JSON values have, or else text
// as it is. The order of an object's members does not count, nor do those that are null.
func AppendJSON(dst, text []byte) []byte {
	text = StrictJSON(text)
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var value any
	if decoder.Decode(&value) != nil || decoder.InputOffset() != int64(len(text)) {
		return append(dst, text...)
	}
	return appendValue(dst, value)
}

func appendValue(dst []byte, value any) []byte {
	switch v := value.(type) {
	case string:
		return strconv.AppendQuote(dst, v)
	case bool:
		return strconv.AppendBool(dst, v)
	case json.Number:
		if _, _, ok := Number([]byte(v)); ok {
			return AppendNumber(dst, []byte(v))
		}
		return append(dst, v...)
	case []any:
		dst = append(dst, '[')
		for _, item := range v {
			dst = append(appendValue(dst, item), ',')
		}
		return append(dst, ']')
	case map[string]any:
		dst = append(dst, '{')
		for _, name := range slices.Sorted(maps.Keys(v)) {
			if v[name] != nil {
				dst = append(appendValue(append(strconv.AppendQuote(dst, name), ':'), v[name]), ',')
			}
		}
		return append(dst, '}')
	}
	return append(dst, "null"...)
}
