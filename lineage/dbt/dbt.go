// Package dbt turns the artifacts of a dbt project into facts. Start at [Read].
package dbt

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"lineal/lineage"
	"lineal/lineage/internal/flows"
	"lineal/lineage/sql"
)

// Options say where a project's tables are. All may be left out.
type Options struct {
	// Namespace and Dialect are those of the project's adapter unless they are given.
	Namespace string
	Dialect   sql.Dialect
	// Schema returns the columns of a table that the artifacts do not give, or nil.
	Schema func(lineage.Name) []lineage.Field
	// Reject is told what cannot be read, and Warn what stays at table level.
	Reject, Warn func(Fault)
}

// A Project is what the artifacts say.
type Project struct {
	// Name tells apart projects, and the targets of one.
	Name lineage.Name
	// Time is when the manifest or the catalog was written, whichever is later.
	Time time.Time
	// Definitions tell of assets and of the jobs that make them, and Outcomes of runs and tests.
	Definitions, Outcomes []*lineage.Fact
	// Partial is set if a node was rejected.
	Partial bool
}

type reader struct {
	Options
	Project
	about   metadata
	listed  catalog
	nodes   map[string]*node
	tables  map[string]sql.Table
	catalog *flows.Catalog
	// jobs has the fact of each model and snapshot, and done the nodes that were begun.
	jobs map[string]*lineage.Fact
	done map[string]bool
}

const oldestManifest = 7

// Read needs the manifest, and returns nil if that is rejected.
func Read(files map[Artifact][]byte, o Options) *Project {
	if o.Schema == nil {
		o.Schema = func(lineage.Name) []lineage.Field { return nil }
	}
	if o.Reject == nil {
		o.Reject = func(Fault) {}
	}
	if o.Warn == nil {
		o.Warn = func(Fault) {}
	}
	r := &reader{Options: o, nodes: map[string]*node{}, tables: map[string]sql.Table{}, jobs: map[string]*lineage.Fact{}, done: map[string]bool{}}
	var m manifest
	if kind, version := Identify(files[Manifest]); kind != Manifest || version < oldestManifest {
		o.Reject(Fault{Manifest, 1, fmt.Sprintf("it is not a manifest of v%d or later; compile the project with dbt 1.3 or later", oldestManifest)})
		return nil
	} else if !decode(Manifest, files[Manifest], &m, o.Reject) {
		return nil
	}
	if m.Metadata.Time.IsZero() {
		o.Reject(Fault{Manifest, 1, "its metadata has no generated_at; have dbt write it again"})
		return nil
	}
	decode(Catalog, files[Catalog], &r.listed, o.Reject)
	if r.about, r.Time = m.Metadata, m.Metadata.Time; r.listed.Metadata.Time.After(r.Time) {
		r.Time = r.listed.Metadata.Time
	}
	if r.Dialect == "" {
		var err error
		if r.Dialect, err = sql.ParseDialect(r.about.Adapter); err != nil {
			r.Dialect = sql.ANSI
			r.warn("the SQL of the adapter %.40q is read as ansi; give --dialect to choose another", r.about.Adapter)
		}
	}
	r.Namespace = cmp.Or(r.Namespace, r.about.Adapter, string(r.Dialect))
	r.catalog = flows.NewCatalog(r.Dialect, r.Namespace, o.Schema)
	for _, section := range []map[string]json.RawMessage{m.Nodes, m.Sources, m.Exposures, m.Metrics, m.Groups, m.SemanticModels} {
		for _, id := range slices.Sorted(maps.Keys(section)) {
			r.addNode(id, section[id])
		}
	}
	for _, id := range slices.Sorted(maps.Keys(r.nodes)) {
		r.define(id)
	}
	var outcome results
	if decode(Results, files[Results], &outcome, o.Reject) {
		r.addOutcomes(&outcome)
	}
	r.Name = lineage.Name{Namespace: r.Namespace, Name: "dbt:" + cmp.Or(r.about.Project, r.about.ProjectID) + ":" + r.home()}
	for _, f := range r.Definitions {
		if d := f.Outputs[0].Facets.Declaration; d != nil {
			d.Source = r.Name.Name
		}
	}
	return &r.Project
}

func (r *reader) warn(format string, args ...any) {
	r.Warn(Fault{Manifest, 1, fmt.Sprintf(format, args...)})
}

func (r *reader) addNode(id string, raw json.RawMessage) {
	n := &node{}
	err := json.Unmarshal(raw, n)
	if err == nil && slices.Contains([]string{"model", "snapshot", "seed", "source"}, n.Type) && n.Config.Materialized != "ephemeral" {
		var t sql.Table
		// Early manifests have a relation only for what was compiled.
		n.Relation = cmp.Or(n.Relation, sql.Table{Database: n.Database, Schema: n.Schema, Name: cmp.Or(n.Alias, n.Identifier, n.Name)}.String())
		if t, err = sql.ParseTable(n.Relation, sql.Options{Dialect: r.Dialect}); err == nil {
			r.tables[id] = t
			r.list(id, t)
		}
	}
	if err != nil {
		r.Partial = true
		r.Reject(Fault{Manifest, 1, fmt.Sprintf("%.200s: %v; run dbt compile, and ingest its manifest", id, err)})
		return
	}
	r.nodes[id] = n
}

// list takes a table's columns from catalog.json. The manifest has only those that
// someone has documented.
func (r *reader) list(id string, t sql.Table) {
	columns := r.listed.Nodes[id].Columns
	if columns == nil {
		columns = r.listed.Sources[id].Columns
	}
	var fields []lineage.Field
	for name, c := range columns {
		fields = append(fields, lineage.Field{Name: name, Type: c.Type, Description: c.Comment})
	}
	slices.SortFunc(fields, func(a, b lineage.Field) int {
		return cmp.Or(cmp.Compare(columns[a.Name].Index, columns[b.Name].Index), cmp.Compare(a.Name, b.Name))
	})
	if fields != nil {
		r.catalog.Set(t, fields)
	}
}

// home returns the schema that has the most models, which tells one target from another.
func (r *reader) home() (most string) {
	counts := map[string]int{}
	for id := range r.jobs {
		counts[sql.Table{Database: r.tables[id].Database, Schema: r.tables[id].Schema}.String()]++
	}
	for _, schema := range slices.Sorted(maps.Keys(counts)) {
		if counts[schema] > counts[most] {
			most = schema
		}
	}
	return most
}
