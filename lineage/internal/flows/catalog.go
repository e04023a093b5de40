// Package flows turns the lineage of SQL statements into facts. Start at [NewCatalog]
// and [NewSet].
package flows

import (
	"slices"
	"strings"

	"lineal/lineage"
	"lineal/lineage/internal/naming"
	"lineal/lineage/sql"
)

// A Catalog knows the assets that tables are, and their columns.
type Catalog struct {
	Dialect sql.Dialect
	// Name returns the asset that a table is.
	Name func(sql.Table) lineage.Name

	lookup func(lineage.Name) []lineage.Field
	tables map[sql.Table]*layout
}

// A layout has no fields if they are not known.
type layout struct {
	fields []lineage.Field
	index  map[string]int
}

// NewCatalog returns the catalog of a namespace. It asks lookup, once for each, about
// the tables that it has not been told of.
func NewCatalog(d sql.Dialect, namespace string, lookup func(lineage.Name) []lineage.Field) *Catalog {
	return &Catalog{Dialect: d, lookup: lookup, tables: map[sql.Table]*layout{}, Name: func(t sql.Table) lineage.Name {
		if t.Location {
			return locationName(namespace, t.Name)
		}
		return lineage.Name{Namespace: namespace, Name: t.String()}
	}}
}

// locationName leaves out a URL's login and query, which may be secret.
func locationName(namespace, location string) lineage.Name {
	url, _, _ := strings.Cut(naming.Scrub(location), "?")
	if store, name, ok := naming.Split(url); ok {
		return lineage.Name{Namespace: store, Name: name}
	} else if strings.HasPrefix(location, "/") {
		return lineage.Name{Namespace: "file", Name: location}
	}
	return lineage.Name{Namespace: namespace, Name: url}
}

// key is the same for the spellings of a column that the dialect takes as one.
func (c *Catalog) key(column string) string {
	if c.Dialect == sql.ANSI || c.Dialect == sql.Postgres || c.Dialect == sql.Snowflake {
		return column
	}
	return strings.ToLower(column)
}

func (c *Catalog) layout(t sql.Table) *layout {
	if c.tables[t] == nil {
		c.Set(t, c.lookup(c.Name(t)))
	}
	return c.tables[t]
}

// Set gives all the columns of a table, or nil if they are not known.
func (c *Catalog) Set(t sql.Table, fields []lineage.Field) {
	l := &layout{fields: fields, index: make(map[string]int, len(fields))}
	for i, f := range fields {
		l.index[c.key(f.Name)] = i
	}
	c.tables[t] = l
}

// Fields returns a copy of a table's schema, or nil.
func (c *Catalog) Fields(t sql.Table) []lineage.Field { return slices.Clone(c.layout(t).fields) }

// Columns is for [sql.Options]. It leaves out the fields inside others, as * does.
func (c *Catalog) Columns(t sql.Table) (names []string) {
	l := c.layout(t)
	for _, f := range l.fields {
		outer, _, dotted := strings.Cut(f.Name, ".")
		if _, nested := l.index[c.key(outer)]; !dotted || !nested {
			names = append(names, f.Name)
		}
	}
	return names
}

// Define is for [sql.Options]. Columns that stay keep what is known of them.
func (c *Catalog) Define(t sql.Table, columns []string) {
	if slices.EqualFunc(columns, c.Columns(t), func(a, b string) bool { return c.key(a) == c.key(b) }) {
		return
	}
	var fields []lineage.Field
	for _, name := range columns {
		fields = append(fields, c.field(t, name))
	}
	c.Set(t, fields)
}

func (c *Catalog) field(t sql.Table, column string) lineage.Field {
	l := c.layout(t)
	if i, ok := l.index[c.key(column)]; ok {
		return l.fields[i]
	}
	return lineage.Field{Name: column}
}

// Retype notes the types that DDL states, less any literals in them, as an enum has.
func (c *Catalog) Retype(changes []sql.Change) {
	for _, change := range changes {
		if change.Type == "" || change.Table.Temporary {
			continue
		}
		if quote := strings.IndexAny(change.Type, `'"`); quote >= 0 {
			change.Type = strings.TrimRight(change.Type[:quote], "( ")
		}
		l := c.layout(change.Table)
		if i, ok := l.index[c.key(change.Column)]; ok {
			l.fields[i].Type = change.Type
		}
	}
}
