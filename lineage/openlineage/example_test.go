package openlineage_test

import (
	"fmt"
	"log"
	"strings"

	"lineal/lineage/openlineage"
)

// Read events as facts. The same sequence can go straight to [lineage.Graph.Ingest].
func Example() {
	const events = `{"eventTime": "2026-03-01T12:00:00Z", "job": {"namespace": "airflow", "name": "sum"}, "inputs": [{"namespace": "postgres://db:5432", "name": "shop.orders"}]}
		{"job": "no event"}`
	reader := openlineage.Reader{Reject: func(f openlineage.Fault) { fmt.Println("rejected line", f.Line) }}
	for e, err := range reader.Events("events.jsonl", strings.NewReader(events)) {
		if err != nil {
			log.Panic(err)
		}
		fmt.Println(e.Fact.Job.Name, "reads", e.Fact.Inputs[0].Name.Name)
	}
	// Output:
	// sum reads shop.orders
	// rejected line 2
}
