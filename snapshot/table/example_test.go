package table_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"lineal/snapshot"
	"lineal/snapshot/table"
)

// Two tables are compared by a key, whatever their formats and the order of their rows.
func Example() {
	dir, err := os.MkdirTemp("", "tables")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	for name, text := range map[string]string{
		"old.csv":   "id,city\n1,Oslo\n2,Lima\n",
		"new.jsonl": `{"id":3,"city":"Pune"}` + "\n" + `{"id":2,"city":"Quito"}` + "\n" + `{"id":1,"city":"Oslo"}`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			log.Fatal(err)
		}
	}

	files := snapshot.Source{Path: dir}
	old, new := table.OnDisk(files, "old.csv"), table.OnDisk(files, "new.jsonl") // or table.Stored, for a version
	diff, err := table.Compare(context.Background(), old, new, table.DiffOptions{Key: []string{"id"}, Samples: 5})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(diff.Rows.Added, "added,", diff.Rows.Removed, "removed,", diff.Rows.Changed, "changed")
	for _, row := range diff.Samples.Changed {
		for _, field := range row.Fields {
			fmt.Printf("id %s, %s: %s -> %s\n", *row.Key[0], field.Column, *field.Old, *field.New)
		}
	}
	// Output:
	// 1 added, 0 removed, 1 changed
	// id 2, city: Lima -> Quito
}
