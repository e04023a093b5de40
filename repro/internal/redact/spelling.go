package redact

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode/utf16"
)

// spellings returns the ways in which a program is likely to print value.
func spellings(value string) []string {
	forms := []string{value}
	if trimmed := strings.TrimSpace(value); trimmed != "" {
		value = trimmed
	}
	query := url.QueryEscape(value)
	percent := strings.ReplaceAll(query, "+", "%20")
	quoted := escapeJSON(value, func(rune) bool { return false })
	forms = append(forms, value,
		strings.ReplaceAll(value, "\n", "\r\n"), // through a terminal
		query, percent, strings.ReplaceAll(percent, "%2F", "/"), url.PathEscape(value),
		quoted, strings.ReplaceAll(quoted, "/", `\/`),
		escapeJSON(value, func(r rune) bool { return r > '~' }),                        // by Python
		escapeJSON(value, func(r rune) bool { return strings.ContainsRune("<>&", r) }), // by Go
	)
	if decoded, err := url.PathUnescape(value); err == nil && !isOrdinary(decoded) {
		forms = append(forms, decoded) // a password learned from a URL
	}
	for _, form := range base64Forms(value) {
		if len(form) >= 7 { // a shorter one would turn up by chance
			forms = append(forms, form, strings.ReplaceAll(strings.ReplaceAll(form, "+", "-"), "/", "_"))
		}
	}
	slices.Sort(forms)
	return slices.Compact(forms)
}

// base64Forms returns value encoded alone, and the characters that it alone
// decides at each of the three offsets it can have inside a longer text.
func base64Forms(value string) []string {
	forms := []string{base64.StdEncoding.EncodeToString([]byte(value))}
	for offset := range 3 {
		encoded := base64.RawStdEncoding.EncodeToString(append(make([]byte, offset), value...))
		forms = append(forms, encoded[(offset*8+5)/6:(offset+len(value))*8/6])
	}
	return forms
}

// escapeJSON escapes what JSON demands, and the runes that also picks.
func escapeJSON(value string, also func(rune) bool) string {
	var out []byte
	for _, r := range value {
		if i := strings.IndexRune("\"\\\n\r\t", r); i >= 0 {
			out = append(out, '\\', `"\nrt`[i])
		} else if r < ' ' || also(r) {
			for _, unit := range utf16.AppendRune(nil, r) {
				out = fmt.Appendf(out, `\u%04x`, unit)
			}
		} else {
			out = append(out, string(r)...)
		}
	}
	return string(out)
}
