package redact

import "strings"

// A credential is the secret part of one URL.
type credential struct {
	secret  string
	offset  int    // of secret, from the end of "://"
	user    string // whose password it is
	isToken bool   // secret stands where a user's name would
}

// findCredential looks at one URL, given the text on each side of its "://".
func findCredential(before, url string) (credential, bool) {
	if !strings.Contains(url, "@") {
		return credential{}, false
	}
	token, _, _ := strings.Cut(url, "@")
	if user, password, ok := cutUserinfo(url); ok {
		if password != "" && password != "x-oauth-basic" {
			return credential{secret: password, offset: len(user) + 1, user: user}, !isVariable(password)
		}
		token = user
	}
	ok := isHTTP(before) && token != "git" && consistsOf(token, alphanumeric+"-_.~%+=!$") && !isVariable(token)
	return credential{secret: token, isToken: true}, ok
}

// cutUserinfo splits "user:password@...". People paste passwords unescaped and
// many clients accept that, so a password may hold "/", "#" and "@".
func cutUserinfo(url string) (user, password string, ok bool) {
	colon := userEnd(url)
	if colon < 0 || url[0] == '[' {
		return "", "", false
	}
	user, rest := url[:colon], url[colon+1:]
	at := strings.IndexByte(rest, '@')
	if at < 0 {
		return "", "", false
	}
	host := rest[at:]
	if end := strings.IndexAny(host, "/?',"); end >= 0 {
		host = host[:end]
	}
	at += strings.LastIndexByte(host, '@')
	password = rest[:at]
	isImageDigest := strings.HasPrefix(rest[at:], "@sha256:")
	return user, password, !isImageDigest && !isHostAndPort(user, password)
}

// userEnd finds the colon that may end a user's name, or returns -1. It steps
// over placeholders such as ${USER:-me}.
func userEnd(url string) int {
	inBraces := false
	for i := range len(url) {
		switch b := url[i]; {
		case b == '{' || b == '}':
			inBraces = b == '{'
		case b == '/' || b == '?' || b == '#' && !strings.HasPrefix(url[i:], "#{"):
			return -1
		case b == ':' && !inBraces:
			return i
		}
	}
	return -1
}

// isHostAndPort reports whether "left:right@" is an address followed by text
// that happens to hold an "@", as in localhost:4873/@scope/name.
func isHostAndPort(left, right string) bool {
	if port, _, hasPath := strings.Cut(right, "/"); hasPath {
		if len(port) <= 5 && consistsOf(port, digits) || isVariable(port) || strings.Contains(left, "@") {
			return true
		}
	}
	after := strings.TrimLeft(right, digits)
	portLen := len(right) - len(after)
	return (left == "localhost" || strings.Contains(left, ".")) &&
		portLen >= 2 && portLen <= 5 && after != "" && strings.Contains("?#',;|)<", after[:1])
}

// isHTTP reports whether before ends in http or https, as git+https does.
func isHTTP(before string) bool {
	return hasSuffixFold(before, "http") || hasSuffixFold(before, "https")
}
