// Package ignore decides which paths an ignore file leaves out, by the rules
// of gitignore(5). Start from a nil *Rules and call [Rules.With] for each
// ignore file met on the way down a tree.
//
// Names and patterns are raw bytes and case matters, as in git with
// core.ignoreCase off.
package ignore

import (
	"fmt"
	"slices"
	"strings"
)

// MaxSize is the size in bytes of the largest ignore file that is accepted.
const MaxSize = 1 << 20

// Rules holds the rules of any number of ignore files. It is immutable and
// safe for concurrent use. A nil *Rules ignores nothing.
type Rules struct {
	files []file // in rising order of precedence
}

type file struct {
	prefix   string // the file's folder and a slash, or "" at the root
	patterns []pattern
}

// With returns r plus the rules in text, an ignore file found in dir. dir is a
// slash path relative to the root, and "" for the root itself. A file in a
// deeper folder wins; of two in one folder, the one added last wins.
//
// The only error is a text over MaxSize. As in git, a malformed pattern
// matches nothing.
func (r *Rules) With(dir string, text []byte) (*Rules, error) {
	if len(text) > MaxSize {
		return nil, fmt.Errorf("ignore file has %d bytes, over the limit of %d", len(text), MaxSize)
	}
	added := file{patterns: parseFile(string(text))}
	if len(added.patterns) == 0 {
		return r, nil
	}
	if dir != "" {
		added.prefix = dir + "/"
	}
	var files []file
	if r != nil {
		files = r.files
	}
	at := len(files)
	for at > 0 && len(files[at-1].prefix) > len(added.prefix) {
		at--
	}
	return &Rules{files: slices.Concat(files[:at], []file{added}, files[at:])}, nil
}

// Ignores reports whether path, a slash path relative to the root, is ignored.
// It does not look at the folders above path: the caller must not descend into
// a folder that is ignored. Each rule costs at most its length times the path's.
func (r *Rules) Ignores(path string, isDir bool) bool {
	if r == nil {
		return false
	}
	base := path[strings.LastIndexByte(path, '/')+1:]
	for _, f := range slices.Backward(r.files) {
		rel, inside := strings.CutPrefix(path, f.prefix)
		if !inside || rel == "" {
			continue
		}
		for i := len(f.patterns) - 1; i >= 0; i-- {
			if p := &f.patterns[i]; p.matches(rel, base, isDir) {
				return !p.negated
			}
		}
	}
	return false
}
