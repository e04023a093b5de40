//go:build linux && (amd64 || arm64)

package trace

import (
	"path"
	"slices"
	"strings"
)

// A scope says which paths make events. The first rule that matches decides.
type scope []rule

type rule struct {
	Folder  string // with no slash at the end, so the root is ""
	Watched bool
}

func newScope(opts Options) (s scope) {
	for i, folder := range slices.Concat(opts.Except, opts.Ignore) {
		s = append(s, rule{strings.TrimSuffix(path.Clean(folder), "/"), i < len(opts.Except)})
	}
	slices.SortStableFunc(s, func(a, b rule) int { return len(b.Folder) - len(a.Folder) })
	return s
}

// covers reports whether either of p's names is watched: a link among the system's
// files may lead to a user's.
func (s scope) covers(p Place) bool { return s.watches(p.Path) || s.watches(p.Real) }

func (s scope) watches(path string) bool {
	for _, r := range s {
		if under(r.Folder, path) {
			return r.Watched
		}
	}
	return true
}

// under reports whether path is folder, or lies in it.
func under(folder, path string) bool {
	rest, ok := strings.CutPrefix(path, folder)
	return ok && (rest == "" || rest[0] == '/')
}
