package openlineage

import (
	"encoding/json"
	"slices"
	"strings"

	"lineal/lineage"
	"lineal/lineage/internal/flows"
	"lineal/lineage/sql"
)

// maxEventSQL bounds the SQL of an event that is read for its columns.
const maxEventSQL = 1 << 20

// addColumns gives column lineage to the outputs of an event that has SQL and states none
// for them. Each source has the transformation PARSED beside its others.
//
// It uses nothing but the event, so the fact is the same wherever and whenever that is
// ingested. An output is left alone unless each of the event's inputs is a table in the
// SQL, and the other way round.
func addColumns(f *lineage.Fact) {
	if f.JobFacets == nil || f.JobFacets.SQL == nil || len(f.JobFacets.SQL.Query) > maxEventSQL || !slices.ContainsFunc(f.Outputs, lacksColumns) {
		return
	}
	named := datasetsOf(f)
	catalog := flows.NewCatalog(dialectOf(f), "", func(name lineage.Name) []lineage.Field { return slices.Clone(named.schemas[name]) })
	catalog.Name = named.find
	set, ok := flowsOf(f, catalog)
	if !ok {
		return
	}
	read, columns := map[lineage.Name]bool{}, map[lineage.Name]*lineage.Columns{}
	for _, flow := range set.Flows {
		parsed := flow.Fact(f.Job)
		out := parsed.Outputs[0]
		if _, twice := columns[out.Name]; twice {
			return
		}
		columns[out.Name] = out.Facets.Columns
		for _, in := range parsed.Inputs {
			read[in.Name] = true
		}
	}
	unread := func(in lineage.Use) bool { return !read[in.Name] && columns[in.Name] == nil }
	if read[lineage.Name{}] || slices.ContainsFunc(f.Inputs, unread) {
		return
	}
	before := slices.Clone(f.Outputs)
	for i, out := range f.Outputs {
		if c := columns[out.Name]; c != nil && len(c.Fields) > 0 && lacksColumns(out) {
			f.Outputs[i].Facets = withColumns(out.Facets, c)
		}
	}
	if f.Check() != nil {
		f.Outputs = before
	}
}

func lacksColumns(u lineage.Use) bool {
	return u.Facets == nil || u.Facets.Columns == nil && !slices.Contains(u.Facets.Deleted, "columns")
}

// dialectOf goes by the facet, and then by the store of the first output.
func dialectOf(f *lineage.Fact) sql.Dialect {
	scheme, _, _ := strings.Cut(strings.TrimPrefix(f.Outputs[0].Namespace, "jdbc:"), ":")
	for _, name := range []string{f.JobFacets.SQL.Dialect, scheme} {
		if d, err := sql.ParseDialect(name); err == nil && name != "" {
			return d
		}
	}
	return sql.ANSI
}

// flowsOf takes a lone query to define the only output, as dbt's events mean it.
func flowsOf(f *lineage.Fact, catalog *flows.Catalog) (*flows.Set, bool) {
	o := sql.Options{Dialect: catalog.Dialect, Columns: catalog.Columns}
	statements, err := sql.Analyze(f.JobFacets.SQL.Query, o)
	if len(statements) == 1 && statements[0].Kind == sql.Select && len(statements[0].Writes) == 0 && len(f.Outputs) == 1 {
		o.Target = sql.Table{Name: f.Outputs[0].Name.Name}
		statements, err = sql.Analyze(f.JobFacets.SQL.Query, o)
	}
	set, inputs, written := flows.NewSet(catalog), map[lineage.Name]bool{}, map[string]bool{}
	for _, in := range f.Inputs {
		inputs[in.Name] = true
	}
	// A table that the event does not list may end as an output's name does.
	unlisted := func(t sql.Table) bool { return !inputs[catalog.Name(t)] && !written[strings.ToLower(t.String())] }
	for _, st := range sql.Fold(statements) {
		for _, t := range st.Writes {
			written[strings.ToLower(t.String())] = true
		}
		if st.Err != nil || len(st.Gaps) > 0 || slices.ContainsFunc(st.Reads, unlisted) {
			return nil, false
		}
		set.Add(st)
	}
	return set, err == nil
}

// datasets are those of one event.
type datasets struct {
	// byEnd has the names that end with some dotted parts, in lower case.
	byEnd   map[string][]lineage.Name
	schemas map[lineage.Name][]lineage.Field
}

func datasetsOf(f *lineage.Fact) datasets {
	d := datasets{map[string][]lineage.Name{}, map[lineage.Name][]lineage.Field{}}
	for _, u := range slices.Concat(f.Inputs, f.Outputs) {
		if u.Facets != nil && len(u.Facets.Schema) > 0 {
			d.schemas[u.Name] = u.Facets.Schema
		}
		for end, more := strings.ToLower(u.Name.Name), true; more; _, end, more = strings.Cut(end, ".") {
			if all := d.byEnd[end]; len(all) < 2 && !slices.Contains(all, u.Name) {
				d.byEnd[end] = append(all, u.Name)
			}
		}
	}
	return d
}

// find returns the one dataset that a table can be, or no name.
func (d datasets) find(t sql.Table) lineage.Name {
	if all := d.byEnd[strings.ToLower(t.String())]; len(all) == 1 {
		return all[0]
	}
	return lineage.Name{}
}

// withColumns makes new facets, since those that were in a fact must not change.
func withColumns(old *lineage.Facets, c *lineage.Columns) *lineage.Facets {
	mark := func(sources []lineage.Source) {
		for i, s := range sources {
			sources[i].Transformations = append(s.Transformations, lineage.Transformation{Type: s.Transformations[0].Type, Subtype: "PARSED"})
		}
	}
	mark(c.Whole)
	for _, sources := range c.Fields {
		mark(sources)
	}
	f := &lineage.Facets{}
	if old != nil {
		data, _ := json.Marshal(old) // it is plain data
		_ = json.Unmarshal(data, f)
	}
	f.Columns = c
	return f
}
