package observe

import (
	"path"

	"lineal/snapshot"
)

// Rules say what the .linealignore files under a root leave out. They read each once.
type Rules struct {
	root string
	// sources has one for each folder, or nil where no rules hold.
	sources map[string]*snapshot.Source
	ignored map[string]bool
}

// NewRules returns the rules under a folder on disk.
func NewRules(root string) *Rules {
	return &Rules{root: root, sources: map[string]*snapshot.Source{}, ignored: map[string]bool{}}
}

// Ignores reports whether a path is left out.
func (r *Rules) Ignores(key string) bool {
	dir := path.Dir(key)
	source := r.sourceAt(dir)
	return r.ignored[dir] || source != nil && source.Ignores(path.Base(key))
}

func (r *Rules) sourceAt(dir string) *snapshot.Source {
	source, known := r.sources[dir]
	if known {
		return source
	}
	name, ruled := "", has(r.root, path.Join(dir, ".linealignore"))
	if dir != "." {
		name, ruled, r.ignored[dir] = dir, ruled || r.sourceAt(path.Dir(dir)) != nil, r.Ignores(dir)
	}
	if s, err := snapshot.SourceAt(r.root, name); ruled && err == nil {
		source = &s
	}
	r.sources[dir] = source
	return source
}
