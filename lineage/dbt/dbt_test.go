package dbt_test

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"lineal/lineage"
	"lineal/lineage/dbt"
	"lineal/objstore/storetest"
)

func shared(t *testing.T, path string, into any) []byte {
	data, err := os.ReadFile(storetest.Shared(t, "data/dbt/"+path))
	if err == nil && into != nil {
		err = json.Unmarshal(data, into)
	}
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestPublicProjects(t *testing.T) {
	var expected map[string]struct {
		Edges   [][2]string `json:"data_edges"`
		Models  int         `json:"models_with_compiled_sql"`
		Metrics int
	}
	shared(t, "expected.json", &expected)
	for version, want := range expected {
		var m struct {
			Nodes, Sources map[string]struct {
				Relation string `json:"relation_name"`
			}
		}
		files := map[dbt.Artifact][]byte{dbt.Manifest: shared(t, version+"/manifest.json", &m)}
		if version == "v12" {
			files[dbt.Catalog], files[dbt.Results] = shared(t, "v12/catalog.json", nil), shared(t, "v12/run_results.json", nil)
		}
		fail := func(f dbt.Fault) { t.Errorf("%s: %v", version, f) }
		p := dbt.Read(files, dbt.Options{Schema: func(lineage.Name) []lineage.Field { return nil }, Reject: fail, Warn: fail})
		table := func(id string) string {
			return strings.NewReplacer(`"`, "", "`", "").Replace(m.Nodes[id].Relation + m.Sources[id].Relation)
		}
		var edges, wanted []string
		for _, e := range want.Edges {
			wanted = append(wanted, table(e[0])+" > "+table(e[1]))
		}
		made, fed, metrics := map[lineage.Name]*lineage.Columns{}, map[lineage.Name]bool{}, 0
		for _, f := range p.Definitions {
			out := f.Outputs[0]
			if out.Facets.Declaration != nil {
				fed[out.Name] = len(f.Inputs) > 0
				continue
			} else if out.Facets.Kind == "metric" && fed[out.Name] {
				metrics++
			}
			if f.Job.Name == "" {
				if c := made[out.Name]; c != nil {
					checkColumns(t, out, c, made)
				}
				continue
			}
			if made[out.Name] = out.Facets.Columns; made[out.Name] == nil || f.Evidence != lineage.Parsed {
				t.Errorf("%s has no parsed columns", out.Name)
			}
			for _, in := range f.Inputs {
				edges = append(edges, in.Name.Name+" > "+out.Name.Name)
			}
		}
		slices.Sort(edges)
		if slices.Sort(wanted); !slices.Equal(edges, wanted) {
			t.Errorf("%s has the edges %q, want %q", version, edges, wanted)
		}
		// The results are those of dbt docs generate, which runs nothing.
		if len(made) != want.Models || metrics != want.Metrics || len(p.Outcomes) > 0 {
			t.Errorf("%s has %d models, %d metrics and %d outcomes", version, len(made), metrics, len(p.Outcomes))
		}
	}
}

// checkColumns wants each column of a model to be a constant, or made from stated ones.
func checkColumns(t *testing.T, model lineage.Use, c *lineage.Columns, made map[lineage.Name]*lineage.Columns) {
	if len(model.Facets.Schema) != len(c.Fields) {
		t.Errorf("%s has the columns %v, and lineage for %v", model.Name, model.Facets.Schema, c.Fields)
	}
	for name, sources := range c.Fields {
		for _, from := range sources {
			if parent := made[from.Name]; parent != nil {
				if _, ok := parent.Fields[from.Column]; !ok {
					t.Errorf("%s.%s comes from %s, which %s lacks", model.Name, name, from.Column, from.Name)
				}
			}
		}
	}
}
