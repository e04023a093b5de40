package redact

import (
	"slices"
	"strings"
)

// A placeholder is opening, a name and "}". Where opening is in the text itself
// it is stored as escaped. Both are part of the stored format of a run.
const (
	opening = "{secret:"
	escaped = opening + ":"
)

// Mask replaces each secret in text with {secret:NAME}, for [Fill] to undo.
// hint is the name of the variable or parameter whose value text is, or "". If
// it is a secret's name, all of text is one secret, unless text is only a
// switch such as "true".
//
// NAME is the variable that held exactly that value. If none did, it is made
// from hint or the secret's shape, as LINEAL_SECRET_API_KEY is, and differs for
// each value. Every secret found is learned. Masking twice needs filling twice.
func (s *Secrets) Mask(text, hint string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var whole []span
	if s.isSecret(hint, text) || s.variables[hint] && !isBlank(text) {
		whole = []span{{end: len(text), kind: byName, hint: hint}}
	}
	s.replace(text, hint, whole) // to learn what may also be elsewhere in text
	return s.replace(text, hint, whole)
}

// replace masks and learns the given spans of text, and those it finds.
func (s *Secrets) replace(text, holder string, given []span) string {
	var out strings.Builder
	copied := 0
	for _, found := range merged(slices.Concat(given, s.scannerLocked().stored(text))) {
		value := text[found.start:found.end]
		if k := s.known[value]; k == nil && found.kind == byValue {
			found.hint = strings.TrimPrefix(found.hint, madePrefix) + "_encoded"
		}
		owner := holder
		if found.kind == byName {
			owner = found.hint
		}
		out.WriteString(strings.ReplaceAll(text[copied:found.start], opening, escaped))
		out.WriteString(opening + s.learn(value, found, owner) + "}")
		copied = found.end
	}
	out.WriteString(strings.ReplaceAll(text[copied:], opening, escaped))
	return out.String()
}

// Needs returns the names in the placeholders of texts, sorted, each once.
func Needs(texts ...string) []string {
	var names []string
	for _, text := range texts {
		Fill(text, func(name string) (string, bool) {
			names = append(names, name)
			return "", false
		})
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Fill undoes [Secrets.Mask]. A placeholder stays if lookup lacks its name.
func Fill(text string, lookup func(name string) (string, bool)) string {
	var out strings.Builder
	for {
		at := strings.Index(text, opening)
		if at < 0 {
			return out.String() + text
		}
		out.WriteString(text[:at])
		if name, rest, ok := cutPlaceholder(text[at:]); ok {
			if value, ok := lookup(name); ok {
				out.WriteString(value)
				text = rest
				continue
			}
		}
		out.WriteString(opening)
		text = strings.TrimPrefix(text[at+len(opening):], ":")
	}
}

// cutPlaceholder cuts the placeholder that starts text.
func cutPlaceholder(text string) (name, rest string, ok bool) {
	if text, ok = strings.CutPrefix(text, opening); !ok {
		return "", "", false
	}
	name = text[:leading(text, alphanumeric+"_")]
	rest, ok = strings.CutPrefix(text[len(name):], "}")
	return name, rest, ok && isIdentifier(name)
}
