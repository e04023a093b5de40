package history

import "strings"

// URL returns a tool's name for an outside source as a URL with no user, password or query.
func URL(location string) string {
	scheme, rest, isURL := strings.Cut(location, "://")
	switch host, inner, hasHost := strings.Cut(location, ":"); {
	case isURL:
	case hasHost && len(host) > 1 && strings.HasPrefix(inner, "/") && !strings.ContainsAny(host, "@/"): // as in dbfs:/path
		scheme, rest = host, inner
	case hasHost && strings.Contains(host, "@"): // as git writes an SSH address
		scheme, rest = "ssh", host+"/"+strings.TrimPrefix(inner, "/")
	default:
		scheme, rest = "file", "/"+strings.TrimPrefix(strings.ReplaceAll(location, `\`, "/"), "/")
	}
	rest, _, _ = strings.Cut(rest, "?")
	authority, _, _ := strings.Cut(rest, "/")
	// Azure has a container before the @, and no secret.
	if at := strings.LastIndexByte(authority, '@'); at >= 0 && (strings.Contains(authority[:at], ":") || !strings.HasPrefix(scheme, "abfs") && !strings.HasPrefix(scheme, "wasb")) {
		rest = rest[at+1:]
	}
	return clip(scheme+"://"+strings.TrimSuffix(rest, "/"), 2048)
}
