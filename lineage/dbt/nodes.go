package dbt

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"lineal/lineage"
	"lineal/lineage/internal/flows"
	"lineal/lineage/sql"
)

// asset returns the name of a node that is one. Tables are named as events name them.
func (r *reader) asset(id string) (lineage.Name, bool) {
	if t, ok := r.tables[id]; ok {
		return r.catalog.Name(t), true
	}
	n := r.nodes[id]
	return lineage.Name{Namespace: r.Namespace, Name: id}, n != nil && (n.Type == "metric" || n.Type == "exposure")
}

// parents returns the assets that a node depends on, through ephemeral and semantic models.
func (r *reader) parents(id string) (assets []string) {
	met := map[string]bool{id: true}
	for queue := slices.Clone(r.nodes[id].DependsOn.Nodes); len(queue) > 0; queue = queue[1:] {
		parent := queue[0]
		if met[parent] || r.nodes[parent] == nil {
			continue
		}
		met[parent] = true
		if _, ok := r.asset(parent); ok {
			assets = append(assets, parent)
		} else {
			queue = append(queue, r.nodes[parent].DependsOn.Nodes...)
		}
	}
	slices.Sort(assets)
	return assets
}

// define adds the facts of a node after those of its parents, whose columns it needs.
func (r *reader) define(id string) {
	name, ok := r.asset(id)
	if !ok || r.done[id] {
		return
	}
	r.done[id] = true
	n, parents := r.nodes[id], r.parents(id)
	for _, parent := range parents {
		r.define(parent)
	}
	if n.Type == "model" || n.Type == "snapshot" {
		r.jobs[id] = r.job(id, parents)
		r.Definitions = append(r.Definitions, r.jobs[id])
	}
	// What a later manifest must be able to take back is a declaration.
	f := r.facets(id)
	d := &lineage.Declaration{Unreported: true}
	declared := &lineage.Fact{Time: r.Time, Evidence: lineage.Declared, Outputs: []lineage.Use{{Name: name, Facets: &lineage.Facets{
		Owners: f.Owners, Tags: f.Tags, Declaration: d, Deleted: []string{"columns"},
	}}}}
	if _, isTable := r.tables[id]; !isTable {
		for _, parent := range parents {
			from, _ := r.asset(parent)
			declared.Inputs, d.Inputs = append(declared.Inputs, lineage.Use{Name: from}), append(d.Inputs, lineage.Input{Name: from, Whole: true})
		}
	}
	if len(f.Owners)+len(f.Tags)+len(d.Inputs) > 0 {
		r.Definitions = append(r.Definitions, declared)
	}
	f.Owners, f.Tags = nil, nil
	r.Definitions = append(r.Definitions, &lineage.Fact{Time: r.Time, Evidence: lineage.Declared, Outputs: []lineage.Use{{Name: name, Facets: f}}})
}

func (r *reader) job(id string, parents []string) *lineage.Fact {
	n, t, set := r.nodes[id], r.tables[id], flows.NewSet(r.catalog)
	unread := r.parse(id, set)
	flow := set.Into(t)
	for _, parent := range parents {
		if from, ok := r.tables[parent]; ok {
			flow.Read(from)
		}
	}
	if unread != "" {
		flow.Vague = true
		r.warn("%s stays at table level: %s", id, unread)
	}
	name := sql.Table{Database: t.Database, Schema: t.Schema, Name: n.Package + "." + t.Name}
	fact := flow.Fact(lineage.Name{Namespace: r.Namespace, Name: name.String()})
	if fact.Time = r.Time; unread != "" {
		fact.Evidence = lineage.Declared
	} else if !flow.Vague {
		// Once more schemas are known, the same manifest must win over what it gave before.
		fact.Time = r.Time.Add(time.Millisecond - time.Duration(flow.Doubts()))
	}
	return fact
}

// parse adds a node's SQL to the set, or says why it cannot.
func (r *reader) parse(id string, set *flows.Set) (unread string) {
	n, t := r.nodes[id], r.tables[id]
	if cmp.Or(n.Language, "sql") != "sql" {
		return "it is written in " + n.Language
	} else if n.Code == "" {
		return "the manifest has no compiled SQL for it; run dbt docs generate"
	}
	statements, err := sql.Analyze(n.Code, sql.Options{Dialect: r.Dialect, Database: t.Database, Columns: r.catalog.Columns, Target: t})
	for _, st := range statements {
		err = cmp.Or(err, st.Err)
	}
	if err != nil {
		return fmt.Sprintf("its compiled SQL cannot be read as %s: %v", r.Dialect, err)
	}
	statements = slices.DeleteFunc(sql.Fold(statements), func(st sql.Statement) bool { return !slices.Contains(st.Writes, t) })
	if len(statements) != 1 {
		return "its compiled SQL is not one query"
	}
	st := statements[0]
	for _, note := range set.Add(st) {
		r.warn("%s: %s", id, note)
	}
	var columns []string
	for _, o := range st.Outputs {
		columns = append(columns, o.Name)
	}
	// A snapshot has columns that its query does not.
	if n.Type == "model" && len(st.Gaps)+len(st.Unplaced) == 0 && columns != nil && !slices.Contains(columns, sql.Star) {
		r.catalog.Define(t, columns)
	}
	return ""
}
