package table

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"lineal/snapshot"
)

// A Source is where a table is: one file, or a folder of parts.
type Source struct {
	repo   *snapshot.Repository
	target *snapshot.Target
	disk   snapshot.Source
	inner  string
}

// Stored returns the table at a target, which is read with no restore.
func Stored(repo *snapshot.Repository, target *snapshot.Target) Source {
	return Source{repo: repo, target: target}
}

// OnDisk returns the table at a slash-separated path inside files, less what they ignore.
func OnDisk(files snapshot.Source, inner string) Source { return Source{disk: files, inner: inner} }

// String names the table.
func (s Source) String() string { return s.nameOf("") }

func (s Source) diskPath(part string) string {
	return filepath.Join(s.disk.Path, filepath.FromSlash(s.inner), filepath.FromSlash(part))
}

func (s Source) nameOf(part string) string {
	if s.target != nil {
		t := *s.target
		t.Path = path.Join(t.Path, part)
		return t.String()
	}
	if here, err := os.Getwd(); err == nil {
		if rel, err := filepath.Rel(here, s.diskPath(part)); err == nil && filepath.IsLocal(rel) {
			return rel
		}
	}
	return s.diskPath(part)
}

// fileName is the last element of a part's path, whose extension hints at its format.
func (s Source) fileName(part string) string {
	if s.target == nil {
		return filepath.Base(s.diskPath(part))
	}
	return path.Base(path.Join(s.target.Version.Dataset, s.target.Path, part))
}

// Key returns the key that commit recorded for the version, or else for the one
// that its dataset's name means. It is empty if there is none.
func (s Source) Key(ctx context.Context) []string {
	if s.target == nil {
		return nil
	}
	if len(s.target.Version.Key) == 0 {
		if head, err := s.repo.Head(ctx, s.target.Version.Dataset); err == nil {
			return head.Version.Key
		}
	}
	return s.target.Version.Key
}

// NewSorter returns a sorter that spills beside the source's repository, if it has one.
func (s Source) NewSorter() *Sorter {
	if s.repo == nil {
		return &Sorter{}
	}
	return &Sorter{Scratch: s.repo.Scratch}
}

// cacheName names something worked out from stored content. The number in it must
// rise with each change to how files are read or summed up.
func (t *Table) cacheName(what string, content snapshot.ID, part string) string {
	opts, _ := json.Marshal(t.opts)
	return fmt.Sprintf("table 3 %s %s %s %s", what, content, opts, t.source.fileName(part))
}

// findParts lists the files in the order of snapshot's Walk. Of a folder, it takes
// those whose names are a table's, and passes over the hidden ones that Spark adds.
func (t *Table) findParts(ctx context.Context) (err error) {
	var others []string
	var files []*part
	sizes := map[string]int64{}
	add := func(p *part, isFile bool) {
		if p.table = t; isFile {
			files = append(files, p)
		}
		if t.source.target == nil {
			sizes[p.path] = p.node.Size
		}
		switch name := "/" + p.path; {
		case strings.Contains(name, "/.") || hasBookkeeping(name):
		case isFile && (p.path == "" || IsNamed(name) || t.opts.Format != ""):
			p.readPartition()
			t.parts = append(t.parts, p)
		default:
			others = append(others, p.path)
		}
	}
	if s := t.source; s.target == nil {
		err = s.walkDisk(ctx, add)
	} else if err = s.target.Available(); err == nil {
		for item, err := range s.repo.Walk(ctx, s.target.Node) {
			if err != nil {
				return err
			}
			if item.Type != snapshot.Folder {
				sizes[item.Path] = item.Size
			}
			if node, ok, err := t.remains(ctx, item); err != nil {
				return err
			} else if !ok {
				t.partial = t.partial || IsNamed(item.Path)
			} else if item.Type != snapshot.Folder {
				add(&part{path: item.Path, node: node}, item.Type != snapshot.Link)
			}
		}
	}
	if err == nil {
		err = t.findLake(ctx, files, sizes)
	}
	switch {
	case err != nil || t.lake != nil:
		return err
	case len(t.parts) == 0:
		return &Error{File: t.source.String(), Reason: "it holds no CSV, TSV, JSON Lines or Parquet file", Next: "name one file in it, or say what its files are with --format"}
	case others != nil:
		t.note(note{"others", "", "left out what is a link or is not named as a table: " + some(others)})
	}
	return nil
}

func hasBookkeeping(name string) bool {
	for element := range strings.SplitSeq(name, "/") {
		if strings.HasPrefix(element, "_") && !strings.Contains(element, "=") {
			return true
		}
	}
	return false
}

func (s Source) walkDisk(ctx context.Context, add func(*part, bool)) error {
	root, err := filepath.EvalSymlinks(s.diskPath(""))
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: %w", s, fs.ErrNotExist)
	} else if err != nil {
		return err
	}
	return filepath.WalkDir(root, func(at string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return errors.Join(err, ctx.Err())
		}
		name := filepath.ToSlash(strings.TrimLeft(strings.TrimPrefix(at, root), string(filepath.Separator)))
		if root == "." {
			name = filepath.ToSlash(at)
		}
		if name != "" && s.disk.Ignores(path.Join(s.inner, name)) {
			return nil
		}
		info, err := entry.Info()
		if err == nil {
			add(&part{path: name, node: snapshot.Node{Size: info.Size()}, modified: info.ModTime()}, info.Mode().IsRegular())
		}
		return err
	})
}

// readPartition takes columns from folders named as Hive does: year=2024.
func (p *part) readPartition() {
	for folder := range strings.SplitSeq(path.Dir(p.path), "/") {
		name, value, ok := strings.Cut(folder, "=")
		if !ok || name == "" {
			continue
		}
		if plain, err := url.PathUnescape(value); err == nil {
			value = plain
		}
		if value == "__HIVE_DEFAULT_PARTITION__" {
			value = ""
		}
		p.partitionNames, p.partition = append(p.partitionNames, name), append(p.partition, value)
	}
}
