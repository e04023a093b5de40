package repro

import (
	"io/fs"
	"maps"
	"path"
	"slices"

	"lineal/repro/internal/observe"
	"lineal/repro/internal/slash"
)

// maxPresent bounds the names that are noted of files that were not read.
const maxPresent = 100_000

// addGlobs notes what the command saw of the folders that it listed and read from, where
// no input holds that, and what it removed unread.
func (c *closer) addGlobs(bundles []*bundle, hashed []*observe.File) {
	read, extensions := map[string]bool{}, map[string]map[string]bool{}
	note := func(files []*observe.File) {
		for _, f := range files {
			dir := path.Dir(f.Key)
			if read[f.Key] = true; extensions[dir] == nil {
				extensions[dir] = map[string]bool{}
			}
			extensions[dir][path.Ext(f.Key)] = true
		}
	}
	note(hashed)
	for _, b := range bundles {
		if observe.IsOutside(b.key) || len(b.files) > 0 && b.files[0].Key == b.key {
			note(b.files)
		}
	}
	for _, in := range c.Inputs {
		if _, isFolder := c.reads[in.Dataset]; !isFolder && in.Source == "" && in.Ref == "" {
			note([]*observe.File{{Key: in.Dataset}})
		}
	}
	holdsRead, holdsCode := foldersAbove(maps.Keys(read)), foldersAbove(slices.Values(pathsOf(withUse(c.files, Code))))
	room := maxPresent
	for dir := range c.Seen.Listed {
		isNew := func(name string) bool {
			_, written := c.Seen.Written[path.Join(dir, name)]
			return (written || c.Seen.Made[path.Join(dir, name)]) && !read[path.Join(dir, name)]
		}
		// Python lists the folders that it imports from, so there the source must show a pattern.
		if dir == "." || holdsCode[dir] || observe.IsOutside(dir) && c.layout.IsShared(dir) {
			for ext := range extensions[dir] {
				if ext != "" && (slices.Contains(c.Globs, ext) || slices.Contains(c.Globs, "")) {
					_, id := matchingNames(onDisk(c.Root, dir), ext, isNew)
					c.files = append(c.files, File{Path: path.Join(dir, "*"+ext), Use: globbed, ID: id})
				}
			}
		} else if _, inInput := slash.Enclosing(c.observed, dir); holdsRead[dir] || !observe.IsOutside(dir) && !inInput && !c.Seen.Removed[dir] && !c.Seen.Made[dir] {
			entries, id := matchingNames(onDisk(c.Root, dir), "", isNew)
			c.files = append(c.files, File{Path: path.Join(dir, "*"), Use: globbed, ID: id})
			for _, e := range entries {
				if key := path.Join(dir, e.Name()); !read[key] && !holdsRead[key] && room > 0 {
					if room--; e.Type() == fs.ModeDir {
						key += "/"
					}
					c.files = append(c.files, File{Path: key, Use: present})
				}
			}
		}
	}
	for key := range c.Seen.Removed {
		if _, inInput := slash.Enclosing(c.observed, key); !inInput && !observe.IsOutside(key) && !c.Seen.Folders[key] && !observe.IsLitter(key, nil) && room > 0 {
			room, c.files = room-1, append(c.files, File{Path: key, Use: present})
		}
	}
}

// onDisk returns where a key is, given the workspace's root.
func onDisk(root, key string) string {
	if observe.IsOutside(key) {
		return key
	}
	return slash.At(root, key)
}

// addFolders notes the folders that a replay must find, and the places that links made
// the same as a path in the workspace.
func (c *closer) addFolders() {
	c.Folders = slices.AppendSeq(c.Folders, maps.Keys(c.Seen.Folders))
	for dir := range c.Seen.Listed {
		if _, inInput := slash.Enclosing(c.observed, dir); !observe.IsOutside(dir) && dir != "." && !inInput {
			c.Folders = append(c.Folders, dir)
		}
	}
	c.Folders = append(c.Folders, c.countedFolders()...)
	c.Folders = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(c.Folders))), func(dir string) bool {
		dataset, _ := slash.Enclosing(c.sources, dir)
		return !slash.IsPlain(dir) || dataset != ""
	})
	c.Folders = c.Folders[:min(len(c.Folders), maxKept)]
	c.Aliases = map[string]string{}
	if c.layout.Root != c.Root {
		c.Aliases[c.layout.Root] = ""
	}
	for _, v := range c.Seen.Visits {
		if v.Source == "" && v.Real != path.Join(c.layout.Root, v.Dataset) {
			c.Aliases[v.Real] = v.Dataset
		}
	}
}
