package snapshot

import (
	"context"
	"iter"
	"slices"

	"lineal/snapshot/internal/tree"
)

// Changes are the paths at which two snapshots differ, in the order of Walk. A
// folder is listed, with a slash at its end, only if it holds no file. A snapshot
// that is one file has the path "".
type Changes struct {
	Added, Removed, Modified []string
	Renamed                  []Rename
}

// A Rename is a file whose bytes left one path and came to another.
type Rename struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// Count returns the number of changes.
func (c *Changes) Count() int {
	return len(c.Added) + len(c.Removed) + len(c.Modified) + len(c.Renamed)
}

// Diff compares two stored snapshots, and reads no page that they share.
func (r *Repository) Diff(ctx context.Context, old, new Node) (*Changes, error) {
	return collect(r.trees(ctx).Diff(&old, &new))
}

// DiffDisk compares a stored snapshot with a path inside a source.
func (r *Repository) DiffDisk(ctx context.Context, old Node, s Source, inner string) (*Changes, error) {
	if !s.exists() {
		return collect(r.trees(ctx).Diff(&old, nil))
	}
	root, load, err := r.look(ctx, s)
	if err != nil {
		return nil, err
	}
	return diffAt(load, old, root, inner)
}

func diffAt(load tree.Loader, old, root Node, inner string) (*Changes, error) {
	now, err := load.Lookup(root, inner)
	if err == tree.ErrNoPath { //nolint:errorlint // never wrapped
		return collect(load.Diff(&old, nil))
	} else if err != nil {
		return nil, err
	}
	return collect(load.Diff(&old, &now))
}

// An edit is what became of a path, before renames are found.
type edit byte

const (
	pathModified edit = iota
	pathRemoved
	pathAdded
)

// eachEdit visits the paths that Changes lists, with the node that left or came.
func eachEdit(changes iter.Seq2[tree.Change, error], visit func(edit, string, *Node)) error {
	for c, err := range changes {
		if err != nil {
			return err
		}
		wasFolder, isFolder := c.Old != nil && c.Old.Type == Folder, c.New != nil && c.New.Type == Folder
		if c.Old != nil && c.New != nil && wasFolder == isFolder {
			if !isFolder {
				visit(pathModified, c.Path, c.New)
			}
			continue
		}
		if path, ok := listedAs(c.Path, c.Old); ok {
			visit(pathRemoved, path, c.Old)
		}
		if path, ok := listedAs(c.Path, c.New); ok {
			visit(pathAdded, path, c.New)
		}
	}
	return nil
}

func collect(changes iter.Seq2[tree.Change, error]) (*Changes, error) {
	var all Changes
	var added []Item
	gone := map[ID][]string{}
	err := eachEdit(changes, func(e edit, path string, n *Node) {
		switch e {
		case pathModified:
			all.Modified = append(all.Modified, path)
		case pathRemoved:
			if all.Removed = append(all.Removed, path); n.Size > 0 {
				gone[n.ID] = append(gone[n.ID], path)
			}
		case pathAdded:
			added = append(added, Item{Path: path, Node: *n})
		}
	})
	if err != nil {
		return nil, err
	}
	moved := map[string]bool{}
	for _, item := range added {
		if from := gone[item.ID]; len(from) > 0 {
			all.Renamed, gone[item.ID], moved[from[0]] = append(all.Renamed, Rename{from[0], item.Path}), from[1:], true
		} else {
			all.Added = append(all.Added, item.Path)
		}
	}
	all.Removed = slices.DeleteFunc(all.Removed, func(path string) bool { return moved[path] })
	return &all, nil
}

func listedAs(path string, n *Node) (string, bool) {
	if n != nil && n.Type == Folder {
		return path + "/", n.Files == 0
	}
	return path, n != nil
}
