package content

import (
	"context"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"lineal/objstore/journal"
	"lineal/snapshot/internal/blob"
	"lineal/snapshot/internal/disk"
	"lineal/snapshot/internal/pack"
)

const (
	// dataPackSize keeps several uploads in flight within the memory bound.
	dataPackSize = 12 << 20
	// metadataPackSize is smaller, since such packs are fetched whole.
	metadataPackSize = 4 << 20
	// packBlobs bounds a pack of tiny blobs.
	packBlobs = 1 << 16
	// A far store needs many uploads at once to fill its link.
	nearUploads, farUploads = 2, 9

	// A writer saves its progress after saveBytes, and then whenever it has
	// written half as much again. It also does so after saveBlobs, which is what
	// bounds its memory.
	saveBytes = 64 << 20
	saveBlobs = 1 << 17
)

// An upload is packs that have been stored, and the index table that lists them.
// They are garbage until a journal entry adds them.
type upload struct {
	objects []journal.Object
	entries []pack.Entry
}

// A Writer packs blobs into a store, skipping those that it already holds. It
// is safe for concurrent use, and must be closed.
type Writer struct {
	// Avoid lists packs that are about to go, whose blobs do not count as held. If it is
	// nil, the packs that are known to be damaged do not.
	Avoid map[pack.Name]bool
	// Save appends an entry that adds the objects, and refreshes the store. It
	// is called now and then in a long write, so that a killed one can resume.
	Save func(context.Context, []journal.Object) error
	// Plain turns compression off.
	Plain bool

	store   *Store
	ctx     context.Context
	fail    context.CancelCauseFunc
	buffers *pool[[]byte]
	running sync.WaitGroup
	written atomic.Int64
	saving  sync.Mutex
	// ending is set while the last uploads finish, when a save would only delay the
	// entry that adds them all.
	ending atomic.Bool
	// sizes has the length on disk of each near pack that was looked at.
	sizes sync.Map
	// suspects are the packs that were known to be damaged at the first look.
	suspects func() map[pack.Name]bool
	// renewed has the packs that outlives has fetched anew.
	renewed sync.Map

	// packing guards open, and is held while waiting for a buffer.
	packing sync.Mutex
	open    map[pack.Class]*pack.Builder

	mu sync.RWMutex
	// pending has the blobs that were added but are in no live table yet.
	pending map[blob.Key]struct{}
	// packs are stored but in no table; entries is what they hold.
	packs   []pack.Info
	entries []pack.Entry
}

// NewWriter returns a writer whose uploads last as long as ctx.
func (s *Store) NewWriter(ctx context.Context) *Writer {
	uploads := farUploads
	if s.Near != nil {
		uploads = nearUploads
	}
	w := &Writer{store: s, buffers: newPool[[]byte](uploads + 1), open: map[pack.Class]*pack.Builder{}, pending: map[blob.Key]struct{}{}}
	w.suspects = sync.OnceValue(s.suspects)
	w.ctx, w.fail = context.WithCancelCause(ctx)
	return w
}

// Close stops the uploads that are still running.
func (w *Writer) Close() {
	w.fail(nil)
	w.running.Wait()
}

// Err returns what stopped the writer, if anything has.
func (w *Writer) Err() error { return context.Cause(w.ctx) }

// Written returns the bytes of the packs and tables stored so far.
func (w *Writer) Written() int64 { return w.written.Load() }

// Has reports whether the blob is stored, or on its way.
func (w *Writer) Has(key blob.Key) (bool, error) {
	w.mu.RLock()
	_, ok := w.pending[key]
	w.mu.RUnlock()
	if ok {
		return true, nil
	}
	avoid := w.Avoid
	if avoid == nil {
		avoid = w.suspects()
	}
	at, ok, err := w.store.locate(w.ctx, key, avoid)
	if !ok || err != nil {
		return false, err
	}
	if len(w.Avoid) > 0 {
		return w.outlives(at)
	}
	return w.reaches(at), nil
}

