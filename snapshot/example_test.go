package snapshot_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"lineal/snapshot"
)

// Commit a file twice, push it, and read the first version straight from the remote.
func Example() {
	check := func(err error) {
		if err != nil {
			log.Panic(err)
		}
	}
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	check(err)
	defer os.RemoveAll(dir)

	w, err := snapshot.Init(ctx, filepath.Join(dir, "project"), snapshot.Options{})
	check(err)
	defer w.Close()
	for i, text := range []string{"1,cat\n", "1,dog\n"} {
		check(os.WriteFile(filepath.Join(w.Root(), "labels.csv"), []byte(text), 0o666))
		_, err = w.Commit(ctx, "labels.csv", snapshot.CommitOptions{Tag: fmt.Sprint("v", i+1)})
		check(err)
	}
	remote := filepath.Join(dir, "remote") // or s3://bucket/prefix
	_, err = w.Push(ctx, snapshot.SyncOptions{Remote: remote})
	check(err)

	repo, err := snapshot.Open(ctx, remote, snapshot.Options{Cache: filepath.Join(dir, "cache")})
	check(err)
	defer repo.Close()
	first, err := repo.Resolve(ctx, "labels.csv@v1")
	check(err)
	check(repo.Cat(ctx, os.Stdout, first))
	// Output: 1,cat
}
