package ingest_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"lineal/lineage"
	"lineal/lineage/ingest"
	"lineal/lineage/openlineage"
	"lineal/lineage/sql"
	"lineal/snapshot"
)

// Ingest a script, and ask where one of its columns comes from.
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

	const script = `create table orders (id int, amount numeric, note text);
		create table totals as select id, sum(amount) as total from orders group by id;`
	path := filepath.Join(dir, "load.sql")
	check(os.WriteFile(path, []byte(script), 0o666))
	_, err = ingest.Files(ctx, w.Repository, []string{path}, ingest.Options{Dialect: sql.Postgres, Reject: func(f openlineage.Fault) { fmt.Println(f) }})
	check(err)

	g := lineage.Open(w.Repository)
	totals, err := g.Locate(ctx, lineage.Name{Name: "totals"})
	check(err)
	r, err := g.Explore(ctx, totals, lineage.Query{Direction: lineage.Upstream, Column: "id", Kinds: []string{lineage.KindColumn}})
	check(err)
	for _, n := range r.Nodes {
		fmt.Println(n.Name, n.Column)
	}
	// Output:
	// totals id
	// orders id
}
