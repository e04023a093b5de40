package refs

import (
	"maps"
	"slices"
	"sync"

	"lineal/snapshot"
)

// MaxParts is how many paths of one version are told apart.
const MaxParts = 64

// Parts has the paths that a program has read in each version. It is safe for concurrent use.
type Parts struct {
	mu    sync.Mutex
	paths map[snapshot.ID]map[string]bool
}

// Add notes a file or folder in a version.
func (p *Parts) Add(version snapshot.ID, inner string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.paths == nil {
		p.paths = map[snapshot.ID]map[string]bool{}
	}
	if p.paths[version] == nil {
		p.paths[version] = map[string]bool{}
	}
	if len(p.paths[version]) > MaxParts {
		inner = ""
	}
	p.paths[version][inner] = true
}

// Of returns the paths in a version, or none if it may all have been read.
func (p *Parts) Of(version snapshot.ID) []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if paths := p.paths[version]; !paths[""] && len(paths) <= MaxParts {
		return slices.Sorted(maps.Keys(paths))
	}
	return nil
}
