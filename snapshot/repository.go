package snapshot

import (
	"context"
	"os"
	"path/filepath"
	"sync"

	"lineal/objstore"
	"lineal/objstore/journal"
	"lineal/snapshot/internal/content"
	"lineal/snapshot/internal/disk"
)

// A Repository is the content and records of one store. It sees the store as of
// its first use, and again after each Refresh or Update. It is safe for
// concurrent use, and must be closed.
type Repository struct {
	opts    Options
	name    string
	format  format
	objects objstore.Store
	log     *journal.Log
	cache   string
	catalog *journal.Projection
	content *content.Store
	// reader also reads from a workspace's remotes.
	reader *content.Reader
	// workspace is set if this is a workspace's own store.
	workspace *Workspace
	// location is where a store was opened, unless it is a workspace's own.
	location string
	// opener is the workspace that opened the store, its own or a remote.
	opener *Workspace
	// memory is where a workspace remembers this store, if one does.
	memory *memory

	refreshing sync.Mutex
	mu         sync.Mutex
	state      *state
	// behind is set if the journal has an entry that state lacks.
	behind bool
	probed bool
}

// Open opens the repository at a folder or s3:// URL, with no workspace. It keeps
// indexes and metadata in the cache folder.
func Open(ctx context.Context, location string, opts Options) (*Repository, error) {
	opts = opts.withDefaults()
	here, err := filepath.Abs(".")
	if err != nil {
		return nil, err
	}
	cache, err := opts.CacheDir()
	if err != nil {
		return nil, err
	}
	far, err := connect(ctx, absolute(here, location), "", opts)
	if err != nil {
		return nil, err
	}
	return far.open(cache, opts), nil
}

func newRepository(store objstore.Store, name string, f format, cache string, opts Options) *Repository {
	r := &Repository{opts: opts, name: name, format: f, objects: store, log: journal.New(store), cache: cache}
	r.content = &content.Store{Objects: store, Name: name, Cache: cache, Refresh: r.Refresh}
	r.reader = content.NewReader(r.content)
	r.reader.Excerpt = f.Excerpt
	r.catalog = r.Projection("catalog", catalogSchema, nil)
	r.catalog.Project = r.projectCatalog
	// The catalog's entries may be the last copies of those that the store lost.
	r.catalog.Rewritten = func(ctx context.Context) error { return r.log.Holds(ctx, r.memory.seen()) }
	return r
}

// Close releases the repository.
func (r *Repository) Close() error { return r.content.Close() }

// String says where the repository is.
func (r *Repository) String() string { return r.name }

// ID returns what all the stores of one repository share.
func (r *Repository) ID() string { return r.format.Repository }

// Position returns the last entry that the repository has taken in.
func (r *Repository) Position() journal.Position {
	if st := r.current(); st != nil {
		return st.at
	}
	return journal.Position{}
}

// Options returns the options in force, with every function set.
func (r *Repository) Options() Options { return r.opts }

// Projection returns a disposable index of the repository's journal, kept with
// its other indexes under the given name. Project may read the content of the
// entries that it is given.
func (r *Repository) Projection(name, schema string, project func(context.Context, []*journal.Entry, *journal.Batch) (func(*journal.Tx) error, error)) *journal.Projection {
	p := &journal.Projection{Log: r.log, Path: filepath.Join(r.cache, name+".db"), Schema: schema}
	p.Project = func(ctx context.Context, entries []*journal.Entry, batch *journal.Batch) (func(*journal.Tx) error, error) {
		if err := r.reach(ctx, entries[len(entries)-1].Number); err != nil {
			return nil, err
		}
		return project(ctx, entries, batch)
	}
	return p
}

// Scratch makes a private file beside the repository's indexes. The caller removes
// it, or else a later gc does.
func (r *Repository) Scratch() (*os.File, error) {
	if err := os.MkdirAll(r.cache, 0o777); err != nil {
		return nil, err
	}
	return os.OpenFile(filepath.Join(r.cache, disk.TempName()), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
}
