package dbt_test

import (
	"testing"

	"lineal/lineage"
	"lineal/lineage/dbt"
)

const (
	manifest = `{"metadata":{"dbt_schema_version":"/manifest/v7.json","generated_at":"2026-01-01T00:00:00Z","adapter_type":"postgres"},"nodes":{
"m":{"resource_type":"model","relation_name":"d.s.m","group":"g","columns":{"a":{"tags":"x"}},"depends_on":{"nodes":["e","m"]},"compiled_code":"select * from d.s.orders"},
"e":{"resource_type":"model","config":{"materialized":"ephemeral"},"depends_on":{"nodes":["s","e"]}},
"t":{"resource_type":"test","file_key_name":"models.m","depends_on":{"nodes":["m","x"]}}},
"sources":{"s":{"resource_type":"source","database":"d","schema":"s","name":"sales","identifier":"orders"}},
"exposures":{"x":{"resource_type":"exposure","owner":{"name":"a"},"depends_on":{"nodes":["m"]}}}}`
	catalog = `{"sources":{"s":{"columns":{"a":{"type":"int","index":1}}}}}`
	results = `{"args":{"which":"build"},"results":[{"unique_id":"t","status":"pass"},
{"unique_id":"m","status":"error","timing":[{"name":"execute","started_at":"2026-01-01T00:00:00Z","completed_at":"2026-01-01T00:00:01Z"}]}]}`
)

func read(manifest, catalog, results string, reject func(dbt.Fault)) *dbt.Project {
	files := map[dbt.Artifact][]byte{dbt.Manifest: []byte(manifest), dbt.Catalog: []byte(catalog), dbt.Results: []byte(results)}
	return dbt.Read(files, dbt.Options{Schema: func(lineage.Name) []lineage.Field { return nil }, Reject: reject, Warn: func(dbt.Fault) {}})
}

func TestSourceWithNoRelationIsNamedByItsIdentifier(t *testing.T) {
	p := read(manifest, catalog, results, func(f dbt.Fault) { t.Error(f) })
	if name := p.Definitions[0].Outputs[0].Name.Name; name != "d.s.orders" {
		t.Errorf("the source is %s", name)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(manifest, catalog, results)
	f.Fuzz(func(t *testing.T, manifest, catalog, results string) {
		rejected := false
		p := read(manifest, catalog, results, func(dbt.Fault) { rejected = true })
		if p == nil {
			if !rejected {
				t.Error("there is no project, and no reason")
			}
			return
		}
		for _, fact := range p.Definitions {
			if len(fact.Outputs) != 1 || fact.Time.IsZero() {
				t.Errorf("%+v does not define one asset at a time", fact)
			}
		}
	})
}
