package objstore_test

import (
	"crypto/rand"
	"errors"
	"io"
	"strings"
	"testing"

	"lineal/objstore"
	"lineal/objstore/storetest"
)

func TestMemory(t *testing.T) {
	storetest.Run(t, func(*testing.T) objstore.Store { return objstore.NewMemory() })
}

func TestFolder(t *testing.T) {
	storetest.Run(t, func(t *testing.T) objstore.Store { return objstore.NewFolder(t.TempDir() + "/new/store") })
}

func TestFakeS3(t *testing.T) { runSuite(t, storetest.FakeS3(t), "") }

func runSuite(t *testing.T, server *storetest.Server, options string) {
	t.Helper()
	server.Setenv(t)
	storetest.Run(t, func(t *testing.T) objstore.Store { return open(t, server.URL(rand.Text())+options) })
}

func open(t *testing.T, location string) objstore.Store {
	t.Helper()
	store, err := objstore.Open(t.Context(), location)
	if err != nil {
		t.Fatal(err)
	}
	return store
}

func put(t *testing.T, store objstore.Store, key, content string) error {
	t.Helper()
	return store.Put(t.Context(), key, strings.NewReader(content), objstore.IfAbsent)
}

func get(t *testing.T, store objstore.Store, key string) (string, error) {
	t.Helper()
	return drain(store.Get(t.Context(), key, objstore.Span{}))
}

func drain(body io.ReadCloser, err error) (string, error) {
	if err != nil {
		return "", err
	}
	defer body.Close()
	data, err := io.ReadAll(body)
	return string(data), err
}

func list(t *testing.T, store objstore.Store, prefix string) (keys []string, err error) {
	t.Helper()
	for info, err := range store.List(t.Context(), prefix, "") {
		if err != nil {
			return keys, err
		}
		keys = append(keys, info.Key)
	}
	return keys, nil
}

func wantContent(t *testing.T, store objstore.Store, key, want string) {
	t.Helper()
	if got, err := get(t, store, key); got != want || err != nil {
		t.Fatalf("%s holds %.40q (%d bytes, error %v), want %.40q (%d bytes)", key, got, len(got), err, want, len(want))
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantError checks that err belongs to class and to no other class of this
// package, and that it says the given words. A nil class means none.
func wantError(t *testing.T, err, class error, words ...string) {
	t.Helper()
	if err == nil || class != nil && !errors.Is(err, class) {
		t.Fatalf("got error %v, want one of class %v", err, class)
	}
	for _, other := range []error{
		objstore.ErrNotFound, objstore.ErrConflict, objstore.ErrNoBucket, objstore.ErrCredentials,
		objstore.ErrDenied, objstore.ErrNoCreateOnly, objstore.ErrChanged, io.EOF, io.ErrUnexpectedEOF,
	} {
		if errors.Is(err, other) && !errors.Is(class, other) {
			t.Errorf("error %q matches %q", err, other)
		}
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("error %q does not say %q", err, word)
		}
	}
	if strings.Contains(err.Error(), "hunter2") {
		t.Errorf("error %q gives away a secret", err)
	}
}
