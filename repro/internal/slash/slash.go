// Package slash works on the slash-separated paths that records hold.
package slash

import (
	"fmt"
	"iter"
	"path"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Under reports whether a path is at or under dir. All are under "".
func Under(name, dir string) bool {
	return dir == "" || name == dir || strings.HasPrefix(name, dir) && (name[len(dir)] == '/' || dir == "/")
}

// Inside returns the rest of a path that is under dir.
func Inside(name, dir string) string { return strings.TrimPrefix(name[len(dir):], "/") }

// At returns where a path is under a folder on disk.
func At(root, name string) string { return filepath.Join(root, filepath.FromSlash(name)) }

// Up yields a path and each folder above it, but neither "." nor "/".
func Up(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := name; at != "" && at != "." && at != "/" && yield(at); {
			at = path.Dir(at)
		}
	}
}

// Enclosing returns the nearest key of a set that is at or above a path.
func Enclosing[T any](set map[string]T, name string) (string, bool) {
	for at := range Up(name) {
		if _, ok := set[at]; ok {
			return at, true
		}
	}
	return "", false
}

// Real returns the path of a file on disk with its links resolved, as far as it exists.
func Real(name string) string {
	if real, err := filepath.EvalSymlinks(name); err == nil {
		return filepath.ToSlash(real)
	} else if dir := filepath.Dir(name); dir != name {
		return path.Join(Real(dir), filepath.Base(name))
	}
	return filepath.ToSlash(name)
}

// IsPlain reports whether a name is UTF-8 with no control characters.
func IsPlain(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, unicode.IsControl)
}

// Some lists the first few items.
func Some(items []string) string {
	const shown = 5
	if len(items) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
	}
	return strings.Join(items, ", ")
}
