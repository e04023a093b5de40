package breakage_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"lineal/lineage"
	"lineal/lineage/breakage"
	"lineal/lineage/ingest"
	"lineal/snapshot"
)

// Ask what a migration would break, before it runs.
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
	_, err = ingest.Files(ctx, w.Repository, []string{path}, ingest.Options{})
	check(err)

	g := lineage.Open(w.Repository)
	migration := breakage.Script{Name: "change.sql", Text: "alter table orders drop column amount; alter table orders drop column note"}
	changes, unchecked, err := breakage.OfDDL(ctx, g, []breakage.Script{migration}, breakage.Options{})
	check(err)
	report, err := breakage.Assess(ctx, g, changes, unchecked, lineage.Query{})
	check(err)
	for _, c := range report.Changes {
		fmt.Println(c.Column, "is", c.Kind)
		for _, user := range c.Consumers {
			fmt.Println("  which breaks", user.Name.Name, user.Columns)
		}
	}
	// Output:
	// amount is dropped
	//   which breaks totals [total]
	// note is dropped
}
