package redact

import (
	"slices"
	"strings"
	"sync"
)

const separator = "://"

var urlScanner = sync.OnceValue(func() *scanner {
	return newScanner(slices.Concat(urlRules(), nameRules(findInQuery)))
})

// URLs replaces with "***" the credentials of every URL in s: a password, a
// lone token in the user part of an http or https URL, a token or signature in
// the query, conda's /t/TOKEN/, and the secret end of a chat webhook. The user
// git and placeholders such as ${VAR} stay. The "@" must come within 8 KiB of
// "://", with no space or double quote between them.
func URLs(s string) string {
	if !strings.Contains(s, separator) {
		return s
	}
	return urlScanner().starred(s)
}

func urlRules() []rule {
	rules := []rule{{prefix: separator, find: findUserinfo}, {prefix: "/t/", find: findCondaToken}}
	for _, prefix := range [...]string{"hooks.slack.com/services/", "discord.com/api/webhooks/", "api.telegram.org/bot"} {
		rules = append(rules, rule{prefix: prefix, find: func(_, text string) (span, bool) {
			n := leading(text[len(prefix):], urlSafe+"/:")
			return span{start: len(prefix), end: len(prefix) + n, kind: byURLPart, hint: "webhook"}, n >= 24
		}})
	}
	return rules
}

// urlTail returns what follows the "://" that starts text, to the URL's end.
func urlTail(text string) string {
	tail := head(text[len(separator):], maxValue)
	for n := range len(tail) {
		if b := tail[n]; b <= ' ' || b == '"' || b == ':' && strings.HasPrefix(tail[n:], separator) {
			return tail[:n]
		}
	}
	return tail
}

func findUserinfo(before, text string) (span, bool) {
	c, ok := findCredential(before, urlTail(text))
	found := span{start: len(separator) + c.offset, kind: byURLPassword, hint: "password"}
	found.end = found.start + len(c.secret)
	if c.isToken {
		found.kind, found.hint = byURLUser, "token"
	}
	return found, ok
}

// findCondaToken passes over the /t/TOPIC/NUMBER of a Discourse forum, which
// warnings often link to.
func findCondaToken(before, text string) (span, bool) {
	const start = len("/t/")
	scheme, address, isURL := strings.Cut(before[strings.LastIndexAny(before, " \t\n\"'")+1:], separator)
	end := start + leading(text[start:], urlSafe)
	token := text[start:end]
	rest, hasChannel := strings.CutPrefix(text[end:], "/")
	if !isURL || !isHTTP(scheme) || !hasChannel || token == "" || consistsOf(token, digits) {
		return span{}, false
	}
	isTopic := consistsOf(rest[:leading(rest, urlSafe)], digits)
	ok := !isTopic && (strings.Contains(address, "conda") || len(token) >= 6 && strings.ContainsAny(token, digits+upperLetters))
	return span{start: start, end: end, kind: byURLPart, hint: "conda token"}, ok
}

// findInQuery finds the value of a secret parameter in a URL's query.
func findInQuery(before, text string) (span, bool) {
	lead, name, at := nameAround(before, text)
	if rest, ok := strings.CutPrefix(name, "u0026"); ok && strings.HasSuffix(lead, `\`) { // "&" in JSON
		lead, name = "&", rest
	}
	inQuery := strings.HasSuffix(lead, "?") || strings.HasSuffix(lead, "&") || strings.HasSuffix(lead, "&amp;")
	if !inQuery || !strings.HasPrefix(text[at:], "=") {
		return span{}, false
	}
	start := at + 1
	end := start + leading(head(text[start:], maxValue), urlSafe+".~%+/=:!*@")
	value := text[start:end]
	class := classify(name)
	ok := class > vagueName || class == vagueName && looksRandom(value) ||
		among(strings.ToLower(name), "sig jwt") || hasSuffixFold(name, "signature")
	return span{start: start, end: end, kind: byURLPart, hint: name}, ok && !isBlank(value) && !isVariable(value)
}
