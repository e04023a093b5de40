package redact

import "strings"

const (
	nameBytes = alphanumeric + "_-."
	maxName   = 80
	maxValue  = 8 << 10 // signed tokens run to a few thousand bytes
)

// nameRules returns rules that call find at each word that can make a name a
// secret's. Such words are much rarer in a log than "=" and ":" are.
func nameRules(find func(before, text string) (span, bool)) []rule {
	var rules []rule
	for word := range strings.FieldsSeq("key keys token tokens secret secrets password passwd passphrase pass pwd " +
		"credential credentials creds auth authorization cookie sig signature jwt") {
		atWordEnd := func(before, text string) (span, bool) {
			if len(text) > len(word) && isLower(text[len(word)]) || word == "tokens" && !hasSuffixFold(before, "api_") {
				return span{}, false
			}
			return find(before, text)
		}
		for _, prefix := range [...]string{word, strings.ToUpper(word), strings.ToUpper(word[:1]) + word[1:]} {
			rules = append(rules, rule{prefix: prefix, find: atWordEnd})
		}
	}
	return rules
}

func hasSuffixFold(s, suffix string) bool {
	return strings.EqualFold(s[max(0, len(s)-len(suffix)):], suffix)
}

// nameAround returns the name that spans before and text, what precedes it, and
// where it ends in text.
func nameAround(before, text string) (lead, name string, end int) {
	for lead = before; lead != "" && isNameByte(lead[len(lead)-1]); {
		lead = lead[:len(lead)-1]
	}
	if strings.HasSuffix(lead, "\x1b[") || strings.HasSuffix(lead, ";") {
		if escape := strings.LastIndexByte(lead, '\x1b'); escape >= 0 {
			lead = before[:max(len(lead), escape+colourLen(before[escape:]))]
		}
	}
	for end < min(len(text), maxName) && isNameByte(text[end]) {
		end++
	}
	return lead, before[len(lead):] + text[:end], end
}

// findNamed finds the value in NAME=value, "name": "value", --name value or a
// URL's query, if the name is a secret's.
func findNamed(before, text string) (span, bool) {
	if found, ok := findInQuery(before, text); ok {
		return found, true
	}
	lead, name, nameEnd := nameAround(before, text)
	at, ok := skipSeparator(text, nameEnd, name)
	if !ok || name == "secret" && strings.HasSuffix(lead, "{") && text[nameEnd] == ':' { // a placeholder
		return span{}, false
	}
	class := classify(name)
	if class == plainName {
		return span{}, false
	}
	start, end, isQuoted := valueAt(text, at)
	value := text[start:end]
	found := span{start: start, end: end, kind: byName, hint: name}
	if isBlank(value) || isVariable(value) || isExpansion(value) || !isQuoted && isCode(value) {
		return span{}, false
	}
	if !isQuoted && consistsOf(value, letters+"_.") && (strings.HasSuffix(lead, "(") || strings.HasPrefix(text[end:], ")")) {
		found.kind = byNameInCall
	}
	switch class {
	case tokenName:
		return found, !isOrdinary(value) && !isSpecialToken(value) &&
			(!strings.EqualFold(name, "token") || len(value) >= 16 || strings.ContainsAny(value, digits))
	case vagueName:
		return found, looksRandom(value) || isUpperName(name) && SecretVariable(name) && !isOrdinary(value)
	}
	return found, true
}

// skipSeparator returns where a value starts, given where its name ends.
func skipSeparator(text string, at int, name string) (int, bool) {
	if strings.HasPrefix(name, "--") && strings.HasPrefix(text[at:], " ") {
		return at + 1, leading(head(text[at+1:], 1), "-<> ") == 0
	}
	at = skipPadding(text, at, `\"'] `)
	rest := text[at:]
	switch {
	case strings.HasPrefix(rest, "=="), strings.HasPrefix(rest, "::"), strings.HasPrefix(rest, "://"),
		strings.HasPrefix(rest, "= ") && text[at-1] != ' ': // an empty value
		return 0, false
	case strings.HasPrefix(rest, ":") && leading(head(rest[1:], 1), "-?+") > 0: // ${NAME:-default}
		return 0, false
	case strings.HasPrefix(rest, "=>"), strings.HasPrefix(rest, ":="):
		at++
	case !strings.HasPrefix(rest, "=") && !strings.HasPrefix(rest, ":"):
		return 0, false
	}
	return skipPadding(text, at+1, " \t"), true
}

// skipPadding steps over the bytes in set and over colour codes.
func skipPadding(text string, at int, set string) int {
	for {
		n := leading(head(text[at:], maxName), set) + colourLen(text[at:])
		if n == 0 {
			return at
		}
		at += n
	}
}

// valueAt returns the bounds of the value at text[at:], less its quotes and an
// HTTP scheme such as Bearer.
func valueAt(text string, at int) (start, end int, isQuoted bool) {
	text = head(text, at+maxValue)
	quote := ""
	for _, q := range [...]string{`"`, `'`, `\"`} {
		if strings.HasPrefix(text[at:], q) {
			quote = q
		}
	}
	start = at + len(quote)
	if scheme, _, ok := strings.Cut(head(text[start:], 8), " "); ok && among(strings.ToLower(scheme), "bearer basic token apikey") {
		start += len(scheme) + 1
	}
	if quote != "" {
		for end = start; end < len(text) && text[end] != '\n' && text[end] != '\r'; end++ {
			if strings.HasPrefix(text[end:], quote) {
				return start, end, true
			}
			if text[end] == '\\' {
				end++
			}
		}
	}
	for end = start; end < len(text) && text[end] > ' ' && strings.IndexByte(`"',;&|\`, text[end]) < 0; {
		end++
	}
	return start, start + len(strings.TrimRight(text[start:end], ")]}")), false
}

// isCode reports whether an unquoted value is an expression or a nested
// structure, as in a traceback or a YAML file.
func isCode(value string) bool {
	if leading(value[:1], "{[(<") > 0 || among(value, "f r b > >- str") {
		return true
	}
	n := leading(value, letters+"_.")
	object, _, isField := strings.Cut(value, ".")
	return leading(value[n:], "([") > 0 && !strings.ContainsAny(value[n:], "!@#$%^*") ||
		isField && among(object, "os args self cfg config settings opts")
}
