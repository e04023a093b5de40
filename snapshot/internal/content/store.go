// Package content reads and writes the blobs of a store: it finds them through
// the index tables, fetches them in merged ranges, and packs new ones. It knows
// nothing of records. Start at [Reader] and [Writer].
package content

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/singleflight"

	"lineal/objstore"
	"lineal/objstore/journal"
	"lineal/snapshot/internal/blob"
	"lineal/snapshot/internal/disk"
	"lineal/snapshot/internal/pack"
)

// A DamagedError reports a stored object that is missing or holds wrong bytes.
type DamagedError struct {
	// Store is where the object is, and Key which one.
	Store, Key string
	Err        error
}

func (e *DamagedError) Error() string {
	return fmt.Sprintf("%s in %s is damaged: %v", e.Key, e.Store, e.Err)
}

func (e *DamagedError) Unwrap() []error { return []error{ErrDamaged, e.Err} }

var (
	// ErrDamaged is the class of DamagedError.
	ErrDamaged = errors.New("stored content is damaged")
	// ErrMissing reports content that no index lists.
	ErrMissing = errors.New("content is missing")
	// ErrLeftOut comes with ErrMissing from a Reader of an excerpt.
	ErrLeftOut = errors.New("left out of this bundle")
	errShort   = errors.New("it is cut short")
)

// A Store is the content of one object store. It is safe for concurrent use.
type Store struct {
	Objects objstore.Store
	// Name says where the store is, in messages.
	Name string
	// Cache is a folder on this host. Unless Near, it gets copies of index
	// tables and of metadata packs.
	Cache string
	// Near is the same store as Objects, if it is on this host's own disk.
	Near *objstore.Folder
	// Refresh calls Use with the newest tables. It is called when an object is
	// gone, which gc does to a reader that is slower than its grace period.
	Refresh func(context.Context) error

	// fetched is the last set of live tables that fetchTables saw.
	live, fetched atomic.Pointer[[]*table]
	erased        atomic.Pointer[Erased]
	mu            sync.Mutex
	known         map[string]*table
	downloads     singleflight.Group
}

// Use makes the given index tables the live ones. They name only packs that
// are present, and each such pack once.
func (s *Store) Use(objects []journal.Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	tables := make([]*table, len(objects))
	for i, o := range objects {
		tables[i] = s.table(o)
	}
	slices.SortStableFunc(tables, func(a, b *table) int { return int(b.Size - a.Size) })
	if !slices.Equal(tables, s.tables()) {
		s.live.Store(&tables)
	}
}

func (s *Store) table(o journal.Object) *table {
	if s.known[o.Key] == nil {
		if s.known == nil {
			s.known = map[string]*table{}
		}
		s.known[o.Key] = &table{Object: o, store: s}
	}
	return s.known[o.Key]
}

func (s *Store) tables() []*table {
	if live := s.live.Load(); live != nil {
		return *live
	}
	return nil
}

// Close unmaps the tables. Nothing may use the store afterwards.
func (s *Store) Close() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.known {
		err = errors.Join(err, t.close())
	}
	return err
}

func (s *Store) damaged(key string, err error) error { return &DamagedError{s.Name, key, err} }

// fresh calls fn again for as long as it finds an object gone and the store
// turns out to have moved on.
func (s *Store) fresh(ctx context.Context, fn func() error) error {
	for {
		before := s.live.Load()
		err := fn()
		if err == nil || s.Refresh == nil || !errors.Is(err, objstore.ErrNotFound) {
			return err
		}
		if refreshErr := s.Refresh(ctx); refreshErr != nil {
			return refreshErr
		}
		if s.live.Load() == before {
			return err
		}
	}
}

// find calls found with each copy of each blob that has the id, until it
// returns false. It may show a copy twice.
func (s *Store) find(ctx context.Context, id *blob.ID, found func(pack.Entry) bool) error {
	return s.fresh(ctx, func() (failed error) {
		s.fetchTables(ctx)
		more := true
		for _, t := range s.tables() {
			err := t.use(ctx, func(index *pack.Table) error {
				return index.Find(id, func(e pack.Entry, _ int64) bool { more = found(e); return more })
			})
			if !more {
				return nil
			}
			if failed == nil {
				failed = err
			}
		}
		return failed
	})
}

// locate returns a copy of the blob that is in none of the packs to avoid.
func (s *Store) locate(ctx context.Context, key blob.Key, avoid map[pack.Name]bool) (at pack.Entry, ok bool, err error) {
	err = s.find(ctx, &key.ID, func(e pack.Entry) bool {
		if e.Key == key && !avoid[e.Pack] {
			at, ok = e, true
		}
		return !ok
	})
	return at, ok, err
}

