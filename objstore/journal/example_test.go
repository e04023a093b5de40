package journal_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"lineal/objstore"
	"lineal/objstore/journal"
)

// A writer that loses a race reads on to the end, and appends there.
func Example() {
	ctx := context.Background()
	shared := journal.New(objstore.NewMemory())

	var end journal.Position
	if err := shared.Append(ctx, end, &journal.Entry{Op: "mine"}); err != nil {
		log.Fatal(err)
	}
	late := &journal.Entry{Op: "yours"}
	fmt.Println(shared.Append(ctx, end, late))

	for entry, err := range shared.Read(ctx, end) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(entry.Number, entry.Op)
		end = entry.Position()
	}
	if err := shared.Append(ctx, end, late); err != nil {
		log.Fatal(err)
	}
	fmt.Println(late.Number, late.Op)
	// Output:
	// another writer appended first
	// 1 mine
	// 2 yours
}

// This index says which operation last wrote each record.
func ExampleProjection() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "index")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	index := &journal.Projection{
		Log:    journal.New(objstore.NewMemory()),
		Path:   filepath.Join(dir, "index.db"),
		Schema: "operations 1",
		Project: func(_ context.Context, entries []*journal.Entry, _ *journal.Batch) (func(*journal.Tx) error, error) {
			return func(tx *journal.Tx) error {
				for _, entry := range entries {
					for _, record := range entry.Records {
						tx.Put(string(record), []byte(entry.Op))
					}
				}
				return nil
			}, nil
		},
	}
	if err := index.Log.Append(ctx, journal.Position{}, &journal.Entry{Op: "commit", Records: [][]byte{[]byte("images")}}); err != nil {
		log.Fatal(err)
	}
	if err := index.Update(ctx); err != nil {
		log.Fatal(err)
	}
	err = index.View(ctx, func(tx *journal.Tx) error {
		fmt.Printf("%s, as of entry %d\n", tx.Get("images"), tx.Position().Number)
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: commit, as of entry 1
}
