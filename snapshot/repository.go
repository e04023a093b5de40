package snapshot

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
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

// absolute returns a location that means the same from any folder. A URL, even a
// mistyped one, is left for the store to judge.
func absolute(dir, location string) string {
	switch {
	case location == "" || strings.Contains(location, "://") || strings.HasPrefix(strings.ToLower(location), "s3:"):
		return location
	case filepath.IsAbs(location):
		return filepath.Clean(location)
	}
	return filepath.Join(dir, location)
}

// displayName returns a location with only the option that tells stores apart.
func displayName(location string) string {
	if u, err := url.Parse(location); err == nil && strings.Contains(location, "://") {
		name := (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: strings.TrimSuffix(u.Path, "/")}).String()
		if endpoint, err := url.Parse(u.Query().Get("endpoint")); err == nil && endpoint.Host != "" {
			name += "?endpoint=" + endpoint.Scheme + "://" + endpoint.Host
		}
		return name
	}
	return location
}

// A farStore is a store that has answered with its format.
type farStore struct {
	objects  objstore.Store
	location string
	format   format
	created  bool
}

// connect reads a store's format. Given a repository's id, it starts a store where
// there is none.
func connect(ctx context.Context, location, createAs string, opts Options) (s farStore, err error) {
	s.location = location
	if s.objects, err = opts.OpenStore(ctx, location); err != nil {
		return s, err
	}
	s.format, err = readFormat(ctx, s.objects, displayName(location))
	if s.created = createAs != "" && errors.Is(err, ErrNoRepository); s.created {
		s.format, err = createFormat(ctx, s.objects, displayName(location), createAs)
	}
	return s, err
}

// open returns the store's repository, read through a cache.
func (s farStore) open(cacheRoot string, opts Options) *Repository {
	name := displayName(s.location)
	r := newRepository(s.objects, name, s.format, filepath.Join(cacheRoot, "stores", fileName(s.format.Store+name)), opts)
	r.location, r.probed = s.location, s.created
	return r
}

func newRepository(store objstore.Store, name string, f format, cache string, opts Options) *Repository {
	r := &Repository{opts: opts, name: name, format: f, objects: store, log: journal.New(store), cache: cache}
	r.content = &content.Store{Objects: store, Name: name, Cache: cache, Refresh: r.Refresh}
	r.reader = content.NewReader(r.content)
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

// Refresh takes in what other writers have added.
func (r *Repository) Refresh(ctx context.Context) error {
	_, err := r.refresh(ctx)
	return err
}

func (r *Repository) refresh(ctx context.Context) (*state, error) {
	r.refreshing.Lock()
	defer r.refreshing.Unlock()
	seen := r.memory.seen()
	// Most often nothing is new, and the catalog need not be opened.
	if st := r.known(); st != nil && (seen.Number < st.at.Number || seen == st.at) {
		if ends, err := r.log.EndsAt(ctx, st.at); ends {
			return st, nil
		} else if err != nil {
			return nil, r.journalError(err)
		}
	}
	if err := r.catalog.Update(ctx); err != nil {
		return nil, r.journalError(err)
	}
	return r.adopt(ctx, seen)
}

// adopt makes the catalog's state the repository's, if it passes through seen.
func (r *Repository) adopt(ctx context.Context, seen journal.Position) (*state, error) {
	var st *state
	err := r.catalog.View(ctx, func(tx *journal.Tx) error {
		c := catalog{tx}
		if st = c.state(); !c.holds(seen) {
			return fmt.Errorf("%w: entry %d is gone, or is not the one seen before", journal.ErrRewritten, seen.Number)
		}
		return nil
	})
	if err != nil {
		return nil, r.journalError(err)
	}
	r.content.Erase(st.erased.files)
	r.content.Use(st.tables)
	r.mu.Lock()
	r.state, r.behind = st, false
	r.mu.Unlock()
	if st.at != seen {
		r.memory.see(st.at)
	}
	return st, nil
}

func (r *Repository) journalError(err error) error {
	if errors.Is(err, ErrNewerFormat) || errors.Is(err, context.Canceled) {
		return err
	}
	return &StoreError{Store: r.name, Local: r.workspace != nil, Err: err}
}

// A StoreError reports a store whose journal could not be read.
type StoreError struct {
	Store string
	// Local is set for a workspace's own store.
	Local bool
	Err   error
}

func (e *StoreError) Error() string { return fmt.Sprintf("%s: %v", e.Store, e.Err) }

func (e *StoreError) Unwrap() error { return e.Err }

func (r *Repository) current() *state {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.state
}

// known returns the state, unless the journal is known to have gone past it.
func (r *Repository) known() *state {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.behind {
		return nil
	}
	return r.state
}

// fallBehind makes the next use read the journal.
func (r *Repository) fallBehind() {
	r.refreshing.Lock() // a refresh under way may have begun too early
	defer r.refreshing.Unlock()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.behind = true
}

// ready reads the journal, unless that has been done.
func (r *Repository) ready(ctx context.Context) error { return r.reach(ctx, 0) }

// reach reads the journal, unless that has been done up to the given entry.
func (r *Repository) reach(ctx context.Context, entry uint64) error {
	if st := r.known(); st != nil && st.at.Number >= entry {
		return nil
	}
	return r.Refresh(ctx)
}

// view runs one query on the catalog. Fn may be called again, and must not read
// content or wait. Afterwards the content of all that it saw can be read, though
// another process may have taken the catalog past the tables that were in use.
func (r *Repository) view(ctx context.Context, fn func(catalog) error) error {
	if err := r.ready(ctx); err != nil {
		return err
	}
	var at uint64
	err := r.catalog.View(ctx, func(tx *journal.Tx) error {
		at = tx.Position().Number
		return fn(catalog{tx})
	})
	if err != nil {
		return err
	}
	return r.reach(ctx, at)
}

// query is view for a function with a result.
func query[T any](ctx context.Context, r *Repository, fn func(catalog) (T, error)) (result T, err error) {
	err = r.view(ctx, func(c catalog) (err error) {
		result, err = fn(c)
		return err
	})
	return result, err
}

// checkWritable makes sure, once, that a remote enforces create-only writes. If
// it does not, the same bytes land on themselves and no harm is done.
func (r *Repository) checkWritable(ctx context.Context, at journal.Position) error {
	r.mu.Lock()
	probed := r.probed
	r.mu.Unlock()
	if probed {
		return nil
	}
	// An append into a hole would fork the chain.
	hole := make(chan error, 1)
	go func() { hole <- r.log.CheckEnd(ctx, at.Number) }()
	switch err, holeErr := refused(r.name, r.format.write(ctx, r.objects, objstore.IfAbsent)), <-hole; {
	case err != nil:
		return err
	case holeErr != nil:
		return r.journalError(holeErr)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.probed = true
	return nil
}

// Scratch makes a private file beside the repository's indexes. The caller removes
// it, or else a later gc does.
func (r *Repository) Scratch() (*os.File, error) {
	if err := os.MkdirAll(r.cache, 0o777); err != nil {
		return nil, err
	}
	return os.OpenFile(filepath.Join(r.cache, disk.TempName()), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
}
