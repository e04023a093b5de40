package dbt_test

import (
	"fmt"

	"lineal/lineage/dbt"
)

// Turn a manifest into facts. To store a project's, give its folder to package ingest.
func Example() {
	const manifest = `{
		"metadata": {"dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json",
			"generated_at": "2026-03-01T12:00:00Z", "adapter_type": "postgres", "project_name": "shop"},
		"nodes": {"model.shop.totals": {"resource_type": "model", "name": "totals", "language": "sql",
			"relation_name": "db.mart.totals", "compiled_code": "select sum(amount) as total from db.raw.orders"}}}`
	project := dbt.Read(map[dbt.Artifact][]byte{dbt.Manifest: []byte(manifest)}, dbt.Options{Reject: func(f dbt.Fault) { fmt.Println(f.Reason) }})
	for _, f := range project.Definitions {
		for _, in := range f.Inputs {
			fmt.Println(f.Outputs[0].Name.Name, "is made from", in.Name.Name)
		}
	}
	// Output: db.mart.totals is made from db.raw.orders
}
