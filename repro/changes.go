package repro

import (
	"context"
	"path"
	"slices"
	"strings"

	"lineal/repro/internal/observe"
	"lineal/repro/internal/slash"
	"lineal/snapshot"
)

// goneAndAdded returns the paths that went and those that came, with each rename in both.
func goneAndAdded(c *snapshot.Changes) (gone, added []string) {
	gone, added = slices.Clone(c.Removed), slices.Clone(c.Added)
	for _, rename := range c.Renamed {
		gone, added = append(gone, rename.From), append(added, rename.To)
	}
	return gone, added
}

// changedPaths returns each path that changes touch, sorted, once.
func changedPaths(c *snapshot.Changes) []string {
	gone, added := goneAndAdded(c)
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(gone, added, c.Modified))))
}

// seenBy keeps those of the changed paths in an input that bear on the files that a run used
// there. inBoth reports whether a folder is there both before and after the changes.
func seenBy(used []File, changed []string, changes *snapshot.Changes, inBoth func(entry string) bool) []string {
	uses, modified := map[File]bool{}, map[string]bool{}
	for _, f := range used {
		uses[f] = true
	}
	for _, name := range changes.Modified {
		modified[name] = true
	}
	return slices.DeleteFunc(changed, func(name string) bool {
		name = strings.TrimSuffix(name, "/")
		if name == "" || uses[File{Path: name, Use: Read}] || uses[File{Path: name, Use: missed}] {
			return false
		}
		// A file that came or went counts if a folder that was listed has other entries for it.
		for entry := range slash.Up(name) {
			if dir := strings.TrimSuffix(path.Dir(entry), "."); !modified[name] && uses[File{Path: dir, Use: listed}] {
				return entry != name && inBoth(entry)
			}
		}
		return true
	})
}

func sourceOfInput(w *snapshot.Workspace, in Input) (snapshot.Source, error) {
	if observe.IsOutsideName(in.Dataset) && in.Source != "" {
		source, err := snapshot.SourceAt(in.Source, "")
		return w.Remembering(source), err
	}
	return w.Source(in.Dataset)
}

func changesOnDisk(ctx context.Context, w *snapshot.Workspace, in Input) (*snapshot.Changes, error) {
	v, err := w.Version(ctx, in.Version)
	if err != nil {
		return nil, err
	}
	source, err := sourceOfInput(w, in)
	if err != nil {
		return nil, err
	}
	return diffInput(ctx, w.Repository, source, in, v)
}

// diffInput compares an input with some files. Of a part, it reads only what that holds.
func diffInput(ctx context.Context, repo *snapshot.Repository, source snapshot.Source, in Input, v *snapshot.Version) (*snapshot.Changes, error) {
	if !in.Part {
		return repo.DiffDisk(ctx, v.Root, source, "")
	}
	changes := &snapshot.Changes{}
	for item, err := range repo.Walk(ctx, v.Root) {
		if err != nil {
			return nil, err
		}
		if !item.Type.IsFile() {
			continue
		}
		if now, err := observe.HashFile(ctx, repo, slash.At(source.Path, item.Path)); err != nil || now.ID != item.ID {
			changes.Modified = append(changes.Modified, item.Path)
		}
	}
	return changes, context.Cause(ctx)
}