// outlives reports whether a copy can stand in for those in packs to avoid. If
// there are any it is read, lest a good copy be dropped for a damaged one.
func (w *Writer) outlives(at pack.Entry) (bool, error) {
	copies, err := w.store.entries(w.ctx, at.Key.ID)
	if err != nil || !slices.ContainsFunc(copies, func(e pack.Entry) bool { return e.Key == at.Key && w.Avoid[e.Pack] }) {
		return err == nil, err
	}
	if _, again := w.renewed.LoadOrStore(at.Pack, true); !again {
		w.store.Forget(at.Pack.Key()) // a cached copy says nothing of the store's
	}
	if _, _, err = w.store.blob(w.ctx, at); IsLoss(err) {
		return false, nil
	}
	return err == nil, err
}

// reaches reports whether a pack on this host's disk is there, and long enough
// for the blob. So a commit never relies on a pack that was deleted or cut.
func (w *Writer) reaches(at pack.Entry) bool {
	if w.store.Near == nil {
		return true
	}
	size, ok := w.sizes.Load(at.Pack)
	if !ok {
		size = int64(-1)
		if info, err := os.Stat(w.store.Near.Path(at.Pack.Key())); err == nil {
			size = info.Size()
		}
		w.sizes.Store(at.Pack, size)
	}
	return int64(at.Offset)+int64(at.Stored) <= size.(int64)
}

// HasFile reports whether every blob of the file is stored, or must not be.
func (w *Writer) HasFile(id blob.ID, whole bool) (bool, error) {
	if w.Erased().Has(id) {
		return true, nil
	}
	if whole {
		if ok, err := w.Has(blob.Key{ID: id}); ok || err != nil {
			return ok, err
		}
	}
	own := NewReader(w.store)
	layouts, err := own.layouts(w.ctx, id)
	if IsLoss(err) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	if layouts[0].Key.Kind == blob.Head {
		for p, err := range own.pieces(w.ctx, layouts[0].Key) {
			if err != nil {
				return false, err
			}
			if ok, err := w.Has(p.key); !ok {
				return false, err
			}
		}
	}
	return w.Has(layouts[0].Key)
}

// Put stores one blob.
func (w *Writer) Put(class pack.Class, key blob.Key, data []byte) error {
	b := Batch{Writer: w, Class: class}
	if err := b.Add(key, data); err != nil {
		return err
	}
	return b.Flush()
}

// PutMetadata stores one blob in a metadata pack.
func (w *Writer) PutMetadata(key blob.Key, data []byte) error { return w.Put(pack.Metadata, key, data) }

// A Batch gathers blobs on one goroutine, so that they lie together in a pack.
type Batch struct {
	Writer *Writer
	Class  pack.Class

	blobs      []packed
	compressed []byte
	scratch    []byte
}

type packed struct {
	key    blob.Key
	stored []byte
	size   int
}

// Add compresses a blob unless it is held. Data must stay as it is until Flush.
func (b *Batch) Add(key blob.Key, data []byte) error {
	if ok, err := b.Writer.Has(key); ok || err != nil {
		return err
	}
	stored := data
	if !b.Writer.Plain {
		stored = pack.Compress(data, &b.scratch)
	}
	if len(stored) < len(data) {
		b.compressed = append(b.compressed, stored...)
		stored = b.compressed[len(b.compressed)-len(stored):]
	}
	b.blobs = append(b.blobs, packed{key, stored, len(data)})
	return nil
}

// Flush hands the blobs to the writer, and leaves the batch empty.
func (b *Batch) Flush() error {
	err := b.Writer.add(b.Class, b.blobs)
	b.blobs, b.compressed = b.blobs[:0], b.compressed[:0]
	return err
}

