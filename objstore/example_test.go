package objstore_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	"lineal/objstore"
)

// Of two writers that create one key, the second is refused.
func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "store")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	store, err := objstore.Open(ctx, dir) // or "s3://bucket/prefix"
	if err != nil {
		log.Fatal(err)
	}
	for _, text := range []string{"first", "second"} {
		err := store.Put(ctx, "notes/today", strings.NewReader(text), objstore.IfAbsent)
		if errors.Is(err, objstore.ErrConflict) {
			fmt.Println(text, "came too late")
		} else if err != nil {
			log.Fatal(err)
		}
	}
	for info, err := range store.List(ctx, "notes/", "") {
		if err != nil {
			log.Fatal(err)
		}
		data, err := objstore.ReadAll(ctx, store, info.Key, 1<<20)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s holds %q\n", info.Key, data)
	}
	// Output:
	// second came too late
	// notes/today holds "first"
}
