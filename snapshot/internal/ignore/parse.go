package ignore

import "strings"

func parseFile(text string) []pattern {
	var patterns []pattern
	for line := range strings.SplitSeq(strings.TrimPrefix(text, "\xef\xbb\xbf"), "\n") {
		line = strings.TrimSuffix(line, "\r")
		line, _, _ = strings.Cut(line, "\x00")
		if line == "" || line[0] == '#' {
			continue
		}
		if p, ok := parsePattern(trimSpaces(line)); ok {
			patterns = append(patterns, p)
		}
	}
	return patterns
}

// trimSpaces drops the trailing spaces that no backslash protects.
func trimSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`))
	if backslashes%2 == 1 && len(trimmed) < len(line) {
		return line[:len(trimmed)+1]
	}
	return trimmed
}

// parsePattern reports false for a line that can match nothing.
func parsePattern(line string) (p pattern, ok bool) {
	line, p.negated = strings.CutPrefix(line, "!")
	line, p.dirOnly = strings.CutSuffix(line, "/")
	p.anchored = strings.Contains(line, "/")
	line = strings.TrimPrefix(line, "/")
	for {
		var name glob
		name, line, ok = parseGlob(line)
		if !ok || len(name) == 0 {
			return pattern{}, false
		}
		rest, plainSlash := strings.CutPrefix(line, "/")
		switch {
		case !p.anchored || !name.isDoubleStar():
			p.segments = append(p.segments, segment{name: name})
		case plainSlash:
			p.segments = append(p.segments, segment{anyDepth: true})
		default:
			// At the end, or before an escaped slash, ** needs one name at least.
			p.segments = append(p.segments, segment{name: name}, segment{anyDepth: true})
		}
		if line == "" {
			return p, true
		}
		if !plainSlash {
			rest = line[len(`\/`):]
		}
		line = rest
	}
}

// parseGlob reads s up to its first slash, plain or escaped, outside a class.
func parseGlob(s string) (g glob, rest string, ok bool) {
	for s != "" && s[0] != '/' && !strings.HasPrefix(s, `\/`) {
		var t token
		switch s[0] {
		case '*':
			t.kind, s, ok = anyRun, s[1:], true
		case '?':
			t.kind, s, ok = anyByte, s[1:], true
		case '[':
			t.kind = inClass
			t.class, s, ok = parseClass(s[1:])
		default:
			t.char, s, ok = cutChar(s)
		}
		if !ok {
			return nil, "", false
		}
		g = append(g, t)
	}
	return g, s, true
}

// cutChar takes one byte, which a backslash may precede, off the front of s.
func cutChar(s string) (c byte, rest string, ok bool) {
	s = strings.TrimPrefix(s, `\`)
	if s == "" {
		return 0, "", false
	}
	return s[0], s[1:], true
}