func (w *Writer) add(class pack.Class, blobs []packed) error {
	if len(blobs) == 0 {
		return context.Cause(w.ctx)
	}
	w.packing.Lock()
	defer w.packing.Unlock()
	for _, p := range blobs {
		if w.open[class] == nil {
			if err := w.start(class); err != nil {
				return err
			}
		}
		w.mu.Lock()
		before := len(w.pending)
		w.pending[p.key] = struct{}{}
		isNew := len(w.pending) > before
		w.mu.Unlock()
		if !isNew {
			continue
		}
		b := w.open[class]
		if class == pack.Data && b.Size() >= 1<<20 && b.Room() < dataPackSize {
			b.MoveTo(disk.Buffer(dataPackSize + 512<<10)) // only now, since most writes are small
		}
		b.Add(p.key, p.stored, p.size)
		if b.Size() >= dataPackSize || b.Len() >= packBlobs || class == pack.Metadata && b.Size() >= metadataPackSize {
			w.seal(class, w.saveIfDue)
		}
	}
	return context.Cause(w.ctx)
}

// start opens a pack. Data packs share a few buffers, which makes a fast reader
// wait for a slow store.
func (w *Writer) start(class pack.Class) error {
	var buf []byte
	if class == pack.Data {
		var err error
		if buf, err = w.buffers.take(w.ctx); err != nil {
			return err
		}
	}
	w.open[class] = pack.NewBuilder(class, buf)
	return nil
}

// seal uploads the open pack in the background, and then calls after.
func (w *Writer) seal(class pack.Class, after func() error) {
	b := w.open[class]
	delete(w.open, class)
	put := func() {
		info, data, entries := b.Finish()
		var err error
		if len(entries) > 0 {
			err = w.store.putPack(w.ctx, info.Name, data)
		}
		if err != nil {
			w.fail(err) // before the buffer lets anyone go on
		}
		if class == pack.Data {
			w.buffers.give(data)
		}
		if err != nil || len(entries) == 0 {
			return
		}
		w.written.Add(info.Size)
		w.mu.Lock()
		w.packs, w.entries = append(w.packs, info), append(w.entries, entries...)
		w.mu.Unlock()
		if err := after(); err != nil {
			w.fail(err)
		}
	}
	if class == pack.Data {
		w.running.Go(put)
	} else {
		put() // no buffer holds these back, so the caller must
	}
}

func (w *Writer) saveIfDue() error {
	if w.Save == nil || w.ending.Load() || !w.saving.TryLock() {
		return nil
	}
	defer w.saving.Unlock()
	w.mu.RLock()
	var unsaved int64
	for _, p := range w.packs {
		unsaved += p.Size
	}
	due := len(w.entries) >= saveBlobs || unsaved >= max(saveBytes, (w.Written()-unsaved)/2)
	w.mu.RUnlock()
	if !due {
		return nil
	}
	u, err := w.index()
	if err == nil {
		err = w.Save(w.ctx, u.objects)
	}
	if err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, e := range u.entries {
		delete(w.pending, e.Key)
	}
	return nil
}

// index writes the table of the packs that have none.
func (w *Writer) index() (upload, error) {
	w.mu.Lock()
	packs, u := w.packs, upload{entries: w.entries}
	w.packs, w.entries = nil, nil
	w.mu.Unlock()
	if len(packs) == 0 {
		return u, nil
	}
	table, err := w.store.putTable(w.ctx, packs, pack.Sorted(u.entries))
	w.written.Add(table.Size)
	for _, p := range packs {
		u.objects = append(u.objects, journal.Object{Key: p.Name.Key(), Size: p.Size})
	}
	u.objects = append(u.objects, table)
	return u, err
}

// sealAll stores the open packs, and waits for every upload.
func (w *Writer) sealAll() error {
	w.ending.Store(true)
	defer w.ending.Store(false)
	for _, class := range []pack.Class{pack.Data, pack.Metadata} {
		if w.open[class] != nil {
			w.seal(class, func() error { return nil })
		}
	}
	w.running.Wait()
	return context.Cause(w.ctx)
}

// Flush stores the open packs and then their index, and returns the objects that
// an entry must add. No other call may run meanwhile; more may follow.
func (w *Writer) Flush() ([]journal.Object, error) {
	if err := w.sealAll(); err != nil {
		return nil, err
	}
	u, err := w.index()
	return u.objects, err
}
