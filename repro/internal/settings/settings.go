// Package settings says which variables and options can matter to a run.
//
// [Named] and [WellKnown] pick the variables to record, and [Personal] and
// [Placement] say which of them do not define a result. [Options] reads a
// command's parameters. [Handoff] and [Debugger] know the programs that defeat
// tracing, and [Determinism] gives advice on a replay that differs.
package settings

import "strings"

// matches reports whether name is among patterns, which stand between spaces.
// A "*" at either end of a pattern stands for any text.
func matches(name, patterns string) bool {
	for pattern := range strings.FieldsSeq(patterns) {
		stem, anyStart := strings.CutPrefix(pattern, "*")
		stem, anyEnd := strings.CutSuffix(stem, "*")
		if name == stem || anyEnd && strings.HasPrefix(name, stem) || anyStart && strings.HasSuffix(name, stem) ||
			anyStart && anyEnd && strings.Contains(name, stem) {
			return true
		}
	}
	return false
}

// programName reduces /usr/bin/python3.12 and C:\Python\python.exe to "python".
func programName(path string) string {
	name := strings.TrimSuffix(strings.ToLower(path[strings.LastIndexAny(path, `/\`)+1:]), ".exe")
	if matches(name, "python2* python3* pypy3*") {
		return "python"
	}
	return name
}

func isUpper(b byte) bool    { return 'A' <= b && b <= 'Z' }
func isLower(b byte) bool    { return 'a' <= b && b <= 'z' }
func isDigit(b byte) bool    { return '0' <= b && b <= '9' }
func isNameByte(b byte) bool { return isLower(b) || isUpper(b) || isDigit(b) || b == '_' }
