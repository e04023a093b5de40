// Package restore makes a file or folder on disk match a stored one. It plans
// first, then writes and checks every new file out of sight, and only then
// changes what the user sees. Start at [NewPlan].
package restore

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"slices"
	"strings"

	"lineal/snapshot/internal/blob"
	"lineal/snapshot/internal/content"
	"lineal/snapshot/internal/disk"
	"lineal/snapshot/internal/scan"
	"lineal/snapshot/internal/tree"
)

// Options say where content comes from and where it goes.
type Options struct {
	Reader *content.Reader
	Target tree.Node
	// Left, if set, returns what to write for an item of the target, if anything.
	Left func(tree.Item) (tree.Node, bool)
	// Name stands for the target in errors.
	Name string
	// The target goes at Path under the folder Base, which exists. No link
	// under Base is followed. Path is empty if Base itself is to be restored.
	Base, Path string
	// Scan says what on disk is ignored, and so left alone.
	Scan scan.Options
	// Scratch is a folder for a long plan.
	Scratch string
	// Durable flushes new files before they replace old ones.
	Durable bool
}

// A Plan is what a restore will do. It must be closed.
type Plan struct {
	// Written and Removed count files and links; Bytes is what will be written.
	Written, Removed, Bytes int64
	// Displaced has the id of every file and link that will be destroyed.
	Displaced map[blob.ID]struct{}

	opts    Options
	dir     volume
	steps   steps
	changes int64
	// leftovers are staging folders of dead restores, by the folder they are in.
	leftovers map[string][]string

	// The rest serves only planning. newFolder and doomedFolder are the latest
	// topmost folders that do not exist yet, and that a file must replace.
	newFolder, doomedFolder string
	// aliases are new paths that the file system takes for existing entries.
	aliases map[uint64]string
}

// A volume is a *disk.Dir, or in tests one that folds the case of names.
type volume interface {
	Path(path string) string
	Stat(path string) (disk.Stat, error)
	Readlink(path string) (string, error)
	Open(path string) (*disk.File, error)
	Create(path string, executable bool) (*disk.File, error)
	Mkdir(path string) error
	Symlink(target, path string) error
	Rename(from, to string) error
	Remove(path string, kind disk.Kind) error
	SyncAll() error
	Close() error
}

// A BlockedError reports something on disk that a restore may neither remove
// nor work around.
type BlockedError struct {
	Path, Reason string
}

func (e *BlockedError) Error() string { return fmt.Sprintf("%s %s", e.Path, e.Reason) }

func clash(path string) error {
	return &BlockedError{path, "clashes with another name that this disk treats as the same, such as one that differs only in case"}
}

// NewPlan compares the disk with the target. It changes nothing.
func NewPlan(ctx context.Context, opts Options) (*Plan, error) {
	if opts.Path == "" && opts.Target.Type != tree.Folder {
		return nil, &BlockedError{opts.Base, "is a folder, and " + opts.Name + " is not"}
	}
	dir, err := disk.Open(opts.Base)
	if err != nil {
		return nil, err
	}
	return newPlan(ctx, opts, dir)
}

