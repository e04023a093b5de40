package lineage

import (
	"slices"

	"lineal/lineage/internal/nodes"
)

// Namespace returns the one in which facts name the repository's own datasets and jobs.
func (g *Graph) Namespace() string { return ownNamespace(g.repo) }

// servers visits the runs that are reported to have made an own version of predictions.
func (s *scope) servers(asset nodes.Number, version string, visit visitor) bool {
	for _, writes := range s.timeline(asset).jobs {
		for _, w := range writes {
			if slices.Contains(w.use.Versions, version) && s.Peek(w.run.Job).Class != nodes.Direct && !s.reach(w.run, w.link(), visit) {
				return false
			}
		}
	}
	return true
}
