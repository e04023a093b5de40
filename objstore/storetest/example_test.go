package storetest_test

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"lineal/objstore"
	"lineal/objstore/storetest"
)

// A process dies after its first write.
func Example() {
	ctx := context.Background()
	crashing := storetest.FailAfter(objstore.NewMemory(), 1)
	for _, key := range []string{"pack", "index"} {
		fmt.Println(crashing.Put(ctx, key, strings.NewReader("bytes"), objstore.Always))
	}
	fmt.Println(crashing.Tripped())
	// Output:
	// <nil>
	// put index: injected crash
	// true
}

// A write happens, and its reply is lost.
func ExampleIntercept() {
	ctx := context.Background()
	store := storetest.Intercept(objstore.NewMemory(), func(_ context.Context, op storetest.Op, do func() error) error {
		if err := do(); err != nil || op.Verb != "put" {
			return err
		}
		return errors.New("connection reset")
	})
	fmt.Println(store.Put(ctx, "entry", strings.NewReader("stored"), objstore.IfAbsent))
	data, err := objstore.ReadAll(ctx, store, "entry", 100)
	fmt.Println(string(data), err)
	// Output:
	// connection reset
	// stored <nil>
}
