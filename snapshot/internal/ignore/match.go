package ignore

import "strings"

// A pattern is one line of an ignore file.
type pattern struct {
	segments []segment
	negated  bool
	dirOnly  bool
	anchored bool // if not, its one segment is matched against the base name
}

// A segment matches one name of a path or, with anyDepth, zero or more.
type segment struct {
	name     glob
	anyDepth bool
}

// A glob matches one name.
type glob []token

type token struct {
	kind  tokenKind
	char  byte
	class *class
}

type tokenKind uint8

const (
	literal tokenKind = iota
	anyByte
	inClass
	anyRun
)

func (p *pattern) matches(path, base string, isDir bool) bool {
	switch {
	case p.dirOnly && !isDir:
		return false
	case p.anchored:
		return matchPath(p.segments, path)
	}
	return p.segments[0].name.matches(base)
}

// matchPath does for names what [glob.matches] does for bytes.
func matchPath(segments []segment, path string) bool {
	next, retry, retryPath := 0, -1, ""
	for path != "" {
		name, rest, _ := strings.Cut(path, "/")
		switch {
		case next < len(segments) && segments[next].anyDepth:
			next++
			retry, retryPath = next, path
		case next < len(segments) && segments[next].name.matches(name):
			next, path = next+1, rest
		case retry >= 0:
			_, retryPath, _ = strings.Cut(retryPath, "/")
			next, path = retry, retryPath
		default:
			return false
		}
	}
	for next < len(segments) && segments[next].anyDepth {
		next++
	}
	return next == len(segments)
}

// matches backtracks only to the latest star: whatever an earlier star could
// absorb, the latest can absorb too. So the cost is at most len(g)*len(name).
func (g glob) matches(name string) bool {
	next, retry, retryAt := 0, -1, 0
	for at := 0; at < len(name); {
		switch {
		case next < len(g) && g[next].kind == anyRun:
			next++
			retry, retryAt = next, at
		case next < len(g) && g[next].accepts(name[at]):
			next, at = next+1, at+1
		case retry >= 0:
			retryAt++
			next, at = retry, retryAt
		default:
			return false
		}
	}
	return g[next:].allStars()
}

func (g glob) isDoubleStar() bool { return len(g) >= 2 && g.allStars() }

func (g glob) allStars() bool {
	for _, t := range g {
		if t.kind != anyRun {
			return false
		}
	}
	return true
}

func (t token) accepts(b byte) bool {
	if t.kind == inClass {
		return t.class.has(b)
	}
	return t.kind == anyByte || t.char == b
}
