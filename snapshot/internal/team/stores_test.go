package team

import (
	"bytes"
	"context"
	"io"
	"strings"
	"sync/atomic"
	"testing"

	"lineal/objstore"
)

// keys lists the objects under a prefix, and adds up their sizes.
func keys(t testing.TB, store objstore.Store, prefix string) (found []string, size int64) {
	t.Helper()
	for info, err := range store.List(t.Context(), prefix, "") {
		check(t, err)
		found, size = append(found, info.Key), size+info.Size
	}
	return found, size
}

func sizeOf(t testing.TB, store objstore.Store, prefix string) int64 {
	t.Helper()
	_, size := keys(t, store, prefix)
	return size
}

func get(t testing.TB, store objstore.Store, key string) []byte {
	t.Helper()
	return must(objstore.ReadAll(t.Context(), store, key, 1<<30))(t)
}

func put(t testing.TB, store objstore.Store, key string, data []byte) {
	t.Helper()
	check(t, store.Put(t.Context(), key, bytes.NewReader(data), objstore.Always))
}

func copyOf(t testing.TB, store objstore.Store) objstore.Store {
	t.Helper()
	other := objstore.NewMemory()
	all, _ := keys(t, store, "")
	for _, key := range all {
		put(t, other, key, get(t, store, key))
	}
	return other
}

// damages are the ways in which an object goes bad.
var damages = map[string]func(t testing.TB, store objstore.Store, key string){
	"deleted": func(t testing.TB, store objstore.Store, key string) { check(t, store.Delete(t.Context(), key)) },
	"cut": func(t testing.TB, store objstore.Store, key string) {
		data := get(t, store, key)
		put(t, store, key, data[:len(data)/3])
	},
	"flipped": func(t testing.TB, store objstore.Store, key string) {
		data := get(t, store, key)
		data[len(data)/3] ^= 1
		put(t, store, key, data)
	},
}

// damageAll damages each object under a prefix, and returns their keys.
func damageAll(t testing.TB, how string, store objstore.Store, prefix string) []string {
	t.Helper()
	all, _ := keys(t, store, prefix)
	if len(all) == 0 {
		t.Fatalf("there is nothing under %s to damage", prefix)
	}
	for _, key := range all {
		damages[how](t, store, key)
	}
	return all
}

// metered counts the bytes that are read from and written to packs of data.
type metered struct {
	objstore.Store
	read, written atomic.Int64
}

func (s *metered) Get(ctx context.Context, key string, span objstore.Span) (io.ReadCloser, error) {
	body, err := s.Store.Get(ctx, key, span)
	if err != nil || !strings.HasPrefix(key, dataPacks) {
		return body, err
	}
	defer body.Close()
	data, err := io.ReadAll(body)
	s.read.Add(int64(len(data)))
	return io.NopCloser(bytes.NewReader(data)), err
}

func (s *metered) Put(ctx context.Context, key string, body objstore.Body, cond objstore.Condition) error {
	if strings.HasPrefix(key, dataPacks) {
		s.written.Add(body.Size())
	}
	return s.Store.Put(ctx, key, body, cond)
}

// meter starts counting at origin.
func (tm *team) meter() *metered {
	s := &metered{Store: tm.remotes[origin]}
	tm.remotes[origin] = s
	return s
}

// The keys of each kind of object begin so.
const (
	dataPacks     = "packs/d"
	metadataPacks = "packs/m"
	tables        = "index/"
	entries       = "journal/"
)