func newPlan(ctx context.Context, opts Options, dir volume) (*Plan, error) {
	p := &Plan{
		opts: opts, dir: dir, steps: steps{dir: opts.Scratch},
		Displaced: map[blob.ID]struct{}{}, leftovers: map[string][]string{}, aliases: map[uint64]string{},
	}
	err := p.compare(ctx)
	if err == nil {
		err = p.checkAliases()
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// Close releases the plan.
func (p *Plan) Close() {
	p.steps.close()
	_ = p.dir.Close()
}

// Empty reports whether the disk matches already.
func (p *Plan) Empty() bool { return p.changes == 0 }

func (p *Plan) wanted(ctx context.Context) iter.Seq2[tree.Item, error] {
	all := p.opts.Reader.Trees(ctx).Walk(p.opts.Target)
	if p.opts.Left == nil {
		return all
	}
	return func(yield func(tree.Item, error) bool) {
		for item, err := range all {
			var ok bool
			if item.Node, ok = p.opts.Left(item); (ok || err != nil) && !yield(item, err) {
				return
			}
		}
	}
}

// compare joins two walks in the same order: of the disk and of the target.
func (p *Plan) compare(ctx context.Context) error {
	next, stop := iter.Pull2(p.wanted(ctx))
	defer stop()
	want, err, more := next()
	// upTo plans what the target has before path, which the disk lacks.
	upTo := func(path *string) error {
		for ; more && err == nil && (path == nil || tree.ComparePaths(want.Path, *path) < 0); want, err, more = next() {
			if err := p.plan(want.Path, &scan.Item{}, &want.Node); err != nil {
				return err
			}
		}
		if err != nil {
			return &content.FileError{Name: p.opts.Name, Err: err}
		}
		return nil
	}
	scanErr := p.scan(ctx, func(have *scan.Item) error {
		if err := upTo(&have.Path); err != nil {
			return err
		}
		if !more || want.Path != have.Path {
			return p.plan(have.Path, have, nil)
		}
		defer func() { want, err, more = next() }()
		return p.plan(have.Path, have, &want.Node)
	})
	if scanErr != nil {
		return scanErr
	}
	return upTo(nil)
}

func (p *Plan) scan(ctx context.Context, found func(*scan.Item) error) error {
	root := scan.Item{Stat: disk.Stat{Kind: disk.Folder}}
	if p.opts.Path != "" {
		parent, _ := tree.Split(p.opts.Path)
		if exists, err := realFolder(p.dir, parent); !exists || err != nil {
			return err
		}
		entries, _ := os.ReadDir(p.dir.Path(parent))
		for _, e := range entries {
			p.noteTemp(tree.Join(parent, e.Name()))
		}
		var err error
		if root.Stat, err = p.dir.Stat(p.opts.Path); root.Stat.Kind == disk.Absent {
			return err
		}
	}
	if root.Stat.Kind == disk.Link {
		target, err := p.dir.Readlink(p.opts.Path)
		if root.Node = tree.NewLink(target); err != nil {
			return err
		}
		return found(&root)
	}
	opts, trees := p.opts.Scan, p.opts.Reader.Trees(ctx)
	opts.Filter.Rescue = func(path string) bool {
		_, err := trees.Lookup(p.opts.Target, path)
		return err == nil
	}
	return scan.Walk(ctx, p.dir.Path(p.opts.Path), opts, found)
}

// realFolder reports whether path exists. It fails unless every part of it that
// does is a folder, and no link.
func realFolder(dir volume, path string) (bool, error) {
	at := ""
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' }) {
		at = tree.Join(at, name)
		stat, err := dir.Stat(at)
		if stat.Kind == disk.Absent {
			return false, err
		}
		if stat.Kind != disk.Folder {
			return false, &BlockedError{dir.Path(at), "is in the way of a folder"}
		}
	}
	return true, nil
}

func (p *Plan) noteTemp(path string) {
	dir, name := tree.Split(path)
	if _, abandoned := disk.ParseTemp(name); abandoned {
		p.leftovers[dir] = append(p.leftovers[dir], name)
	}
}

func same(have, want tree.Node) bool {
	if !disk.KeepsExecutable && want.Type == tree.Executable {
		want.Type = tree.File
	}
	return have == want
}

func (p *Plan) plan(path string, have *scan.Item, want *tree.Node) error {
	s := step{path: tree.Join(p.opts.Path, path), old: have.Stat, oldID: have.ID, put: want != nil}
	switch {
	case have.Skip != scan.Included:
		if s.put || p.doomedFolder != "" && tree.Under(s.path, p.doomedFolder) {
			return &BlockedError{p.dir.Path(s.path), "is in the way, and is not something that lineal stores"}
		}
		p.noteTemp(s.path)
		return nil
	case s.put && s.old.Kind == disk.Folder && want.Type == tree.Folder:
		return nil
	case s.put && s.old.Kind != disk.Absent && same(have.Node, *want):
		if s.keep, s.put = true, false; !have.Settled || p.opts.Scan.Cache == "" {
			return nil
		}
		return p.steps.add(s)
	}
	if p.changes++; s.displaces() {
		if p.Displaced[s.oldID] = struct{}{}; !s.put || want.Type == tree.Folder {
			p.Removed++
		}
	}
	if s.put {
		if err := p.planPut(&s, *want); err != nil {
			return err
		}
	}
	return p.steps.add(s)
}

func (p *Plan) planPut(s *step, want tree.Node) error {
	if s.new = want; want.Type != tree.Folder {
		p.Written, p.Bytes = p.Written+1, p.Bytes+want.Size
	}
	if p.newFolder != "" && tree.Under(s.path, p.newFolder) {
		return nil
	}
	switch {
	case want.Type == tree.Folder:
		p.newFolder = s.path
	case s.old.Kind == disk.Folder:
		p.doomedFolder = s.path
	}
	if s.old.Kind != disk.Absent {
		return nil
	}
	stat, err := p.dir.Stat(s.path)
	if stat.Kind != disk.Absent {
		p.aliases[stat.Inode] = s.path
	}
	return err
}

// checkAliases allows a new name that the disk takes for an old one only if the
// old one is going, as when a.jpg was renamed to A.jpg.
func (p *Plan) checkAliases() error {
	if len(p.aliases) == 0 {
		return nil
	}
	for s, err := range p.steps.all() {
		if err != nil {
			return err
		}
		if !s.put && !s.keep {
			stat, err := p.dir.Stat(s.path)
			if err != nil {
				return err
			}
			delete(p.aliases, stat.Inode)
		}
	}
	for _, path := range p.aliases {
		return clash(p.dir.Path(path))
	}
	return nil
}

// Paths returns where the files and links with the given ids are, up to limit of
// them, and how many there are.
func (p *Plan) Paths(ids map[blob.ID]struct{}, limit int) (paths []string, count int, err error) {
	for s, err := range p.steps.all() {
		if err != nil {
			return nil, 0, err
		}
		if _, ok := ids[s.oldID]; ok && s.displaces() {
			if count++; count <= limit {
				paths = append(paths, p.dir.Path(s.path))
			}
		}
	}
	return slices.Clip(paths), count, nil
}

// ErrChanged reports a file that changed between the plan and its use.
var ErrChanged = errors.New("changed while it was being restored")
