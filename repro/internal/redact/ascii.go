package redact

import "strings"

const (
	digits       = "0123456789"
	upperLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	lowerLetters = "abcdefghijklmnopqrstuvwxyz"
	letters      = upperLetters + lowerLetters
	alphanumeric = digits + letters
)

func isDigit(b byte) bool        { return '0' <= b && b <= '9' }
func isUpper(b byte) bool        { return 'A' <= b && b <= 'Z' }
func isLower(b byte) bool        { return 'a' <= b && b <= 'z' }
func isAlphanumeric(b byte) bool { return isDigit(b) || isUpper(b) || isLower(b) }

// isNameByte tests for nameBytes without building a set, which would be most of
// the cost of scanning a log.
func isNameByte(b byte) bool { return isAlphanumeric(b) || b == '_' || b == '-' || b == '.' }

// consistsOf reports whether s is not empty and has only bytes from set.
func consistsOf(s, set string) bool { return s != "" && leading(s, set) == len(s) }

// leading counts the bytes at the start of s that are in set.
func leading(s, set string) int { return len(s) - len(strings.TrimLeft(s, set)) }

func isIdentifier(s string) bool { return consistsOf(s, alphanumeric+"_") && !isDigit(s[0]) }

func isUpperName(s string) bool { return consistsOf(s, upperLetters+digits+"_") && !isDigit(s[0]) }

func head(s string, n int) string { return s[:min(n, len(s))] }

// among reports whether word is in list, whose words stand between spaces.
func among(word, list string) bool {
	for at := 0; word != ""; at++ {
		i := strings.Index(list[at:], word)
		if i < 0 {
			break
		}
		at += i
		if end := at + len(word); (at == 0 || list[at-1] == ' ') && (end == len(list) || list[end] == ' ') {
			return !strings.Contains(word, " ")
		}
	}
	return false
}

// colourLen returns the length of the terminal colour code that starts s, or 0.
func colourLen(s string) int {
	if rest, ok := strings.CutPrefix(s, "\x1b["); ok {
		if n := leading(rest, digits+";"); strings.HasPrefix(rest[n:], "m") {
			return n + len("\x1b[m")
		}
	}
	return 0
}
