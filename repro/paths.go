package repro

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"lineal/snapshot"
)

// under reports whether a slash-separated path is at or under dir. All are under "".
func under(name, dir string) bool {
	return dir == "" || name == dir || strings.HasPrefix(name, dir+"/")
}

func inside(name, dir string) string { return strings.TrimPrefix(name[len(dir):], "/") }

// at returns where a slash-separated path is under a folder.
func at(root, path string) string { return filepath.Join(root, filepath.FromSlash(path)) }

// goneAndWritten sorts changes into two lists, with each rename in both.
func goneAndWritten(c *snapshot.Changes) (gone, written []string) {
	gone, written = slices.Clone(c.Removed), slices.Concat(c.Added, c.Modified)
	for _, rename := range c.Renamed {
		gone, written = append(gone, rename.From), append(written, rename.To)
	}
	return gone, written
}

// some lists the first few items.
func some(items []string) string {
	const shown = 5
	if len(items) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
	}
	return strings.Join(items, ", ")
}
