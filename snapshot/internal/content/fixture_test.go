package content_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"lineal/objstore"
	"lineal/objstore/journal"
	"lineal/objstore/storetest"
	"lineal/snapshot/internal/blob"
	"lineal/snapshot/internal/chunk"
	"lineal/snapshot/internal/content"
	"lineal/snapshot/internal/pack"
	"lineal/snapshot/internal/scan"
	"lineal/snapshot/internal/tree"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func quiet(int64) {}

func noise(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

// mixed returns an empty, a small, a compressible and a many-paged file.
func mixed(seed byte) [][]byte {
	return [][]byte{{}, noise(seed, 100), bytes.Repeat([]byte{seed}, 900), noise(seed+100, 60_000)}
}

// A fixture is a store, and what its journal would say is present.
type fixture struct {
	*content.Store
	t        *testing.T
	ctx      context.Context
	objects  objstore.Store
	near     *objstore.Folder
	present  []journal.Object
	requests atomic.Int64
}

func newFar(t *testing.T) *fixture {
	return (&fixture{t: t, ctx: t.Context(), objects: objstore.NewMemory()}).reopen()
}

func nearAndFar(t *testing.T, test func(*testing.T, *fixture)) {
	t.Run("far", func(t *testing.T) { test(t, newFar(t)) })
	t.Run("near", func(t *testing.T) {
		folder := objstore.NewFolder(t.TempDir())
		test(t, (&fixture{t: t, ctx: t.Context(), objects: folder, near: folder}).reopen())
	})
}

// reopen starts again with an empty cache, as another host would.
func (f *fixture) reopen() *fixture {
	counted := storetest.Intercept(f.objects, func(_ context.Context, _ storetest.Op, do func() error) error {
		f.requests.Add(1)
		return do()
	})
	s := &content.Store{Objects: counted, Name: "test", Cache: f.t.TempDir(), Near: f.near}
	f.t.Cleanup(func() { check(f.t, s.Close()) })
	f.Store = s
	f.requests.Store(0)
	f.apply(content.Swap{}, nil)
	return f
}

func (f *fixture) list(prefix string) []journal.Object {
	return slices.DeleteFunc(slices.Clone(f.present), func(o journal.Object) bool { return !strings.HasPrefix(o.Key, prefix) })
}

// apply does what an entry would, and deletes what it retires.
func (f *fixture) apply(swap content.Swap, err error) {
	f.t.Helper()
	check(f.t, err)
	f.present = slices.DeleteFunc(append(f.present, swap.Adds...), func(o journal.Object) bool { return slices.Contains(swap.Retires, o.Key) })
	for _, key := range swap.Retires {
		check(f.t, f.objects.Delete(f.ctx, key))
	}
	f.Use(f.list(content.TablePrefix))
}

func (f *fixture) write(fn func(*content.Writer) error) error {
	w := f.NewWriter(f.ctx)
	defer w.Close()
	if err := fn(w); err != nil {
		return err
	}
	adds, err := w.Flush()
	f.apply(content.Swap{Adds: adds}, err)
	return nil
}

// A dataset is a stored folder, and the bytes of its files.
type dataset struct {
	root  tree.Node
	files [][]byte
}

func (d dataset) roots(extent content.Extent) []content.Root {
	return []content.Root{{ID: d.root.ID, Tree: true, Extent: extent, Name: "data"}}
}

func (f *fixture) commit(files [][]byte) dataset {
	d := dataset{files: files}
	check(f.t, f.write(func(w *content.Writer) (err error) {
		b, opts := tree.NewBuilder(w.PutMetadata), scan.Options{Writer: w, Workers: 1, Sizes: chunk.Sizes{Min: 256, Max: 1024, Bits: 8}}
		for i, data := range files {
			key := blob.KeyOf(blob.Data, data)
			if len(data) <= opts.Sizes.Max {
				err = w.Put(pack.Data, key, data)
			} else {
				_, _, err = scan.Stream(f.ctx, bytes.NewReader(data), pack.Data, opts)
			}
			check(f.t, errors.Join(err, b.Add(fmt.Sprintf("%06d", i), tree.Node{ID: key.ID, Size: int64(len(data)), Files: 1})))
		}
		d.root, err = b.Finish()
		return err
	}))
	return d
}

// read reads every file. Whatever it returns, no wrong byte may have come out.
func (f *fixture) read(d dataset, others ...content.Source) error {
	f.t.Helper()
	r, got, i := content.NewReader(f.Store, others...), make([]bytes.Buffer, len(d.files)), 0
	err := r.ReadFiles(f.ctx, func(yield func(content.File, error) bool) {
		for item, err := range r.Trees(f.ctx).List(d.root) {
			n := i
			open := func() (io.WriteCloser, error) { return content.NopCloser{Writer: &got[n]}, nil }
			if i++; !yield(content.File{ID: item.ID, Size: item.Size, Name: item.Path, Open: open}, err) {
				return
			}
		}
	}, quiet)
	for i, want := range d.files {
		if !bytes.HasPrefix(want, got[i].Bytes()) || err == nil && got[i].Len() != len(want) {
			f.t.Fatalf("file %d came out wrong, with the error %v", i, err)
		}
	}
	return err
}

// alter replaces an object, or deletes it for nil, and returns how to undo that.
func (f *fixture) alter(o journal.Object, change func([]byte) []byte) (undo func()) {
	put := func(data []byte) { check(f.t, f.objects.Put(f.ctx, o.Key, bytes.NewReader(data), objstore.Always)) }
	sound, err := objstore.ReadAll(f.ctx, f.objects, o.Key, o.Size)
	check(f.t, errors.Join(err, f.objects.Delete(f.ctx, o.Key)))
	if data := change(slices.Clone(sound)); data != nil {
		put(data)
	}
	f.reopen()
	return func() { put(sound) }
}

func flipMiddle(data []byte) []byte { data[len(data)/2] ^= 1; return data }

func (f *fixture) check() *content.Check {
	present := map[pack.Name]int64{}
	for _, o := range f.list(pack.Prefix) {
		name, _ := pack.ParseKey(o.Key)
		present[name] = o.Size
	}
	c, err := f.reopen().Check(f.ctx, present, quiet)
	check(f.t, err)
	return c
}

func (f *fixture) expectSound(datasets ...dataset) {
	f.t.Helper()
	if faults := f.check().Faults; faults != nil {
		f.t.Fatal(faults)
	}
	for _, d := range datasets {
		check(f.t, f.read(d))
	}
}
