package redact

import "strings"

// Holds returns why a code file with this content must not be stored, such as
// "a private key" or "the value of HF_TOKEN", or "" if it may be. A file left
// out cannot be replayed, so examples, format strings and default passwords do
// not count, nor does a weak known value unless its variable was named.
func (s *Secrets) Holds(content []byte) string {
	text, why := string(content), ""
	for _, found := range s.scanner().stored(text) {
		if found.kind == byValue && found.known.reach == inCode {
			return found.known.origin
		}
		if why == "" {
			why = describe(text, found)
		}
	}
	return why
}

// describe says what was found, or returns "" if it may well be harmless.
func describe(text string, found span) string {
	before, value := text[:found.start], text[found.start:found.end]
	switch found.kind {
	case byArmour:
		return "a private key"
	case byShape:
		// A signed URL shows the id of the key that signed it, but not the key.
		if !isExample(value) && isVaried(value) && !strings.HasSuffix(before, "Credential=") && !strings.HasSuffix(before, "AWSAccessKeyId=") {
			return withArticle(found.hint)
		}
	case byName:
		if classify(found.hint) > vagueName && len(value) >= 20 && looksRandom(value) && !isExample(value) {
			return "a secret assigned to " + found.hint
		}
		if isChosenPassword(found.hint, before, value) {
			return "a password"
		}
	case byURLPassword:
		user := strings.TrimSuffix(before[strings.LastIndex(before, separator)+len(separator):], ":")
		isStock := strings.EqualFold(value, user) || among(user+":"+value, "scott:tiger foo:bar")
		isGrammar := strings.HasSuffix(user, "[") // user[:password]@host
		if !isStock && !isGrammar && !isTemplate(value) && !isExample(value) {
			return "a password in a URL"
		}
	case byURLUser, byURLPart:
		// Anything shorter or plainer is likelier to be a user's name. A signed
		// URL opens one object for a while, and notebooks are full of them.
		isLasting := found.kind == byURLUser || found.hint == "conda token" || found.hint == "webhook"
		if isLasting && len(value) >= 20 && strings.ContainsAny(value, digits+upperLetters) && !isTemplate(value) && !isExample(value) {
			return "a token in a URL"
		}
	}
	return ""
}

// isChosenPassword reports whether a value is a password that a person chose, which may be
// short and plain. Then the way that it is written must show that it is no variable's name.
func isChosenPassword(name, before, value string) bool {
	lower := strings.ToLower(name)
	if !strings.Contains(lower, "passw") && !strings.HasSuffix(lower, "passphrase") || strings.ContainsAny(value, "(. ") || isTemplate(value) || isExample(value) {
		return false
	}
	if len(value) >= 8 && strings.ContainsAny(value, digits) && strings.ContainsAny(value, upperLetters) && strings.ContainsAny(value, lowerLetters) {
		return true
	}
	isStock := among(strings.ToLower(value), "admin root guest minioadmin minio123 mysql airflow neo4j tiger foo bar foobar string str yes required optional") ||
		strings.ContainsAny(value, "$%:") || strings.Contains(strings.ToLower(value), "passw")
	isLiteral := strings.HasSuffix(before, `"`) || strings.HasSuffix(before, "'") ||
		strings.HasSuffix(before, name+"=") && isUpperName(name) || // in a shell
		strings.HasSuffix(before, name+": ") && strings.ContainsAny(value, digits) // in YAML
	return len(value) >= 4 && isLiteral && !isStock && (strings.HasSuffix(lower, "password") || strings.HasSuffix(lower, "passwd") || strings.HasSuffix(lower, "passphrase"))
}

// isVaried reports whether token is more than a prefix and some filler.
func isVaried(token string) bool {
	var seen [256]bool
	distinct := 0
	for _, b := range []byte(token[len(token)/4:]) {
		if !seen[b] {
			seen[b] = true
			distinct++
		}
	}
	return distinct > 6
}

func withArticle(noun string) string {
	if noun[0] == 'A' || strings.HasPrefix(noun, "npm") {
		return "an " + noun
	}
	return "a " + noun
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
