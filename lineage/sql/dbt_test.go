package sql_test

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"lineal/lineage/sql"
	"lineal/objstore/storetest"
)

type dbtNode struct {
	Type      string `json:"resource_type"`
	Name      string
	Relation  string                   `json:"relation_name"`
	Code      string                   `json:"compiled_code"`
	DependsOn struct{ Nodes []string } `json:"depends_on"`
	Columns   map[string]struct{ Index int }
}

func dbtNodes(t *testing.T, path string) map[string]dbtNode {
	var file struct{ Nodes, Sources map[string]dbtNode }
	if err := json.Unmarshal(readShared(t, path), &file); err != nil {
		t.Fatal(err)
	}
	for id, n := range file.Sources {
		file.Nodes[id] = n
	}
	return file.Nodes
}

func readShared(t *testing.T, path string) []byte {
	data, err := os.ReadFile(storetest.Shared(t, "data/"+path))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// A dbtProject resolves each model after its parents.
type dbtProject struct {
	*testing.T
	sql.Options
	nodes, catalog map[string]dbtNode
	columns        map[sql.Table][]string
	models         int
}

func (p *dbtProject) resolve(id string) sql.Table {
	n := p.nodes[id]
	table, err := sql.ParseTable(n.Relation, p.Options)
	if err != nil {
		p.Fatal(id, err)
	}
	if p.columns[table] != nil {
		return table
	}
	listed := make([]string, len(p.catalog[id].Columns))
	for name, c := range p.catalog[id].Columns {
		listed[c.Index-1] = name
	}
	if n.Type != "model" {
		if p.catalog == nil {
			header, _, _ := strings.Cut(string(readShared(p.T, "dbt/v7/seeds/"+n.Name+".csv")), "\n")
			listed = strings.Split(strings.TrimSpace(header), ",")
		}
		p.columns[table] = listed
		return table
	}
	parents := map[sql.Table]bool{}
	for _, parent := range n.DependsOn.Nodes {
		parents[p.resolve(parent)] = true
	}
	p.Target = table
	s := analyze(p, n.Code, p.Options)[0]
	if !s.Complete() || len(s.Outputs) == 0 || len(s.Reads) != len(parents) {
		p.Errorf("%s: %s %v", id, describe(s), s.Gaps)
	}
	for _, o := range s.Outputs {
		p.columns[table] = append(p.columns[table], o.Name)
		if o.Constant() != (len(parents) == 0) {
			p.Errorf("%s.%s has the sources %v", id, o.Name, o.Sources)
		}
		for _, from := range o.Sources {
			if !parents[from.Table] || from.Name != sql.Rows && !slices.Contains(p.columns[from.Table], from.Name) {
				p.Errorf("%s.%s comes from %v, which is no column of a parent", id, o.Name, from)
			}
		}
	}
	if len(listed) > 0 && !slices.Equal(listed, p.columns[table]) {
		p.Errorf("%s has %v, but the database made %v", id, p.columns[table], listed)
	}
	p.models++
	return table
}

func TestEveryDBTColumnResolves(t *testing.T) {
	for models, p := range map[int]*dbtProject{
		5:  {Options: sql.Options{Dialect: sql.BigQuery}, nodes: dbtNodes(t, "dbt/v7/manifest.json")},
		13: {Options: sql.Options{Dialect: sql.DuckDB}, nodes: dbtNodes(t, "dbt/v12/manifest.json"), catalog: dbtNodes(t, "dbt/v12/catalog.json")},
	} {
		p.T, p.columns = t, map[sql.Table][]string{}
		p.Columns = func(table sql.Table) []string { return p.columns[table] }
		for id, n := range p.nodes {
			if n.Type == "model" {
				p.resolve(id)
			}
		}
		if p.models != models {
			t.Errorf("resolved %d models, want %d", p.models, models)
		}
	}
}
