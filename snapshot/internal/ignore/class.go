package ignore

import "strings"

// A class is the set of bytes that a bracket expression matches.
type class [4]uint64

func (c *class) has(b byte) bool { return c[b/64]&(1<<(b%64)) != 0 }

func (c *class) add(low, high byte) {
	for b := int(low); b <= int(high); b++ {
		c[b/64] |= 1 << (b % 64)
	}
}

// parseClass reads a bracket expression whose "[" has been taken off s.
func parseClass(s string) (c *class, rest string, ok bool) {
	negated := s != "" && (s[0] == '!' || s[0] == '^')
	if negated {
		s = s[1:]
	}
	c = new(class)
	var low byte // the byte that may start a range, or 0
	for first := true; first || !strings.HasPrefix(s, "]"); first = false {
		name, afterName, named := cutClassName(s)
		switch {
		case named:
			ranges := namedRanges(name)
			for i := 0; i < len(ranges); i += 2 {
				c.add(ranges[i], ranges[i+1])
			}
			low, s, ok = 0, afterName, ranges != ""
		case low != 0 && len(s) > 1 && s[0] == '-' && s[1] != ']':
			var high byte
			high, s, ok = cutChar(s[1:])
			c.add(low, high)
			low = 0
		default:
			low, s, ok = cutChar(s)
			c.add(low, low)
		}
		if !ok {
			return nil, "", false
		}
	}
	if negated {
		for i := range c {
			c[i] = ^c[i]
		}
	}
	return c, s[1:], true
}

// maxClassName bounds the search for ":]", which keeps parsing linear.
const maxClassName = 256

// cutClassName takes "[:name:]" off the front of s.
func cutClassName(s string) (name, rest string, ok bool) {
	s, ok = strings.CutPrefix(s, "[:")
	if !ok {
		return "", "", false
	}
	end := strings.IndexByte(s[:min(len(s), maxClassName)], ']')
	if end < 1 || s[end-1] != ':' {
		return "", "", false
	}
	return s[:end-1], s[end+1:], true
}

// namedRanges gives a POSIX class as pairs of lowest and highest byte, or ""
// for an unknown name.
func namedRanges(name string) string {
	switch name {
	case "alnum":
		return "09AZaz"
	case "alpha":
		return "AZaz"
	case "blank":
		return "\t\t  "
	case "cntrl":
		return "\x00\x1f\x7f\x7f"
	case "digit":
		return "09"
	case "graph":
		return "!~"
	case "lower":
		return "az"
	case "print":
		return " ~"
	case "punct":
		return "!/:@[`{~"
	case "space":
		return "\t\n\r\r  " // git leaves out \v and \f
	case "upper":
		return "AZ"
	case "xdigit":
		return "09AFaf"
	}
	return ""
}
