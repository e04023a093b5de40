package objstore_test

import (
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
