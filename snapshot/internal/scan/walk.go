package scan

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lineal/snapshot/internal/disk"
	"lineal/snapshot/internal/ignore"
	"lineal/snapshot/internal/tree"
)

// A Filter chooses what under a root is part of it. Paths are relative to the
// root, and the zero Filter takes everything.
type Filter struct {
	// Rules come from above the root, whose path they know as Prefix.
	Rules  *ignore.Rules
	Prefix string
	// Files name the ignore files that are obeyed under the root.
	Files []string
	// Exclude leaves out more.
	Exclude func(path string, kind disk.Kind) bool
	// Rescue takes back what would be left out. Under such a folder, only what
	// is itself rescued is included.
	Rescue func(path string) bool
	// Vet may refuse a file that is about to be read. It runs on any goroutine.
	Vet func(path string, size int64) bool
}

func (s *scanner) walkRoot(ctx context.Context, root string) error {
	info, err := os.Stat(root)
	if err != nil {
		return err
	}
	item, at := Item{Stat: disk.Stat{Kind: disk.Folder}}, root
	if !info.IsDir() {
		item, at = s.file("", filepath.Base(root)), filepath.Dir(root)
	}
	dir, err := disk.Open(at)
	if err != nil {
		return err
	}
	s.dirs.Store(dir, nil)
	if err := s.send(ctx, &batch{dir: dir, items: []Item{item}}); err != nil || !info.IsDir() {
		return err
	}
	return s.walk(ctx, folder{dir: dir, rules: s.Filter.Rules})
}

// file returns the item of a regular file, with what the cache knows of it.
func (s *scanner) file(path, name string) Item {
	item := Item{name: name}
	item.Path = path
	item.Stat, item.ID = s.cache.Find(path)
	item.Stat.Kind = disk.Regular
	return item
}

type folder struct {
	dir   *disk.Dir
	path  string
	depth int
	rules *ignore.Rules
	// ignored is set in a folder that was only rescued.
	ignored bool
}

func (s *scanner) walk(ctx context.Context, f folder) error {
	names, err := f.dir.List()
	if err != nil {
		return err
	}
	if f.rules, err = s.rulesIn(f, names); err != nil {
		return err
	}
	b := &batch{dir: f.dir}
	for i, n := range names {
		if b.items == nil {
			b.items = s.room(len(names) - i)
		}
		item, ignored := s.item(f, n)
		if len(n.Name) > tree.MaxName || f.depth >= tree.MaxDepth {
			return fmt.Errorf("%s: names are limited to %d bytes, and folders to %d levels", f.dir.Path(n.Name), tree.MaxName, tree.MaxDepth)
		}
		var sub *disk.Dir
		if n.Kind == disk.Folder && item.Skip == Included {
			if sub, err = f.dir.Sub(n.Name); errors.Is(err, fs.ErrNotExist) {
				continue
			} else if err != nil {
				return err
			}
			s.dirs.Store(sub, nil)
		}
		if b.items = append(b.items, item); sub == nil && len(b.items) < batchItems {
			continue
		}
		if err := s.send(ctx, b); err != nil {
			return err
		}
		if b = (&batch{dir: f.dir}); sub != nil {
			if err := s.walk(ctx, folder{sub, item.Path, f.depth + 1, f.rules, ignored}); err != nil {
				return err
			}
		}
	}
	b.last = true
	return s.send(ctx, b)
}

func (s *scanner) item(f folder, n disk.Name) (item Item, ignored bool) {
	path, filter := tree.Join(f.path, n.Name), &s.Filter
	ignored = f.ignored || f.rules != nil && f.rules.Ignores(tree.Join(filter.Prefix, path), n.Kind == disk.Folder) ||
		filter.Exclude != nil && filter.Exclude(path, n.Kind)
	item = Item{Stat: disk.Stat{Kind: n.Kind}, name: n.Name}
	item.Path = path
	switch temp, _ := disk.ParseTemp(n.Name); {
	case temp:
		item.Skip = Temporary
	case ignored && (filter.Rescue == nil || !filter.Rescue(path)):
		item.Skip = Ignored
	case n.Kind == disk.Regular:
		item = s.file(path, n.Name)
	}
	return item, ignored
}

// rulesIn adds the rules of the folder's own ignore files.
func (s *scanner) rulesIn(f folder, names []disk.Name) (*ignore.Rules, error) {
	rules := f.rules
	for _, name := range s.Filter.Files {
		i, ok := slices.BinarySearchFunc(names, name, func(n disk.Name, name string) int { return strings.Compare(n.Name, name) })
		if !ok || names[i].Kind != disk.Regular {
			continue
		}
		text, err := f.dir.ReadFile(name, ignore.MaxSize)
		if err != nil {
			return nil, err
		}
		if rules, err = rules.With(tree.Join(s.Filter.Prefix, f.path), text); err != nil {
			return nil, fmt.Errorf("%s: %w", f.dir.Path(name), err)
		}
	}
	return rules, nil
}
