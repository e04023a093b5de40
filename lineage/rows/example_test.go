package rows_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"lineal/lineage"
	"lineal/lineage/rows"
	"lineal/snapshot"
)

// Record which orders each total was made from, and trace one total back.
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
	w, err := snapshot.Init(ctx, dir, snapshot.Options{})
	check(err)
	defer w.Close()

	for name, text := range map[string]string{"orders.csv": "id,amount\no1,5\no2,7\no3,1\n", "totals.csv": "id,total,orders\nann,6,\"o1,o3\"\nbob,7,o2\n"} {
		check(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666))
		_, err = w.Commit(ctx, name, snapshot.CommitOptions{Tag: "v1", Key: []string{"id"}})
		check(err)
	}
	totals, err := w.Resolve(ctx, "totals.csv@v1")
	check(err)

	l := rows.Lineage{Repo: w.Repository, Graph: lineage.Open(w.Repository)}
	_, err = l.Record(ctx, totals, rows.Spec{Parents: "orders", From: []string{"orders.csv@v1"}})
	check(err)
	answer, err := l.Follow(ctx, []rows.Start{{Target: totals, Row: []string{"ann"}}}, lineage.Query{Direction: lineage.Upstream})
	check(err)
	for _, n := range answer.Nodes {
		fmt.Println(n.Name, n.Row)
	}
	// Output:
	// totals.csv ann
	// orders.csv o1
	// orders.csv o3
}
