package storetest_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"lineal/objstore"
	"lineal/objstore/storetest"
)

func TestInterceptKeepsTheContract(t *testing.T) {
	storetest.Run(t, func(*testing.T) objstore.Store {
		return storetest.Intercept(objstore.NewMemory(), func(_ context.Context, _ storetest.Op, do func() error) error { return do() })
	})
}

func TestFailAfter(t *testing.T) {
	ctx, store := t.Context(), objstore.NewMemory()
	crashing := storetest.FailAfter(store, 1)
	errPut := crashing.Put(ctx, "a", strings.NewReader("x"), objstore.Always)
	if _, errGet := objstore.ReadAll(ctx, crashing, "a", 1); errPut != nil || errGet != nil || crashing.Tripped() {
		t.Fatalf("within its allowance the store gave %v and %v", errPut, errGet)
	}
	errDelete := crashing.Delete(ctx, "a")
	_, errGet := objstore.ReadAll(ctx, crashing, "a", 1)
	if !errors.Is(errDelete, storetest.ErrCrashed) || !errors.Is(errGet, storetest.ErrCrashed) || !crashing.Tripped() {
		t.Errorf("past its allowance the store gave %v and %v", errDelete, errGet)
	}
	if _, err := objstore.ReadAll(ctx, store, "a", 1); err != nil {
		t.Errorf("the refused delete happened: %v", err)
	}
}
