package flows

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"lineal/lineage"
	"lineal/lineage/internal/naming"
	"lineal/lineage/sql"
)

// maxText bounds the SQL that is kept of one flow.
const maxText = 1 << 20

// A Flow is all that some statements write to one table.
type Flow struct {
	Target sql.Table
	View   bool
	// Vague is set if it is in doubt which columns are written, or what decides the rows.
	// No column is then stated, so that the graph widens its answers.
	Vague bool

	catalog *Catalog
	reads   map[lineage.Name]bool
	// columns has sql.Rows for what bears on all of them.
	columns map[string]map[origin]bool
	// doubted are the columns that may have other sources than those found.
	doubted map[string]bool
	// named are the columns that its statements name, with no subtype.
	named map[origin]bool
	// definition is as in [lineage.Columns].
	definition string
	texts      []string
	size       int
}

type origin struct {
	table   lineage.Name
	column  string
	subtype sql.Subtype
}

func newFlow(c *Catalog, target sql.Table) *Flow {
	return &Flow{Target: target, catalog: c, reads: map[lineage.Name]bool{}, columns: map[string]map[origin]bool{}, doubted: map[string]bool{}, named: map[origin]bool{}}
}

// Read adds an input.
func (f *Flow) Read(t sql.Table) {
	if !t.Temporary {
		f.reads[f.catalog.Name(t)] = true
	}
}

func (f *Flow) addText(text string) {
	if text != "" && f.size+len(text) <= maxText && (f.texts == nil || f.texts[len(f.texts)-1] != text) {
		f.texts, f.size = append(f.texts, text), f.size+len(text)
	}
}

// add returns a note of what stays at table level, if anything does.
func (f *Flow) add(st sql.Statement) (note string) {
	for _, t := range st.Reads {
		f.Read(t)
	}
	f.catalog.addNamed(f.named, st)
	var doubted []string
	name, why := f.catalog.Name(f.Target).Name, doubt(st, f.Target)
	if why != "" {
		f.Vague, note = true, fmt.Sprintf("%s stays at table level: %s", name, why)
	}
	for _, o := range slices.Concat(st.Outputs, st.Influences) {
		if o.Table != f.Target || note != "" {
			continue
		}
		origins := f.column(o.Name)
		if own := doubtOf(o); own != "" {
			doubted, why = append(doubted, o.Name), cmp.Or(why, own)
			f.doubted[f.catalog.field(f.Target, o.Name).Name] = true
		}
		for _, from := range o.Sources {
			origins[origin{f.catalog.Name(from.Table), f.catalog.field(from.Table, from.Name).Name, from.Subtype}] = true
		}
	}
	if len(doubted) == 1 {
		note = fmt.Sprintf("the column %s of %s stays at table level: %s", doubted[0], name, why)
	} else if doubted != nil {
		note = fmt.Sprintf("%d columns of %s stay at table level, such as %s: %s", len(doubted), name, doubted[0], why)
	}
	if why != "" && (st.Kind == sql.Update || st.Kind == sql.Merge) {
		f.Read(f.Target) // one of its columns may feed another
	}
	return note
}

// Doubts counts the columns that stay at table level, in a flow that is not vague.
func (f *Flow) Doubts() int { return len(f.doubted) }

func (f *Flow) column(name string) map[origin]bool {
	name = f.catalog.field(f.Target, name).Name
	if f.columns[name] == nil {
		f.columns[name] = map[origin]bool{}
	}
	return f.columns[name]
}

// rename keeps the old name too, since earlier statements may have read it.
func (f *Flow) rename(from, to string) {
	if origins := f.columns[from]; origins != nil {
		maps.Copy(f.column(to), origins)
	}
	if f.doubted[from] {
		f.doubted[f.catalog.field(f.Target, to).Name] = true
	}
}

// columnLineage returns nil if the flow is vague.
func (f *Flow) columnLineage() *lineage.Columns {
	if f.Vague {
		return nil
	}
	c, unused := &lineage.Columns{Fields: map[string][]lineage.Source{}, Definition: f.definition}, maps.Clone(f.named)
	for name, origins := range f.columns {
		for o := range origins {
			delete(unused, origin{table: o.table, column: o.column})
		}
		if name == sql.Rows {
			c.Whole = sources(origins)
		} else if f.doubted[name] {
			c.Fields[name] = nil
		} else if c.Fields[name] = sources(origins); c.Fields[name] == nil {
			c.Fields[name] = counted(origins)
		}
	}
	c.Whole = append(c.Whole, sources(unused)...)
	return c
}

// counted returns the sources of a column that is made from no other: the tables whose rows
// it counts, or for a constant none.
func counted(origins map[origin]bool) []lineage.Source {
	tables := map[lineage.Name]bool{}
	for o := range origins {
		tables[o.table] = true
	}
	all := []lineage.Source{}
	for _, name := range slices.SortedFunc(maps.Keys(tables), compareNames) {
		all = append(all, lineage.Source{Name: name, Transformations: []lineage.Transformation{{Type: "INDIRECT", Subtype: string(sql.Aggregation)}}})
	}
	return all
}

// sources leaves out rows as such.
func sources(origins map[origin]bool) (all []lineage.Source) {
	for _, o := range slices.SortedFunc(maps.Keys(origins), func(a, b origin) int {
		return cmp.Or(compareNames(a.table, b.table), cmp.Compare(a.column, b.column), cmp.Compare(a.subtype, b.subtype))
	}) {
		if o.column == sql.Rows {
			continue
		}
		if n := len(all); n == 0 || all[n-1].Name != o.table || all[n-1].Column != o.column {
			all = append(all, lineage.Source{Name: o.table, Column: o.column})
		}
		how := lineage.Transformation{Type: "INDIRECT", Subtype: cmp.Or(string(o.subtype), naming.NamedSubtype)}
		if o.subtype.Direct() {
			how.Type = "DIRECT"
		}
		last := &all[len(all)-1]
		last.Transformations = append(last.Transformations, how)
	}
	return all
}

func compareNames(a, b lineage.Name) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

// Fact states the flow as all that a job does. It has no time yet.
func (f *Flow) Fact(job lineage.Name) *lineage.Fact {
	written := &lineage.Facets{Columns: f.columnLineage()}
	if written.Columns == nil {
		written.Deleted = []string{"columns"}
	}
	fact := &lineage.Fact{Evidence: lineage.Parsed, Job: job, JobFacets: &lineage.Facets{}, Outputs: []lineage.Use{{Name: f.catalog.Name(f.Target), Facets: written}}}
	if f.texts != nil {
		fact.JobFacets.SQL = &lineage.SQL{Query: strings.Join(f.texts, ";\n"), Dialect: string(f.catalog.Dialect)}
	}
	for _, name := range slices.SortedFunc(maps.Keys(f.reads), compareNames) {
		fact.Inputs = append(fact.Inputs, lineage.Use{Name: name})
	}
	return fact
}
