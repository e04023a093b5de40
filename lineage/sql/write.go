package sql

import (
	"slices"

	"lineal/lineage/sql/internal/lex"
	"lineal/lineage/sql/internal/parse"
)

// write resolves a change of rows, and returns the rows of its RETURNING.
func (r *resolver) write(w *parse.Write, outer *scope) *relation {
	target := r.named(w.Table)
	into := r.into(target.Table)
	creates := r.out.Kind == CreateTable || r.out.Kind == CreateView
	s := &scope{outer: outer}
	r.from(s, w.From)
	var inserted *relation
	switch {
	case w.Query != nil && (creates || target.Location):
		r.define(into, r.query(w.Query, outer), w.Columns)
	case w.Query != nil:
		inserted = r.insert(into, target, w, r.query(w.Query, outer))
	case r.out.Kind == Copy:
		r.gap("the columns of a file are not known")
	}
	if w.From == nil && len(w.Actions)+len(w.Returning) > 0 {
		r.source(s, parse.From{Table: w.Table, Alias: w.Alias})
		if inserted != nil {
			r.excluded(s, inserted)
		}
	}
	for _, a := range w.Actions {
		if a.Table != nil {
			r.act(r.into(r.named(a.Table).Table), target, s, a)
		} else {
			r.act(into, target, s, a)
		}
	}
	rel := &relation{rows: distinct(r.exprs(s.rows, parse.Filter, s, w.Where)), tables: s.tables}
	into.rows = r.add(into.rows, parse.Identity, rel.rows)
	var results namespace
	r.items(&results, s, w.Returning)
	rel.fields = results.fields
	return rel
}

// excluded lets an upsert name the row that it tried to insert.
func (r *resolver) excluded(s *scope, inserted *relation) {
	name := "excluded"
	if r.dialect == lex.Snowflake {
		name = "EXCLUDED"
	}
	s.addEntry(&entry{name: name, columns: namespace{fields: inserted.fields}})
}

// insert places a query's columns, and returns them under the target's names.
func (r *resolver) insert(into *written, target *table, w *parse.Write, rel *relation) *relation {
	if w.ByName {
		r.define(into, rel, nil)
		return rel
	}
	names := w.Columns
	if r.spend(len(target.columns) * (1 + len(w.Static))); names != nil {
		names = distinct(slices.Concat(names, w.Dynamic))
	} else if !slices.Contains(target.columns, Star) {
		names = slices.DeleteFunc(slices.Clone(target.columns), func(c string) bool { return slices.Contains(w.Static, c) })
	}
	for _, name := range w.Static {
		r.assign(into, name, 0, nil)
	}
	into.rows = r.add(into.rows, parse.Identity, rel.rows)
	return r.place(into, rel, names, w.Columns == nil)
}

// place writes a relation to the columns called names, by position. If they are
// all of the target's columns, PostgreSQL lets the last ones go without.
func (r *resolver) place(into *written, rel *relation, names []string, all bool) *relation {
	n := len(rel.fields)
	open := known(rel.fields) < n
	switch {
	case names == nil:
		if n > 0 {
			r.gap("the columns of %s are not known", into.table)
		}
	case !open && n != len(names) && (n > len(names) || !all || r.dialect != lex.Postgres):
		r.gap("the query gives %d columns for %d of %s", n, len(names), into.table)
	default:
		if !open {
			names = names[:n]
		}
		rel = r.renamed(rel, names)
		for i, f := range rel.fields[:len(names)] {
			r.assign(into, f.name, i+1, f.from)
		}
		return rel
	}
	for i, f := range rel.fields {
		into.unplaced = append(into.unplaced, placed{f.name, i + 1, r.addField(nil, parse.Identity, f)})
	}
	return &relation{fields: []field{{name: Star, from: gap(unknownPlace)}}}
}

// define writes a relation under its own names, or under those given.
func (r *resolver) define(into *written, rel *relation, names []string) {
	if r.dialect == lex.MySQL && r.out.Kind == CreateTable && names != nil {
		names = nil // MySQL pairs them by name, and puts the others first
	} else {
		rel = r.renamed(rel, names)
		r.created = []string{}
	}
	if len(names) > 0 && known(rel.fields) == len(names) && len(rel.fields) == len(names)+1 && r.dialect != lex.Postgres {
		rel.fields = rel.fields[:len(names)] // elsewhere a list names every column
	}
	into.rows = r.add(into.rows, parse.Identity, rel.rows)
	for i, f := range rel.fields {
		from := r.addField(nil, parse.Identity, f)
		if f.name == "" {
			into.unplaced = append(into.unplaced, placed{"", i + 1, from})
		} else {
			r.assign(into, f.name, i+1, from)
		}
		if r.created != nil {
			r.created = append(r.created, f.name)
		}
	}
}

// act resolves one assignment of an UPDATE, or one branch of a MERGE.
func (r *resolver) act(into *written, target *table, s *scope, a parse.Action) {
	names := a.Columns
	if names == nil && !slices.Contains(target.columns, Star) {
		r.spend(len(target.columns))
		names = target.columns
	}
	if (a.All || a.Insert) && len(s.entries) == 0 {
		r.gap("the source of the MERGE is not understood")
		return
	}
	if a.All {
		source := &s.entries[len(s.entries)-1].columns
		switch {
		case a.Row:
			r.place(into, &relation{fields: source.fields}, names, true)
		case names == nil:
			r.define(into, &relation{fields: source.fields}, nil)
		default:
			for _, name := range names {
				if from, m := r.search(source, name, 0); m != absent {
					r.assign(into, name, 0, from)
				}
			}
		}
		return
	}
	if a.Insert {
		s.start = len(s.entries[0].columns.fields)
	}
	var rel *relation
	if a.Query.Values != nil {
		rel = r.values(a.Query.Values, s)
	} else {
		rel = r.query(a.Query, s)
	}
	s.start = 0
	into.rows = r.add(into.rows, parse.Identity, rel.rows)
	first := len(into.columns)
	r.place(into, rel, names, a.Columns == nil)
	for i := first; i < len(into.columns); i++ {
		into.columns[i].position = 0
	}
}
