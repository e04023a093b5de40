package sql

import (
	"slices"
	"strings"

	"lineal/lineage/sql/internal/lex"
	"lineal/lineage/sql/internal/parse"
)

// A scope holds the names that the expressions of one query can see.
type scope struct {
	outer *scope
	// columns are those that need no qualifier, in the order of a star.
	columns namespace
	// start hides the columns before it, as a comma does from a later ON.
	start   int
	entries []*entry
	aliases map[string]*entry // once entries are many
	// results are the select list so far, where its aliases can be seen.
	results *namespace
	windows map[string]parse.Expr

	rows, tables []origin
}

// An entry is one table, subquery or function of a FROM clause.
type entry struct {
	name    string
	table   *table
	columns namespace
	// scalar marks a function whose alias names its value.
	scalar bool
}

const fewEntries = 16

func (s *scope) addEntry(e *entry) {
	s.entries = append(s.entries, e)
	if len(s.entries) == fewEntries {
		s.aliases = map[string]*entry{}
		for _, e := range s.entries {
			s.aliases[e.name] = e
		}
	} else if s.aliases != nil {
		s.aliases[e.name] = e
	}
}

// entry finds what a qualifier names: an alias, or a table's own name. It gives
// nil if there is none, or if two tables have that name.
func (r *resolver) entry(s *scope, qualifier []string) *entry {
	for at := s; at != nil && len(qualifier) == 1; at = at.outer {
		r.spend(1)
		if e := at.aliases[qualifier[0]]; e != nil {
			return e
		}
		for i := 0; at.aliases == nil && i < len(at.entries); i++ {
			if at.entries[i].name == qualifier[0] {
				return at.entries[i]
			}
		}
	}
	return nil
}

// entryOfTable finds the one entry whose table has a name, whatever its alias.
func (r *resolver) entryOfTable(s *scope, qualifier []string) (found *entry) {
	for ; s != nil && found == nil && len(qualifier) <= 3; s = s.outer {
		r.spend(len(s.entries) + 1)
		for _, e := range s.entries {
			if e.table == nil {
				continue
			}
			own := []string{e.table.Database, e.table.Schema, e.table.Name}[3-len(qualifier):]
			if slices.EqualFunc(own, qualifier, func(own, q string) bool { return own == "" || r.parser.Key(own) == q }) {
				if found != nil {
					return nil
				}
				found = e
			}
		}
	}
	return found
}

func (r *resolver) qualified(s *scope, qualifier []string) *entry {
	if e := r.entry(s, qualifier); e != nil {
		return e
	}
	return r.entryOfTable(s, qualifier)
}

// structs are the dialects in which a.b may be a field of the column a.
const structs = lex.ANSI | lex.DuckDB | lex.Spark | lex.Hive | lex.BigQuery

// column resolves a reference to a column, or to a field inside one.
func (r *resolver) column(s *scope, parts []string) []origin {
	if len(parts) == 1 {
		return r.unqualified(s, parts[0])
	}
	for n := min(len(parts)-1, 3); n > 0; n-- {
		e := r.qualified(s, parts[:n])
		if e == nil {
			continue
		}
		from, m := r.search(&e.columns, parts[n], 0)
		switch {
		case m == absent && e.scalar:
			return r.whole(nil, parse.Transformation, e.columns.fields)
		case m == absent:
			return gap(e.name + " has no known column " + parts[n])
		case n < len(parts)-1:
			return r.add(nil, parse.Transformation, from)
		}
		return from
	}
	if r.dialect.In(structs) {
		return r.add(nil, parse.Transformation, r.unqualified(s, parts[0]))
	}
	return gap("no table answers to " + strings.Join(parts[:len(parts)-1], "."))
}

func (r *resolver) whole(to []origin, role parse.Role, fields []field) []origin {
	for _, f := range fields {
		to = r.addField(to, role, f)
	}
	return to
}

// wholeRows are the dialects in which a table's alias is a value.
const wholeRows = lex.Postgres | lex.DuckDB | lex.BigQuery

// unqualified resolves a bare name. From the innermost query outward, it is a
// column or else an alias; failing those, a whole row.
func (r *resolver) unqualified(s *scope, name string) []origin {
	for at := s; at != nil; at = at.outer {
		r.spend(1)
		from, m := r.search(&at.columns, name, at.start)
		if m == present {
			return from
		}
		if at.results != nil {
			if places := r.places(at.results, name, 0); len(places) > 0 {
				alias := at.results.fields[places[0]].from
				// An alias made from a column of its own name proves that column.
				r.spend(len(alias))
				if m == absent {
					return alias
				} else if !slices.ContainsFunc(alias, func(o origin) bool { return o.name == name }) {
					return r.assume(alias)
				}
			}
		}
		if m == absent {
			continue
		}
		if r.dialect.In(wholeRows) && r.entry(s, []string{name}) != nil {
			return gap(name + " may be a column or a whole row")
		}
		for at = at.outer; at != nil; at = at.outer {
			r.spend(1)
			if _, m := r.search(&at.columns, name, at.start); m != absent {
				return r.assume(from)
			}
		}
		return from
	}
	if e := r.entry(s, []string{name}); e != nil && (e.scalar || r.dialect.In(wholeRows)) {
		return r.whole(nil, parse.Transformation, e.columns.fields)
	}
	return gap("no table has a known column " + name)
}

func (r *resolver) assume(from []origin) []origin {
	from = r.add(nil, parse.Identity, from)
	for i := range from {
		from[i].assumed = true
	}
	return from
}
