package repro

import (
	"context"
	"slices"
	"strings"

	"lineal/lineage"
	"lineal/snapshot"
)

// lacksErased reports whether an erasure took a file or row that the recorded run may have read.
func (s *stage) lacksErased(ctx context.Context) bool {
	took := func(root snapshot.Node, wasRead func(inner string) bool) bool {
		gaps, _ := s.repo.Gaps(ctx, root) // building the stage has read the same
		return slices.ContainsFunc(gaps, func(gap snapshot.Gap) bool { return !s.of.sawAll() || wasRead(gap.Path) })
	}
	if took(s.of.Code, func(name string) bool { return slices.Contains(pathsOf(withUse(s.files, Code)), name) }) {
		return true
	}
	return slices.ContainsFunc(s.of.Inputs, func(in Input) bool {
		v, err := s.repo.Version(ctx, in.Version)
		var used []File
		return err == nil && took(v.Root, func(inner string) bool {
			if used == nil {
				used, _ = readListing(ctx, s.repo, in.Listing) // with none, any file counts
			}
			return used == nil || len(seenBy(used, []string{inner}, &snapshot.Changes{}, func(string) bool { return true })) > 0
		})
	})
}

// suspectPaths notes a failure that comes of a recorded path which only namespaces can show.
func (s *stage) suspectPaths() {
	if s.Status != lineage.Failed || s.Sandbox == Namespaces {
		return
	}
	for _, dir := range []string{s.of.Place.Prefix, s.of.Root, s.of.Home} {
		if len(dir) > 1 && strings.Contains(s.lastWords(), dir+"/") && isGone(dir) {
			s.suspects = append(s.suspects, "that names "+dir+", which this machine lacks; only the sandbox namespaces shows files at their recorded paths")
			return
		}
	}
}
