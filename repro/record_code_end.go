package repro

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"lineal/repro/internal/observe"
	"lineal/repro/internal/slash"
	"lineal/snapshot"
)

// addCode makes the code hold the files and links as the command found them, and
// nothing of its inputs.
func (c *closer) addCode(files []*observe.File) {
	set := func(key string, n snapshot.Node) {
		if c.code[key] != n {
			c.code[key], c.amended = n, true
		}
	}
	for _, f := range files {
		set(f.Key, f.Node)
		c.files = append(c.files, File{Path: f.Key, Use: Code, Size: f.Node.Size, ID: f.Node.ID})
	}
	for link, target := range c.Seen.Links {
		n := snapshot.LinkTo(target)
		set(link, n)
		c.files = append(c.files, File{Path: link, Use: followed, ID: n.ID})
	}
	left := map[string]bool{}
	for _, f := range c.Seen.Files {
		if f.Left != "" {
			left[f.Key], c.files = true, append(c.files, File{Path: f.Key, Use: Secret})
			c.warn("%s was left out of the code: %s", f.Key, f.Left)
		}
	}
	for _, in := range c.Inputs {
		if in.Source == "" && in.Ref == "" {
			left[in.Dataset] = true
		}
	}
	above := foldersAbove(maps.Keys(left))
	maps.DeleteFunc(c.code, func(key string, n snapshot.Node) bool {
		_, gone := slash.Enclosing(left, key)
		gone = gone || above[key] && n.Type == snapshot.Link // a replay makes a real folder here
		c.amended = c.amended || gone
		return gone
	})
}

// storeCode returns the code with all that was read. What the command was seen to
// overwrite unread is left out, or a replay could pass by not writing it.
func (c *closer) storeCode(ctx context.Context, tx *snapshot.Tx) (snapshot.Node, error) {
	nodes, amended := maps.Clone(c.code), c.amended
	if c.sawAll() {
		read := map[string]bool{}
		for _, f := range withUse(c.files, Code) {
			read[f.Path] = true
		}
		for key := range c.Seen.Written {
			if _, ok := nodes[key]; ok && !read[key] {
				delete(nodes, key)
				amended = true
			}
		}
	}
	if !amended {
		return c.Code, nil
	}
	if err := tx.Keep(ctx, slices.DeleteFunc(slices.Collect(maps.Values(nodes)), func(n snapshot.Node) bool { return !n.Type.IsFile() })...); err != nil {
		return snapshot.Node{}, fmt.Errorf("store the code: %w", err)
	}
	return tx.Build(nodes)
}
