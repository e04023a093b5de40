package content_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"

	"lineal/objstore/journal"
	"lineal/snapshot/internal/blob"
	"lineal/snapshot/internal/chunk"
	"lineal/snapshot/internal/content"
	"lineal/snapshot/internal/pack"
	"lineal/snapshot/internal/scan"
)

func TestManySmallFilesTakeFewRequests(t *testing.T) {
	files := make([][]byte, 50_000)
	for i := range files {
		files[i] = fmt.Append(nil, "file ", i)
	}
	from, to := newFar(t), newFar(t)
	d := from.commit(files)
	check(t, to.copy(from.reopen(), d.roots(content.Full)))
	fetched, stored := from.requests.Load(), to.requests.Load()
	check(t, to.reopen().read(d))
	if read := to.requests.Load(); max(fetched, stored, read) > 20 {
		t.Errorf("a copy took %d and %d requests, and a read %d", fetched, stored, read)
	}
}

func TestLongWriteSavesItsProgress(t *testing.T) {
	f, data, saves := newFar(t), noise(1, 100<<20), 0
	var id blob.ID
	check(t, f.write(func(w *content.Writer) (err error) {
		w.Save = func(_ context.Context, adds []journal.Object) error {
			saves++
			f.apply(content.Swap{Adds: adds}, nil)
			return nil
		}
		id, _, err = scan.Stream(f.ctx, bytes.NewReader(data), pack.Data, scan.Options{Writer: w})
		return err
	}))
	got := bytes.NewBuffer(make([]byte, 0, len(data)))
	check(t, content.NewReader(f.reopen().Store).ReadFile(f.ctx, id, "long", got, quiet))
	if saves != 1 || !bytes.Equal(got.Bytes(), data) || f.requests.Load() > 30 {
		t.Errorf("%d saves; read %d bytes in %d requests", saves, got.Len(), f.requests.Load())
	}
}

func TestDamageNeverGivesBadBytes(t *testing.T) {
	nearAndFar(t, func(t *testing.T, f *fixture) {
		d, spare := f.commit(mixed(1)), newFar(t)
		spare.commit(d.files)
		for _, o := range f.present {
			for name, change := range map[string]func([]byte) []byte{
				"flipped": flipMiddle,
				"cut":     func(data []byte) []byte { return data[:len(data)/2] },
				"emptied": func(data []byte) []byte { return data[:0] },
				"deleted": func([]byte) []byte { return nil },
			} {
				undo := f.alter(o, change)
				if err := f.read(d); !errors.Is(err, content.ErrDamaged) {
					t.Errorf("%s %s: got %v", name, o.Key, err)
				}
				if err := f.read(d, spare.Source); err != nil {
					t.Errorf("%s %s, with a good copy elsewhere: %v", name, o.Key, err)
				}
				if faults := f.check().Faults; len(faults) != 1 || faults[0].Key != o.Key {
					t.Errorf("%s %s: Check found %v", name, o.Key, faults)
				}
				undo()
			}
		}
	})
}

func TestDamagedCacheIsFetchedAgain(t *testing.T) {
	f := newFar(t)
	d := f.commit(mixed(1))
	for _, o := range append(f.list("packs/m"), f.list(content.TablePrefix)...) {
		undo := f.alter(o, flipMiddle)
		if f.read(d) == nil {
			t.Errorf("damage to %s went unseen", o.Key)
		}
		undo()
		check(t, f.read(d))
	}
}

func TestChunkListOfOtherBytesIsRefused(t *testing.T) {
	f, id := newFar(t), blob.KeyOf(blob.Data, []byte("ab")).ID
	check(t, f.write(func(w *content.Writer) error {
		list := chunk.ListBuilder{Put: w.PutMetadata}
		for _, data := range [][]byte{{'a'}, {'x'}} {
			key := blob.KeyOf(blob.Data, data)
			check(t, errors.Join(w.Put(pack.Data, key, data), list.Add(chunk.Ref{ID: key.ID, Size: 1})))
		}
		return list.Finish(id)
	}))
	if got, err := content.NewReader(f.Store).ReadSmall(f.ctx, id, 2); !errors.Is(err, content.ErrDamaged) || len(got) == 2 {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestRacingReadersAllSeeTheDamage(t *testing.T) {
	f := newFar(t)
	d := f.commit(mixed(1))
	f.alter(f.list("packs/m")[0], func([]byte) []byte { return []byte("short") })
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			for range 50 {
				if _, err := content.NewReader(f.Store).Trees(f.ctx)(d.root.ID); !errors.Is(err, content.ErrDamaged) {
					t.Errorf("got %v", err)
					return
				}
			}
		})
	}
	group.Wait()
}
