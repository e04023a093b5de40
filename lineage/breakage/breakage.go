// Package breakage says what a change to a table's schema breaks. Find the changes with
// [Between] or [OfDDL], and give them to [Assess].
package breakage

import (
	"context"
	"slices"
	"strings"

	"lineal/lineage"
	"lineal/snapshot/table"
)

// A Kind is what happens to a column, or to a whole table.
type Kind string

// The kinds. All but Added can break something.
const (
	Added   Kind = "added"
	Dropped Kind = "dropped"
	Renamed Kind = "renamed"
	Retyped Kind = "retyped"
	// A Replaced table has changed in a way that cannot be told column by column.
	Replaced Kind = "replaced"
)

// A Change is one to a column, or with none to the whole table.
type Change struct {
	Table  lineage.Name `json:"table"`
	Column string       `json:"column"`
	Kind   Kind         `json:"change"`
	// Was and Now are types, and Now is the new name after a rename. A column that may have
	// been retyped, since a query works it out anew, has no Now.
	Was string `json:"was,omitempty"`
	Now string `json:"now,omitempty"`
	// Consumers are filled in by [Assess].
	Consumers []lineage.Consumer `json:"consumers"`

	// altered is set if the column is changed under the jobs that write it.
	altered bool
}

// A Report is some changes, and what depends on them.
type Report struct {
	Changes []Change `json:"changes"`
	// Unchecked says what could not be judged.
	Unchecked []string `json:"unchecked"`
	// Breaks is set if any change has a consumer, sure or uncertain, or anything is unchecked.
	Breaks bool `json:"breaks"`
	// Owners are those of the consumers, sorted.
	Owners []string `json:"owners"`
}

// Assess finds the consumers of each change. A table that the changes drop is no consumer,
// though what depends on it is. The query is as for [lineage.Graph.ConsumersOf].
func Assess(ctx context.Context, g *lineage.Graph, changes []Change, unchecked []string, q lineage.Query) (*Report, error) {
	r := &Report{Changes: []Change{}, Unchecked: append([]string{}, unchecked...), Breaks: len(unchecked) > 0, Owners: []string{}}
	dropped := map[lineage.Name]bool{}
	for _, c := range changes {
		if c.Column == "" && c.Kind == Dropped {
			dropped[c.Table] = true
		}
	}
	for _, c := range changes {
		if c.Consumers = []lineage.Consumer{}; c.Kind != Added {
			all, err := g.ConsumersOf(ctx, c.Table, c.Column, q)
			if err != nil {
				return nil, err
			}
			c.Consumers = slices.DeleteFunc(all, func(user lineage.Consumer) bool { return user.Kind != lineage.KindJob && dropped[user.Name] })
		}
		if c.altered {
			writers, err := g.WritersOf(ctx, c.Table, q)
			if err != nil {
				return nil, err
			}
			c.Consumers = append(c.Consumers, filling(writers, c.Column)...)
		}
		for i, user := range c.Consumers {
			c.Consumers[i].Uncertain = user.Uncertain || c.Kind == Replaced || c.Kind == Retyped && c.Now == ""
			r.Breaks, r.Owners = true, append(r.Owners, user.Owners...)
		}
		r.Changes = append(r.Changes, c)
	}
	slices.Sort(r.Owners)
	r.Owners = slices.Compact(r.Owners)
	return r, nil
}

// filling returns the jobs that write a column of a table that they do not make anew.
func filling(writers []lineage.Writer, column string) (jobs []lineage.Consumer) {
	for _, w := range writers {
		if _, writes := sourcesIn(w.Columns, column); writes && w.Columns.Definition == "" {
			jobs = append(jobs, lineage.Consumer{Kind: lineage.KindJob, Name: w.Job, Columns: []string{}, Owners: w.Owners})
		}
	}
	return jobs
}

func sourcesIn(c *lineage.Columns, column string) (_ []lineage.Source, stated bool) {
	if sources, ok := c.Fields[column]; ok {
		return sources, true
	}
	for name, sources := range c.Fields {
		if strings.EqualFold(name, column) {
			return sources, true
		}
	}
	return nil, false
}

// Between returns the changes from one schema of a table to another. A type that is not
// stated is taken to be unchanged.
func Between(name lineage.Name, before, after []lineage.Field) (changes []Change) {
	was, now := typesOf(before), typesOf(after)
	for _, f := range before {
		if kind, kept := now[f.Name]; !kept {
			changes = append(changes, Change{Table: name, Column: f.Name, Kind: Dropped, Was: f.Type})
		} else if kind != "" && f.Type != "" && !sameType(f.Type, kind) {
			changes = append(changes, Change{Table: name, Column: f.Name, Kind: Retyped, Was: f.Type, Now: kind})
		}
	}
	for _, f := range after {
		if _, old := was[f.Name]; !old {
			changes = append(changes, Change{Table: name, Column: f.Name, Kind: Added, Now: f.Type})
		}
	}
	return changes
}

func typesOf(fields []lineage.Field) map[string]string {
	types := make(map[string]string, len(fields))
	for _, f := range fields {
		types[f.Name] = f.Type
	}
	return types
}

// FieldsOf returns the schema of a table in files. A column with no values has no type.
func FieldsOf(ctx context.Context, s table.Source, o table.Options) (fields []lineage.Field, err error) {
	p, err := table.ProfileOf(ctx, s, o)
	if err != nil {
		return nil, err
	}
	for _, c := range p.Columns {
		if fields = append(fields, lineage.Field{Name: c.Name}); c.Type != table.Null {
			fields[len(fields)-1].Type = string(c.Type)
		}
	}
	return fields, nil
}

func sameType(a, b string) bool { return usualType(a) == usualType(b) }

// usualType spells a type in one way, since DDL, catalogs and events each have their own.
// It leaves out an enum's values, as stored schemas do.
func usualType(text string) string {
	if quote := strings.IndexAny(text, `'"`); quote >= 0 {
		text = strings.TrimRight(text[:quote], "( ")
	}
	name, rest, _ := strings.Cut(strings.ToLower(text), "(")
	size, more, _ := strings.Cut(rest, ")")
	name = strings.Join(strings.Fields(name+" "+more), " ")
	for _, same := range [][]string{
		{"integer", "int", "int4", "serial"}, {"bigint", "int8", "bigserial", "int64", "long"}, {"smallint", "int2"},
		{"boolean", "bool"}, {"numeric", "decimal"}, {"real", "float4"}, {"double", "double precision", "float8", "float64"},
		{"varchar", "character varying"}, {"char", "character", "bpchar"},
		{"timestamp", "timestamp without time zone"}, {"timestamptz", "timestamp with time zone"},
		{"time", "time without time zone"}, {"timetz", "time with time zone"},
	} {
		if slices.Contains(same, name) {
			name = same[0]
		}
	}
	return name + "(" + strings.ReplaceAll(size, " ", "")
}
