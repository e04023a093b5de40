package redact

import (
	"bytes"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

const maxFile = 1 << 20

// LearnFile learns the secrets in the first MiB of a .env file, in UTF-8 or in
// UTF-16 with a byte order mark. Variables count as they do for [New], and
// references to others are not expanded. From a credential file of another
// format it learns what [Secrets.Text] would mask there.
func (s *Secrets) LearnFile(content []byte) {
	text := decode(content[:min(len(content), maxFile)])
	variables := parseDotenv(text)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, v := range variables {
		if _, isSet := s.values[v.name]; !isSet {
			s.values[v.name] = v.value
		}
	}
	s.learnVariables(append(variables, variable{value: text}))
}

// VariableNames returns the names in capitals that a .env file sets, sorted. Another name
// may be a line of a key that was pasted there.
func VariableNames(content []byte) (names []string) {
	for _, v := range parseDotenv(decode(content[:min(len(content), maxFile)])) {
		if isUpperName(v.name) && len(v.name) <= maxName && v.value != "" && v.value != "=" {
			names = append(names, v.name)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// decode returns content as UTF-8 with "\n" for a line end.
func decode(content []byte) string {
	if bytes.HasPrefix(content, []byte("\xff\xfe")) || bytes.HasPrefix(content, []byte("\xfe\xff")) {
		content, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Bytes(content) // replaces bad input
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "").Replace(string(content))
}

// parseDotenv skips what it cannot read. Where loaders disagree about a value,
// it returns the variable once for each reading, python-dotenv's first.
func parseDotenv(text string) []variable {
	var variables []variable
	for text != "" {
		line, rest, _ := strings.Cut(text, "\n")
		if name, at, ok := cutName(line); ok {
			readings, end := readValue(text[at:])
			for _, value := range readings {
				variables = append(variables, variable{name, value})
			}
			_, rest, _ = strings.Cut(text[at+end:], "\n")
		}
		text = rest
	}
	return variables
}

const blanks = " \t\u00a0"

// cutName returns the name that line assigns to, and where the value starts.
func cutName(line string) (name string, at int, ok bool) {
	at = strings.IndexAny(line, "=:")
	if at >= 0 && hasSuffixFold(line[:at], "$env") { // PowerShell
		start := at + 1
		if at = strings.IndexByte(line, '='); at < 0 {
			return "", 0, false
		}
		return strings.TrimSpace(line[start:at]), at + 1 + leading(line[at+1:], blanks), true
	}
	fields := strings.Fields(line[:max(at, 0)])
	if len(fields) == 0 || len(fields) > 1 && !among(strings.ToLower(fields[0]), "export set declare readonly env") {
		return "", 0, false
	}
	name = strings.Trim(fields[len(fields)-1], `"'`)
	return name, at + 1 + leading(line[at+1:], blanks), consistsOf(name, nameBytes)
}

// readValue returns the readings of the value that starts text, and an offset
// on its last line.
func readValue(text string) (readings []string, end int) {
	if end = closingQuote(text); end > 0 {
		raw := text[1:end]
		if text[0] == '\'' {
			return []string{strings.NewReplacer(`\\`, `\`, `\'`, `'`).Replace(raw), raw}, end
		}
		if isExpansion(raw) {
			return nil, end
		}
		escapes := strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\n`, "\n", `\r`, "\r", `\t`, "\t", `\$`, "$")
		return []string{escapes.Replace(raw), raw}, end
	}
	line, _, _ := strings.Cut(text, "\n")
	value, _, _ := strings.Cut(line, " #")
	value, _, _ = strings.Cut(value, "\t#")
	if value = strings.Trim(value, blanks); isExpansion(value) || strings.HasPrefix(value, "# ") {
		return nil, 0
	}
	return []string{value, strings.Trim(value, `"'“”‘’;,`)}, 0
}

// closingQuote returns the offset of the quote that closes the one that starts
// text, or 0. It must end its line, or an unclosed value would swallow the next.
func closingQuote(text string) int {
	if leading(head(text, 1), "\"'`") == 0 {
		return 0
	}
	for at := 1; at < len(text); at++ {
		if text[at] == '\\' {
			at++
		} else if text[at] == text[0] {
			if rest := strings.TrimLeft(text[at+1:], blanks+";"); rest == "" || rest[0] == '\n' || rest[0] == '#' {
				return at
			}
			break
		}
	}
	return 0
}
