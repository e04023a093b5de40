package redact

import (
	"path"
	"strconv"
	"strings"
)

// isBlank reports whether value hides nothing, whatever it is called.
func isBlank(value string) bool {
	if _, rest, ok := cutPlaceholder(value); ok && rest == "" {
		return true
	}
	return strings.Trim(value, " \t\r\n*") == "" ||
		len(value) <= len("false") && among(strings.ToLower(value), "true false none null nil") ||
		strings.HasPrefix(value, "${") && strings.HasSuffix(value, "}")
}

// isOrdinary reports whether value is likely to turn up in text by chance.
func isOrdinary(value string) bool {
	if len(value) < 6 || len(value) < 8 && consistsOf(value, lowerLetters) {
		return true
	}
	if _, err := strconv.ParseFloat(value, 64); err == nil && len(value) < 16 {
		return true
	}
	return isFilePath(value) || among(strings.ToLower(value),
		"password postgres changeme disabled required optional localhost undefined anonymous database training default")
}

// isFilePath tells a path from base64, which has slashes but no dots.
func isFilePath(value string) bool {
	if !strings.Contains(value, "/") || !consistsOf(value, alphanumeric+"/._-~") {
		return false
	}
	extension := path.Ext(value)
	return strings.Contains(value, "/.") || len(extension) > 1 && len(extension) <= 8 && consistsOf(extension[1:], lowerLetters)
}

// isWeak reports whether value is one that code may hold without having copied
// it, as a default or an example: "minioadmin", "Password123!".
func isWeak(value string) bool {
	if len(value) < 8 || isExample(value) {
		return true
	}
	for part := range strings.FieldsFuncSeq(value, func(r rune) bool { return strings.ContainsRune("_-. !", r) }) {
		word := strings.TrimRight(part, digits)
		if word != "" && !consistsOf(word, upperLetters) && !consistsOf(strings.ToLower(word[:1])+word[1:], lowerLetters) {
			return false
		}
	}
	return len(value) < 16
}

// isExample reports whether value is what documentation puts in a secret's place.
func isExample(value string) bool {
	word := strings.ToLower(value)
	if consistsOf(word, "x*") || strings.Contains(word, "xxxxxx") || strings.Contains(value, "EXAMPLE") {
		return true
	}
	// What is left of "your-db-password" or "mysecretpassword" is nothing.
	for _, stock := range [...]string{
		"password", "passwd", "pass", "pwd", "pw", "secret", "token", "apikey", "api", "key", "access", "personal",
		"changeme", "example", "placeholder", "redacted", "dummy", "fake", "test", "postgres", "github", "openai",
		"your", "my", "some", "the", "here", "user", "super", "db", "-", "_",
	} {
		word = strings.ReplaceAll(word, stock, "")
	}
	return word == "" || word == "p" && len(value) == 1
}

// looksRandom reports whether value changes between digits, small letters and
// capitals as often as a generated key does, and a name does not.
func looksRandom(value string) bool {
	if len(value) < 16 || !consistsOf(value, alphanumeric+"_-+/=.~") || isFilePath(value) {
		return false
	}
	changes := 0
	for i := 1; i < len(value); i++ {
		a, b := value[i-1], value[i]
		if isAlphanumeric(a) && isAlphanumeric(b) && (isDigit(a) != isDigit(b) || isLower(a) && isUpper(b)) {
			changes++
		}
	}
	return changes >= max(5, len(value)/8)
}

// isSpecialToken reports whether value is like <pad> or [CLS].
func isSpecialToken(value string) bool {
	return len(value) > 2 && len(value) < 32 && among(value[:1]+value[len(value)-1:], "<> []")
}

// isVariable reports whether all of s is one reference to a value kept elsewhere.
func isVariable(s string) bool {
	for _, pair := range [...][2]string{{"${", "}"}, {"{", "}"}, {"#{", "}"}, {"$(", ")"}, {"%(", ")s"}, {"<", ">"}} {
		if strings.HasPrefix(s, pair[0]) && strings.HasSuffix(s, pair[1]) {
			return true
		}
	}
	if name, ok := strings.CutPrefix(s, "$"); ok {
		return isUpperName(name)
	}
	if len(s) > 2 && s[0] == '%' && s[len(s)-1] == '%' {
		return isUpperName(s[1 : len(s)-1])
	}
	return s == "%s" || s == "%v"
}

// isExpansion reports whether a shell would put another value in place of s.
func isExpansion(s string) bool {
	rest, ok := strings.CutPrefix(s, "$")
	return strings.HasPrefix(s, "`") || ok && (leading(rest, "{(") > 0 || isUpperName(rest) ||
		consistsOf(rest, lowerLetters+"_") || len(rest) == 1)
}
