package inspect

import (
	"cmp"
	"context"
	"errors"
	"path"
	"unicode/utf8"

	"lineal/snapshot"
)

// A File is a file, a link or a folder in a version.
type File struct {
	Path string `json:"path"`
	// Exact repeats a Path that is not UTF-8.
	Exact []byte `json:"path_base64,omitempty"`
	snapshot.Node
	Target string `json:"target,omitempty"`
	// Erasure is "erased" or "redacted", if the file is.
	Erasure string `json:"erasure,omitempty"`
}

// FileOf describes an item at or under a target.
func FileOf(ctx context.Context, repo *snapshot.Repository, t *snapshot.Target, item snapshot.Item) File {
	f := File{Path: cmp.Or(path.Join(t.Path, item.Path), path.Base(t.Version.Dataset)), Node: item.Node, Target: item.Target}
	if left, err := repo.Readable(ctx, item.Node, ""); errors.Is(err, snapshot.ErrErased) {
		f.Erasure = "erased"
	} else if left != item.Node {
		f.Erasure = "redacted"
	}
	if !utf8.ValidString(f.Path) {
		f.Exact = []byte(f.Path)
	}
	return f
}

// Changes are the paths at which two snapshots differ.
type Changes struct {
	Added    []string          `json:"added"`
	Modified []string          `json:"modified"`
	Removed  []string          `json:"removed"`
	Renamed  []snapshot.Rename `json:"renamed"`
}

// ChangesOf gives the name self to a snapshot that is one file. Changes may be nil.
func ChangesOf(changes *snapshot.Changes, self string) Changes {
	c := cmp.Or(changes, &snapshot.Changes{})
	named := func(paths []string) []string {
		if paths = list(paths); len(paths) > 0 && paths[0] == "" {
			paths[0] = self
		}
		return paths
	}
	return Changes{named(c.Added), named(c.Modified), named(c.Removed), list(c.Renamed)}
}

// Self is the name of a target that is one file.
func Self(t *snapshot.Target) string { return cmp.Or(t.Path, path.Base(t.Version.Dataset)) }
