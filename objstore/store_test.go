package objstore_test

import (
	"crypto/rand"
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

func TestMinIO(t *testing.T) { runSuite(t, storetest.MinIO(t), "") }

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
