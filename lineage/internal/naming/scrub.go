package naming

import (
	"slices"
	"strings"
)

// Scrub takes the credentials out of a URL or a JDBC address, and leaves other text alone.
// A lone user stays, since it may be an Azure container.
func Scrub(text string) string {
	if !strings.ContainsAny(text, "@=") {
		return text
	}
	if at := strings.LastIndexByte(text, '@'); at >= 0 && strings.HasPrefix(strings.ToLower(text), "jdbc:oracle:") {
		if driver := strings.SplitAfterN(text[:at], ":", 4); len(driver) == 4 {
			text = strings.Join(driver[:3], "") + text[at:]
		}
	} else if scheme, rest, ok := strings.Cut(text, "://"); ok {
		text = scheme + "://" + withoutLogin(rest)
	} else if !strings.HasPrefix(text, "jdbc:") {
		return text
	}
	return withoutSecretParameters(text)
}

// withoutLogin drops "user:password@". People leave a slash in a password unescaped, which
// shows by what stands where a port would.
func withoutLogin(rest string) string {
	host, _, _ := strings.Cut(rest, "/")
	user, port, hasColon := strings.Cut(host, ":")
	if !hasColon || strings.ContainsAny(user, "@?;[") {
		return rest
	}
	digits := len(port) - len(strings.TrimLeft(port, "0123456789"))
	switch isPort := digits > 0 && (digits == len(port) || strings.IndexByte("?;,", port[digits]) >= 0); {
	case isPort:
		return rest
	case strings.Contains(host, "@"):
		return rest[strings.LastIndexByte(host, '@')+1:]
	}
	return rest[strings.IndexByte(rest, '@')+1:]
}

func withoutSecretParameters(text string) string {
	start := strings.IndexAny(text, "?;")
	if start < 0 {
		return text
	}
	separator := "&"
	if text[start] == ';' {
		separator = ";"
	}
	var kept []string
	inBraces := false // SQL Server's way to put a semicolon in a value
	for parameter := range strings.SplitSeq(text[start+1:], separator) {
		key, value, _ := strings.Cut(strings.ToLower(parameter), "=")
		switch {
		case inBraces:
			inBraces = !strings.HasSuffix(parameter, "}")
		case isSecretKey(key):
			inBraces = strings.HasPrefix(value, "{") && !strings.HasSuffix(value, "}")
		case parameter != "":
			kept = append(kept, parameter)
		}
	}
	if len(kept) == 0 {
		return text[:start]
	}
	return text[:start+1] + strings.Join(kept, separator)
}

func isSecretKey(key string) bool {
	return slices.Contains([]string{"user", "username", "uid", "pwd", "pass", "sig", "key", "auth"}, key) ||
		slices.ContainsFunc([]string{"passw", "secret", "token", "signature", "credential", "apikey", "api_key", "api-key", "accesskey", "access_key", "accountkey", "private_key", "privatekey"},
			func(word string) bool { return strings.Contains(key, word) })
}
