package complete

import (
	"strings"
)

// A Line is a command up to the cursor.
type Line struct {
	// Words have no quoting. The last is the one being typed, and may be empty.
	Words []string
	// quote is the one that is open at the end, if any.
	quote byte
}

// Last returns the word being typed.
func (l Line) Last() string { return l.Words[len(l.Words)-1] }

// Split reads a line by a shell's rules of quoting. It expands nothing.
func Split(shell, text string) (l Line) {
	escape, begun := byte('\\'), false
	if shell == "powershell" {
		escape = '`'
	}
	var word []byte
	for i := 0; i < len(text); i++ {
		c, next := text[i], text[i+1:min(i+2, len(text))]
		switch {
		case l.quote == 0 && (c == ' ' || c == '\t' || c == '\n'):
			if begun {
				l.Words = append(l.Words, string(word))
			}
			word, begun = nil, false
			continue
		case c == escape && escapes(shell, l.quote, next):
			if i++; next == "\n" {
				continue
			}
			word = append(word, next...)
		case c == l.quote && shell == "powershell" && next == string(c):
			word, i = append(word, c), i+1
		case c == l.quote:
			l.quote = 0
		case l.quote == 0 && (c == '\'' || c == '"'):
			l.quote = c
		default:
			word = append(word, c)
		}
		begun = true
	}
	l.Words = append(l.Words, string(word))
	return l
}

// escapes reports whether the escape character acts on the next, inside a quote or none.
func escapes(shell string, quote byte, next string) bool {
	switch quote {
	case '\'':
		return shell == "fish" && strings.Contains(`\'`, next)
	case '"':
		return shell == "powershell" || strings.Contains("$`\"\\\n", next)
	}
	return true
}

// finish returns what bash must add to the line for its last word to be the candidate.
// Bash closes an open quote itself.
func (l Line) finish(c Candidate) string {
	var b strings.Builder
	for _, r := range strings.TrimPrefix(c.Word, l.Last()) {
		switch {
		case l.quote == '\'' && r == '\'':
			b.WriteString(`'\''`)
		case l.quote == '"' && r == '!':
			b.WriteString(`"\!"`)
		case l.quote == '"' && strings.ContainsRune("$`\"\\", r), l.quote == 0 && strings.ContainsRune(" !\"#$&'()*;<>?[\\]^`{|}~", r):
			b.WriteString(`\` + string(r))
		default:
			b.WriteRune(r)
		}
	}
	switch rest := b.String(); {
	case l.quote != 0 && strings.HasSuffix(rest, string(l.quote)):
		return rest + string(l.quote) // bash would take the last for the closing one
	case l.quote == 0 && !c.Open:
		return rest + " "
	default:
		return rest
	}
}
