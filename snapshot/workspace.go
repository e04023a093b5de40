package snapshot

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"

	"lineal/objstore"
	"lineal/snapshot/internal/disk"
)

const workspaceDir = ".lineal"

// A Workspace is a folder of a user's files, and the repository in its .lineal.
// Relative paths are taken from the folder in which it was found. It must be
// closed.
type Workspace struct {
	*Repository
	root, dir string

	remotesMu sync.Mutex
	// remotes are those opened so far, by location.
	remotes map[string]*Repository
}

// Init makes dir a workspace, or opens it if it is one.
func Init(ctx context.Context, dir string, opts Options) (*Workspace, error) {
	return initAs(ctx, dir, rand.Text(), opts.withDefaults())
}

func initAs(ctx context.Context, dir, repository string, opts Options) (*Workspace, error) {
	root, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	w := &Workspace{root: root, dir: root}
	if _, err := os.Stat(w.own(".gitignore")); err != nil {
		if err := disk.WriteFile(w.own(".gitignore"), []byte("*\n")); err != nil {
			return nil, err
		}
	}
	if err := w.open(ctx, repository, opts); err != nil {
		return nil, err
	}
	return w, nil
}

// Find opens the workspace that holds dir.
func Find(ctx context.Context, dir string, opts Options) (*Workspace, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	root, ok := findUp(dir, workspaceDir, "store")
	if !ok {
		// The way here may have led through a link.
		if dir, err = filepath.EvalSymlinks(dir); err != nil {
			return nil, err
		}
		if root, ok = findUp(dir, workspaceDir, "store"); !ok {
			return nil, fmt.Errorf("%s is %w", dir, ErrNoWorkspace)
		}
	}
	w := &Workspace{root: root, dir: dir}
	if err := w.open(ctx, "", opts.withDefaults()); err != nil {
		return nil, err
	}
	return w, nil
}

// findUp returns the nearest folder, from dir upward, that has the given path.
func findUp(dir string, path ...string) (string, bool) {
	for {
		if _, err := os.Lstat(filepath.Join(dir, filepath.Join(path...))); err == nil {
			return dir, true
		}
		if filepath.Dir(dir) == dir {
			return "", false
		}
		dir = filepath.Dir(dir)
	}
}

func (w *Workspace) open(ctx context.Context, createAs string, opts Options) error {
	location := w.own("store")
	store, err := opts.OpenStore(ctx, location)
	if err != nil {
		return err
	}
	f, err := readFormat(ctx, store, location)
	if errors.Is(err, ErrNoRepository) {
		if createAs == "" {
			return fmt.Errorf("%s is %w: its init did not finish", w.root, ErrNoWorkspace)
		}
		f, err = createFormat(ctx, store, location, createAs)
	}
	if err != nil {
		return err
	}
	// bbolt and mapped files are not safe on a disk that hosts share.
	cache, shared := w.own("cache"), disk.OnNetwork(location)
	if shared || !canWrite(cache) {
		if cache, err = opts.CacheDir(); err != nil {
			return err
		}
		cache = filepath.Join(cache, "workspaces", fileName(f.Store+w.root))
	}
	w.Repository = newRepository(store, location, f, cache, opts)
	w.workspace, w.opener, w.memory, w.probed = w, w, w.memoryOf(""), true
	if !shared {
		w.content.Near, _ = store.(*objstore.Folder)
	}
	return w.useRemotes()
}

func canWrite(dir string) bool {
	if os.MkdirAll(dir, 0o777) != nil {
		return false
	}
	_, remove, err := disk.Scratch(dir)
	if err == nil {
		remove()
	}
	return err == nil
}

// Close releases the workspace and the remotes that it opened.
func (w *Workspace) Close() error {
	err := w.Repository.Close()
	for _, r := range w.remotes {
		err = errors.Join(err, r.Close())
	}
	return err
}

// Root returns the workspace's top folder.
func (w *Workspace) Root() string { return w.root }

// Dir returns the folder from which relative paths are taken.
func (w *Workspace) Dir() string { return w.dir }

// Workspace returns the workspace whose own store r is, or nil.
func (r *Repository) Workspace() *Workspace { return r.workspace }

// own returns a path in the workspace's own folder.
func (w *Workspace) own(path ...string) string {
	return filepath.Join(w.root, workspaceDir, filepath.Join(path...))
}

func (w *Workspace) memoryOf(store string) *memory {
	return &memory{path: w.own("seen", fileName(store))}
}

func (w *Workspace) abs(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(w.dir, path)
}

// Name returns a path as it is from the top of the workspace, with forward
// slashes. It follows no link inside the workspace.
func (w *Workspace) Name(path string) (string, error) {
	abs := w.abs(path)
	if name, ok := within(w.root, abs); ok {
		return name, nil
	}
	return "", fmt.Errorf("%s is %w", abs, ErrOutside)
}

// Typed returns a dataset's name as a command must have it. Names are read from the current
// folder first, where the plain one may be another dataset's. The workspace may be nil.
func (w *Workspace) Typed(dataset string) string {
	if w != nil {
		path := filepath.Join(w.root, filepath.FromSlash(dataset))
		if rel, err := filepath.Rel(w.dir, path); err == nil {
			path = rel
		}
		dataset = filepath.ToSlash(path)
	}
	if strings.HasPrefix(dataset, "-") {
		return "./" + dataset
	}
	return dataset
}

// within returns path as it is from dir, if it is dir or lies under it. Links may
// lead to dir by another way.
func within(dir, path string) (string, bool) {
	if rel, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(rel) {
		return filepath.ToSlash(rel), true
	}
	want, err := os.Stat(dir)
	for at := path; err == nil; at = filepath.Dir(at) {
		if info, err := os.Stat(at); err == nil && os.SameFile(info, want) {
			rel, err := filepath.Rel(at, path)
			return filepath.ToSlash(rel), err == nil
		}
		if at == filepath.Dir(at) {
			break
		}
	}
	return "", false
}

// exclusively runs a quick change of one of the workspace's small files.
func (w *Workspace) exclusively(change func() error) error {
	lock := flock.New(w.own("lock"), flock.SetPermissions(0o666))
	// Some cluster file systems have no locks. A lost update there costs a pin.
	if lock.Lock() == nil {
		defer lock.Close()
	}
	return change()
}
