package lineage_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"lineal/lineage"
	"lineal/snapshot"
)

// Tell the graph of a job, and ask what depends on its input.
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

	orders, totals := lineage.Name{Namespace: "postgres://db:5432", Name: "shop.orders"}, lineage.Name{Namespace: "postgres://db:5432", Name: "shop.totals"}
	g := lineage.Open(w.Repository)
	check(g.Append(ctx, []lineage.Event{{Fact: &lineage.Fact{
		Time: time.Now(), Evidence: lineage.Reported, Job: lineage.Name{Namespace: "airflow", Name: "sum"},
		Inputs: []lineage.Use{{Name: orders}}, Outputs: []lineage.Use{{Name: totals}},
	}}}))

	subject, err := g.Locate(ctx, lineage.Name{Name: "shop.orders"})
	check(err)
	r, err := g.Explore(ctx, subject, lineage.Query{Direction: lineage.Downstream})
	check(err)
	for _, n := range r.Nodes {
		fmt.Println(n.Depth, n.Kind, n.Name)
	}
	// Output:
	// 0 dataset shop.orders
	// 1 dataset shop.totals
	// 1 job sum
}