// read fills buf from a pack.
func (s *Store) read(ctx context.Context, name pack.Name, offset int64, buf []byte) error {
	if len(buf) == 0 {
		return nil
	}
	if !s.caches(name) {
		return s.readRange(ctx, name.Key(), offset, buf)
	}
	f, err := s.download(ctx, name.Key(), pack.MaxSize)
	if err != nil {
		return err
	}
	defer f.Close()
	if _, err = f.ReadAt(buf, offset); errors.Is(err, io.EOF) {
		return s.damaged(name.Key(), errShort)
	}
	return err
}

// readDirect reads a near pack from start, to end at least, into an aligned buffer.
// It leaves any failure for read to explain.
func (s *Store) readDirect(name pack.Name, start, end int64, buf []byte) bool {
	n, err := disk.ReadDirect(s.Near.Path(name.Key()), start, buf)
	return err == nil && int64(n) >= end-start
}

// caches reports whether the pack is fetched whole and kept. Metadata is read
// by following pointers, which would otherwise cost a request each.
func (s *Store) caches(name pack.Name) bool { return s.Near == nil && name.Class() == pack.Metadata }

func (s *Store) readRange(ctx context.Context, key string, offset int64, buf []byte) error {
	body, err := s.Objects.Get(ctx, key, objstore.Span{Offset: offset, Length: int64(len(buf))})
	if errors.Is(err, objstore.ErrNotFound) {
		return s.damaged(key, objstore.ErrNotFound)
	}
	if err != nil {
		return err
	}
	defer body.Close()
	// Not io.ReadFull: it would report a short object as it does a cut connection.
	for len(buf) > 0 && err == nil {
		var n int
		n, err = body.Read(buf)
		buf = buf[n:]
	}
	switch {
	case len(buf) == 0:
		return nil
	case err == io.EOF: //nolint:errorlint // only a bare EOF is the end of the object
		return s.damaged(key, errShort)
	}
	return fmt.Errorf("read %s: %w", key, err)
}

func (s *Store) cachePath(key string) string { return filepath.Join(s.Cache, filepath.FromSlash(key)) }

// download opens the cached copy of an object, fetching it first if need be.
func (s *Store) download(ctx context.Context, key string, limit int64) (*os.File, error) {
	// Another reader may find the copy damaged, and drop it, before it is opened.
	for {
		if f, err := os.Open(s.cachePath(key)); !errors.Is(err, fs.ErrNotExist) {
			return f, err
		}
		if _, err, _ := s.downloads.Do(key, func() (any, error) { return nil, s.fetchWhole(ctx, key, limit) }); err != nil {
			return nil, err
		}
	}
}

func (s *Store) fetchWhole(ctx context.Context, key string, limit int64) error {
	body, err := s.Objects.Get(ctx, key, objstore.Span{})
	if errors.Is(err, objstore.ErrNotFound) {
		return s.damaged(key, objstore.ErrNotFound)
	}
	if err != nil {
		return err
	}
	defer body.Close()
	return s.keep(key, io.LimitReader(body, limit+1))
}

// keep puts a copy in the cache. It is not synced: readers check what they read.
func (s *Store) keep(key string, body io.Reader) error {
	path := s.cachePath(key)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	f, err := disk.CreateTemp(path)
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = io.Copy(f, body)
	if err = errors.Join(err, f.Close()); err != nil {
		return fmt.Errorf("fetch %s: %w", key, err)
	}
	return os.Rename(f.Name(), path)
}

// Forget drops the cached copies of objects.
func (s *Store) Forget(keys ...string) {
	for _, key := range keys {
		if IsContentKey(key) {
			_ = os.Remove(s.cachePath(key))
		}
	}
}

// put stores a new pack or table. Its name is random, so no condition is needed,
// and none could tell a retry from a conflict.
func (s *Store) put(ctx context.Context, key string, body objstore.Body, cached bool) error {
	if err := s.Objects.Put(ctx, key, body, objstore.Always); err != nil {
		return fmt.Errorf("write to %s: %w", s.Name, err)
	}
	if cached {
		_ = s.keep(key, io.NewSectionReader(body, 0, body.Size())) // saves a download later
	}
	return nil
}

func (s *Store) putPack(ctx context.Context, name pack.Name, data []byte) error {
	return s.put(ctx, name.Key(), bytes.NewReader(data), s.caches(name))
}

// readPack appends a whole pack from the store itself to buf. A pack that
// was cut short comes back as far as it goes.
func (s *Store) readPack(ctx context.Context, name pack.Name, buf *bytes.Buffer) ([]byte, error) {
	body, err := s.Objects.Get(ctx, name.Key(), objstore.Span{})
	if errors.Is(err, objstore.ErrNotFound) {
		return nil, s.damaged(name.Key(), objstore.ErrNotFound)
	}
	if err != nil {
		return nil, err
	}
	defer body.Close()
	if _, err := buf.ReadFrom(io.LimitReader(body, pack.MaxSize+1)); err != nil {
		return nil, fmt.Errorf("read %s: %w", name.Key(), err)
	}
	return buf.Bytes(), nil
}
