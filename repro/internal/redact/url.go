// Package redact keeps credentials out of what a run stores. [URLs] and
// [NewWriter] mask them in text; [SecretName] and [Holds] say which files must
// be left out.
//
// All four go by the look of things, so a secret with no telltale shape passes.
package redact

import (
	"bytes"
	"strings"
)

const (
	mask      = "***"
	separator = "://"

	// maxURL is how far past "://" a credential is looked for. It leaves room
	// for signed tokens, which run to a few thousand bytes.
	maxURL = 8 << 10
)

// URLs replaces the password of every URL in s with "***", and likewise a lone
// token in the user part of an http or https URL. The user git and
// placeholders such as ${VAR} stay. The "@" must come within 8 KiB of "://",
// with no space or double quote between them.
func URLs(s string) string {
	if !strings.Contains(s, separator) {
		return s
	}
	masked, _ := appendMasked(nil, []byte(s), true)
	return string(masked)
}

// appendMasked appends the masked form of text to dst. Unless atEOF, it stops
// where later bytes could change the result, and returns the rest of text.
func appendMasked(dst, text []byte, atEOF bool) (masked, rest []byte) {
	copied, undecided := 0, len(text)
	if !atEOF {
		undecided -= len("https:/")
	}
	for at := 0; ; {
		before, start, tail, complete := nextURL(text, at)
		if start < 0 {
			break
		}
		if !complete && !atEOF {
			undecided = start - len("https://")
			break
		}
		at = start
		if c, ok := findCredential(before, tail); ok {
			dst = append(append(dst, text[copied:start+c.offset]...), mask...)
			copied = start + c.offset + len(c.secret)
		}
	}
	undecided = max(undecided, copied)
	return append(dst, text[copied:undecided]...), text[undecided:]
}

// nextURL finds the first "://" in text at or after from. It returns the text
// before it, the offset after it (or -1), and what follows it up to the end of
// the URL. complete is false if text ended first.
func nextURL(text []byte, from int) (before []byte, start int, tail []byte, complete bool) {
	i := bytes.Index(text[from:], []byte(separator))
	if i < 0 {
		return nil, -1, nil, false
	}
	before, start = text[:from+i], from+i+len(separator)
	tail = text[start:min(start+maxURL, len(text))]
	for n, b := range tail {
		if b <= ' ' || b == '"' || b == ':' && bytes.HasPrefix(tail[n:], []byte(separator)) {
			return before, start, tail[:n], true
		}
	}
	return before, start, tail, len(tail) == maxURL
}
