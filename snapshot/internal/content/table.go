package content

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/edsrzf/mmap-go"
	"golang.org/x/sync/errgroup"

	"lineal/objstore"
	"lineal/objstore/journal"
	"lineal/snapshot/internal/disk"
	"lineal/snapshot/internal/pack"
)

// TablePrefix begins the key of every index table.
const TablePrefix = "index/"

// IsTableKey reports whether key is well formed for an index table.
func IsTableKey(key string) bool {
	name, ok := strings.CutPrefix(key, TablePrefix)
	return ok && len(name) == 32 && strings.Trim(name, "0123456789abcdef") == ""
}

// IsContentKey reports whether key is well formed for a pack or an index table.
// No other key from a journal may be opened or deleted.
func IsContentKey(key string) bool {
	_, isPack := pack.ParseKey(key)
	return isPack || IsTableKey(key)
}

// bytesPerRequest is about what could be downloaded in the time of one request.
// A far table is searched by ranged reads until they have cost as much as a
// download would.
const bytesPerRequest = 1 << 20

// A table is an index table that is opened when first needed.
type table struct {
	journal.Object
	store *Store

	mapped atomic.Pointer[pack.Table]
	mu     sync.Mutex
	maps   []mmap.MMap
	// requests counts the ranged reads so far.
	requests atomic.Int64
}

// use calls fn with the open table. If a cached copy is damaged, it calls fn
// again with a fresh one.
func (t *table) use(ctx context.Context, fn func(*pack.Table) error) error {
	for retried := false; ; retried = true {
		index, err := t.open(ctx)
		if err == nil {
			err = fn(index)
		}
		if !errors.Is(err, pack.ErrBadTable) || errors.Is(err, ErrDamaged) {
			return err
		}
		if retried || t.store.Near != nil {
			return t.store.damaged(t.Key, err)
		}
		t.store.Forget(t.Key)
		t.mapped.Store(nil)
	}
}

func (t *table) open(ctx context.Context) (*pack.Table, error) {
	if index := t.mapped.Load(); index != nil {
		return index, nil
	}
	if t.ranged() {
		if _, err := os.Stat(t.store.cachePath(t.Key)); err != nil {
			return pack.OpenTable(t.Size, func(offset, length int64) ([]byte, error) {
				t.requests.Add(1)
				buf := make([]byte, length)
				return buf, t.store.readRange(ctx, t.Key, offset, buf)
			})
		}
	}
	return t.whole(ctx)
}

// ranged reports whether the table is too far and too large to download yet.
func (t *table) ranged() bool {
	return t.store.Near == nil && (t.requests.Load()+8)*bytesPerRequest < t.Size
}

// fetchTables downloads together the small far tables, which a search would ask for
// in turn. A failure is met again by whoever needs that table.
func (s *Store) fetchTables(ctx context.Context) {
	live := s.live.Load()
	if s.Near != nil || s.fetched.Load() == live || s.fetched.Swap(live) == live || len(*live) < 2 {
		return
	}
	var downloads errgroup.Group
	downloads.SetLimit(farWorkers)
	for _, t := range *live {
		if t.mapped.Load() == nil && !t.ranged() {
			downloads.Go(func() error { _, err := t.whole(ctx); return err })
		}
	}
	_ = downloads.Wait()
}

// whole maps the table into memory.
func (t *table) whole(ctx context.Context) (*pack.Table, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if index := t.mapped.Load(); index != nil {
		return index, nil
	}
	f, err := t.file(ctx)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || info.Size() != t.Size || t.Size == 0 {
		return nil, errors.Join(err, pack.ErrBadTable)
	}
	data, err := mmap.Map(f, mmap.RDONLY, 0)
	if err != nil {
		return nil, err
	}
	index, err := pack.MappedTable(data)
	if err != nil {
		return nil, errors.Join(err, data.Unmap())
	}
	t.maps = append(t.maps, data)
	t.mapped.Store(index)
	return index, nil
}

func (t *table) file(ctx context.Context) (*os.File, error) {
	if t.store.Near == nil {
		return t.store.download(ctx, t.Key, t.Size)
	}
	f, err := os.Open(t.store.Near.Path(t.Key))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, t.store.damaged(t.Key, objstore.ErrNotFound)
	}
	return f, err
}

// useWhole is use for a caller that will read every entry.
func (t *table) useWhole(ctx context.Context, fn func(*pack.Table) error) error {
	t.requests.Add(t.Size / bytesPerRequest)
	return t.use(ctx, fn)
}

func (t *table) packs(ctx context.Context) (packs []pack.Info, err error) {
	err = t.useWhole(ctx, func(index *pack.Table) error { packs = index.Packs(); return nil })
	return packs, err
}

// entries yields the whole table in key order.
func (t *table) entries(ctx context.Context) iter.Seq2[pack.Entry, error] {
	return func(yield func(pack.Entry, error) bool) {
		done := 0
		err := t.useWhole(ctx, func(index *pack.Table) error {
			n := 0
			for e, err := range index.All() {
				if n++; err == nil && n <= done {
					continue
				}
				if err != nil || !yield(e, nil) {
					return err
				}
				done = n
			}
			return nil
		})
		if err != nil {
			yield(pack.Entry{}, err)
		}
	}
}

func (t *table) close() (err error) {
	t.mapped.Store(nil)
	for _, m := range t.maps {
		err = errors.Join(err, m.Unmap())
	}
	t.maps = nil
	return err
}

// putTable stores a new index table, by way of a file so that its size does not
// count against memory.
func (s *Store) putTable(ctx context.Context, packs []pack.Info, entries iter.Seq2[pack.Entry, error]) (journal.Object, error) {
	f, remove, err := disk.Scratch(s.Cache)
	if err != nil {
		return journal.Object{}, err
	}
	defer remove()
	if err := pack.WriteTable(f, packs, entries); err != nil {
		return journal.Object{}, err
	}
	var name [16]byte
	_, _ = rand.Read(name[:]) // never fails
	o := journal.Object{Key: TablePrefix + hex.EncodeToString(name[:])}
	if o.Size, err = f.Seek(0, io.SeekCurrent); err != nil {
		return o, err
	}
	return o, s.put(ctx, o.Key, io.NewSectionReader(f, 0, o.Size), s.Near == nil)
}
