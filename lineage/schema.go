package lineage

import (
	"slices"
	"strings"
	"time"

	"lineal/lineage/internal/nodes"
)

// A schema has the names of an asset's columns, by their lower case.
type schema map[string][]string

func (s *scope) schemaOf(asset nodes.Number) schema {
	names, ok := s.schemas[asset]
	if !ok {
		names = schema{}
		for _, field := range s.fieldsOf(asset) {
			if lower := strings.ToLower(field.Name); lower != "" {
				names[lower] = append(names[lower], field.Name)
			}
		}
		s.schemas[asset] = names
	}
	return names
}

// spelling returns the schema's for a name, if it has just one.
func (names schema) spelling(name string) string {
	if spellings := names[strings.ToLower(name)]; len(spellings) == 1 {
		return spellings[0]
	}
	return name
}

// A SchemaChange is how a schema differed from the one before.
type SchemaChange struct {
	Time    time.Time `json:"time"`
	Added   []Field   `json:"added"`
	Removed []Field   `json:"removed"`
	Retyped []Retype  `json:"retyped"`
}

// A Retype is a column with a new type.
type Retype struct {
	Field
	Was string `json:"was"`
}

// schemaChanges begins with the first schema, all of which is added.
func (s *scope) schemaChanges(holders []string) []SchemaChange {
	var all []stating
	for _, holder := range holders {
		all = slices.AppendSeq(all, s.statings(holder, facetSchema))
	}
	slices.Sort(all)
	changes := []SchemaChange{}
	var before []Field
	for _, stated := range slices.CompactFunc(all, func(a, b stating) bool { return a.digest() == b.digest() }) {
		if now := valueOf[[]Field](s, stated); now != nil {
			if c := compareSchemas(before, now); len(c.Added)+len(c.Removed)+len(c.Retyped) > 0 {
				c.Time = timeAt(stated.time())
				changes = append(changes, c)
			}
			before = now
		}
	}
	slices.Reverse(changes)
	return changes
}

// compareSchemas takes a type that is not stated to be unchanged.
func compareSchemas(before, now []Field) SchemaChange {
	c, types := SchemaChange{Added: []Field{}, Removed: []Field{}, Retyped: []Retype{}}, map[string]string{}
	for _, f := range before {
		types[f.Name] = f.Type
	}
	for _, f := range now {
		if was, ok := types[f.Name]; !ok {
			c.Added = append(c.Added, f)
		} else if was != f.Type && was != "" && f.Type != "" {
			c.Retyped = append(c.Retyped, Retype{f, was})
		}
		delete(types, f.Name)
	}
	for _, f := range before {
		if _, left := types[f.Name]; left {
			c.Removed = append(c.Removed, f)
		}
	}
	return c
}
