package restore

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/zeebo/blake3"

	"lineal/snapshot/internal/blob"
	"lineal/snapshot/internal/content"
	"lineal/snapshot/internal/disk"
	"lineal/snapshot/internal/tree"
)

// A stage is where new entries are made: under their real names, in a hidden
// folder beside their place. So the file system itself refuses a name that it
// cannot hold, before anything has changed, and a new folder of any size is put
// in place by one rename.
type stage struct {
	*Plan
	name string
	// folders are those that have a staging folder in them.
	folders map[string]bool
	// top is the latest entry that is not under a new folder.
	top string
	// checked is the latest folder of a dead restore that was found to be real.
	checked string
}

const (
	// fewFiles is how many files are flushed one by one.
	fewFiles = 32
	// bulkFile is the size from which a file that must be flushed bypasses the page cache.
	bulkFile = 64 << 20
)

// place returns the folder that will be given the step's topmost new entry, and
// the step's path under it. Steps come in order.
func (st *stage) place(s *step) (folder, rest string, isTop bool) {
	if isTop = st.top == "" || !tree.Under(s.path, st.top); isTop {
		st.top = s.path
	}
	folder, _ = tree.Split(st.top)
	return folder, strings.TrimPrefix(s.path[len(folder):], "/"), isTop
}

func (st *stage) fill(ctx context.Context, progress func(int64)) error {
	if err := st.makeParents(); err != nil {
		return err
	}
	syncAll := st.opts.Durable && disk.CanSyncAll && st.Written > fewFiles
	files := func(yield func(content.File, error) bool) {
		for s, err := range st.steps.all() {
			var path string
			if err == nil && s.put {
				path, err = st.make(ctx, s, progress)
			}
			if err != nil {
				yield(content.File{}, err)
				return
			}
			if path != "" && !yield(st.file(s, path, st.opts.Durable && !syncAll), nil) {
				return
			}
		}
	}
	if err := st.opts.Reader.ReadFiles(ctx, files, progress); err != nil || !syncAll {
		return err
	}
	return st.dir.SyncAll()
}

func (st *stage) makeParents() error {
	for i, c := range []byte(st.opts.Path) {
		if c != '/' {
			continue
		}
		if err := st.dir.Mkdir(st.opts.Path[:i]); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

// make stages a folder or a link. For a file that must be written, it returns
// the path to write.
func (st *stage) make(ctx context.Context, s *step, progress func(int64)) (path string, err error) {
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	folder, rest, _ := st.place(s)
	if !st.folders[folder] {
		if err := st.dir.Mkdir(tree.Join(folder, st.name)); err != nil {
			return "", err
		}
		st.folders[folder] = true
	}
	path = tree.Join(tree.Join(folder, st.name), rest)
	switch s.new.Type {
	case tree.Folder:
		return "", st.explain(s.path, st.dir.Mkdir(path))
	case tree.Link:
		return "", st.explain(s.path, st.dir.Symlink(s.new.Target, path))
	}
	for _, dead := range st.leftovers[folder] {
		if st.salvage(tree.Join(tree.Join(folder, dead), rest), path, s.new) {
			progress(s.new.Size)
			return "", nil
		}
	}
	return path, nil
}

// explain words an error in terms of the entry's real path.
func (st *stage) explain(path string, err error) error {
	var pathErr *fs.PathError
	switch {
	case errors.Is(err, fs.ErrExist):
		return clash(st.dir.Path(path))
	case errors.As(err, &pathErr):
		return &fs.PathError{Op: pathErr.Op, Path: st.dir.Path(path), Err: pathErr.Err}
	}
	return err
}

// salvage takes over a file that an interrupted restore had finished.
func (st *stage) salvage(from, to string, want tree.Node) bool {
	if parent, _ := tree.Split(from); parent != st.checked {
		if exists, _ := realFolder(st.dir, parent); !exists {
			return false
		}
		st.checked = parent
	}
	f, err := st.dir.Open(from)
	if err != nil {
		return false
	}
	hash := blake3.New()
	stat, err := f.Stat()
	ok := err == nil && stat.Kind == disk.Regular && stat.Size == want.Size && stat.Executable == (want.Type == tree.Executable)
	if ok {
		_, err = io.Copy(hash, f)
	}
	if errors.Join(err, f.Close()) != nil || !ok || blob.ID(hash.Sum(nil)) != want.ID {
		return false
	}
	taken, err := st.dir.Stat(to)
	return err == nil && taken.Kind == disk.Absent && st.dir.Rename(from, to) == nil
}

func (st *stage) file(s *step, staged string, sync bool) content.File {
	path, executable, name, size := s.path, s.new.Type == tree.Executable, st.opts.Name, s.new.Size
	if inner := strings.TrimPrefix(path[len(st.opts.Path):], "/"); inner != "" {
		name += ":" + inner
	}
	return content.File{ID: s.new.ID, Size: s.new.Size, Name: name, Open: func() (io.WriteCloser, error) {
		f, err := st.dir.Create(staged, executable)
		switch {
		case err != nil:
			return nil, st.explain(path, err)
		case size >= bulkFile && st.opts.Durable:
			return disk.NewBulk(f), nil
		case sync:
			return syncOnClose{f}, nil
		}
		return f, nil
	}}
}

type syncOnClose struct{ *disk.File }

func (f syncOnClose) Close() error { return errors.Join(f.Sync(), f.File.Close()) }

// clear removes the staging folders.
func (st *stage) clear() {
	for folder := range st.folders {
		_ = os.RemoveAll(st.dir.Path(tree.Join(folder, st.name)))
	}
}

// clearLeftovers removes what dead restores of this target left. Beside the
// target, their folders may also hold another target's files.
func (st *stage) clearLeftovers() {
	parent, name := tree.Split(st.opts.Path)
	for folder, names := range st.leftovers {
		for _, dead := range names {
			path := st.dir.Path(tree.Join(folder, dead))
			if st.opts.Path == "" || folder != parent {
				_ = os.RemoveAll(path)
			} else if exists, _ := realFolder(st.dir, tree.Join(folder, dead)); exists {
				_ = os.RemoveAll(path + string(os.PathSeparator) + name)
				_ = os.Remove(path)
			}
		}
	}
}
