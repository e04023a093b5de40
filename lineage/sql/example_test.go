package sql_test

import (
	"fmt"
	"log"

	"lineal/lineage/sql"
)

// Find the sources of each column that a statement writes.
func Example() {
	statements, err := sql.Analyze(`insert into totals (customer, total)
		select o.customer, sum(o.amount) from orders o group by 1`, sql.Options{Dialect: sql.Postgres})
	if err != nil {
		log.Panic(err)
	}
	for _, out := range statements[0].Outputs {
		for _, from := range out.Sources {
			fmt.Printf("%s.%s < %s.%s %s\n", out.Table, out.Name, from.Table, from.Name, from.Subtype)
		}
	}
	// Output:
	// totals.customer < orders.customer IDENTITY
	// totals.total < orders.amount AGGREGATION
}
