package redact

import (
	"bytes"
	"strings"
)

// Holds returns why a code file with this content must not be stored, such as
// "a private key", or "" if it may be. A file left out cannot be replayed, so
// examples, format strings and default passwords do not count.
func Holds(content []byte) string {
	if holdsPrivateKey(content) {
		return "a private key"
	}
	for at := 0; ; {
		before, start, tail, _ := nextURL(content, at)
		if start < 0 {
			return ""
		}
		at = start
		c, ok := findCredential(before, tail)
		switch {
		case !ok || isTemplate(c.secret) || isExample(c):
		case strings.HasSuffix(c.user, "["): // the grammar user[:password]@host
		case !c.isToken:
			return "a password in a URL"
		case len(c.secret) >= 20 && strings.ContainsAny(c.secret, digits+upperLetters):
			// Anything shorter or plainer is likelier to be a user's name.
			return "a token in a URL"
		}
	}
}

// holdsPrivateKey looks for PEM or PGP armour with a body. Code that only
// names the armour has none.
func holdsPrivateKey(content []byte) bool {
	const (
		maxHeaders = 512 // between the armour and the body
		minBody    = 48  // a full line has 64 bytes or more
	)
	for {
		var found bool
		if _, content, found = bytes.Cut(content, []byte("-----BEGIN ")); !found {
			return false
		}
		kind, body, _ := strings.Cut(string(content[:min(len(content), maxHeaders)]), "-----")
		if !strings.HasSuffix(strings.TrimSuffix(kind, " BLOCK"), "PRIVATE KEY") {
			continue
		}
		body, _, _ = strings.Cut(body, "-----END")
		notBase64 := func(r rune) bool { return !strings.ContainsRune(alphanumeric+"+/", r) }
		for run := range strings.FieldsFuncSeq(body, notBase64) {
			if len(run) >= minBody && strings.ContainsAny(run[1:], lowerLetters) && strings.ContainsAny(run, upperLetters) {
				return true
			}
		}
	}
}

// isTemplate reports whether s is source code that builds or matches a password.
func isTemplate(s string) bool {
	for _, pair := range [...]string{"{}", "<>", "[]", "''"} {
		if _, after, ok := strings.Cut(s, pair[:1]); ok && strings.Contains(after, pair[1:]) {
			return true
		}
	}
	for _, mark := range [...]string{"%s", "%(", ".*", ".+", `\w`, `\S`, "[^", "***", "...", "…"} {
		if strings.Contains(s, mark) {
			return true
		}
	}
	name, isDollar := strings.CutPrefix(strings.TrimPrefix(s, `\`), "$")
	return isDollar && (consistsOf(name, lowerLetters+upperLetters+"_:$") || consistsOf(name, digits)) ||
		isUpperName(s) && strings.Contains(s, "_")
}

// isExample reports whether c is what documentation and throwaway services use.
func isExample(c credential) bool {
	word := strings.ToLower(c.secret)
	if strings.EqualFold(c.secret, c.user) || consistsOf(word, "x*") {
		return true
	}
	if c.user == "scott" && word == "tiger" || c.user == "foo" && word == "bar" {
		return true
	}
	// What is left of "your-db-password" or "mysecretpassword" is nothing.
	for _, stock := range [...]string{
		"password", "passwd", "pass", "pwd", "pw", "secret", "token", "apikey", "api", "key", "access", "personal",
		"changeme", "example", "placeholder", "redacted", "dummy", "fake", "test", "postgres", "github",
		"your", "my", "some", "the", "here", "user", "db", "-", "_",
	} {
		word = strings.ReplaceAll(word, stock, "")
	}
	return word == "" || word == "p" && len(c.secret) == 1
}
