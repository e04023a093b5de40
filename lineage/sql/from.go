package sql

import (
	"lineal/lineage/sql/internal/lex"
	"lineal/lineage/sql/internal/parse"
)

// from adds the entries of a FROM clause to a scope.
func (r *resolver) from(s *scope, all []parse.From) {
	r.descend()
	hidden, left := s.start, 0
	for _, f := range all {
		right := len(s.columns.fields)
		if f.Join == parse.Comma {
			left = right
		}
		entries := len(s.entries)
		r.source(s, f)
		if f.Natural || f.Using != nil {
			r.using(s, f, left, right)
		}
		// Only these dialects are known to keep a comma's left from a later ON.
		if r.dialect.In(lex.Postgres | lex.MySQL) {
			s.start = left
		}
		s.rows = r.exprs(s.rows, parse.Join, s, f.On)
		if s.start = hidden; f.Join == parse.Semi && f.Using == nil && !f.Natural {
			s.columns, s.entries = namespace{fields: s.columns.fields[:right:right]}, s.entries[:entries]
		}
	}
	r.depth--
}

func (r *resolver) source(s *scope, f parse.From) {
	e := &entry{name: f.Alias}
	var rel *relation
	switch {
	case f.Nested != nil && f.Alias == "" && f.Reshaped == "":
		r.from(s, f.Nested)
		return
	case f.Nested != nil:
		inner := &scope{outer: s}
		r.from(inner, f.Nested)
		rel = &relation{inner.columns.fields, inner.rows, inner.tables}
	case f.Query != nil && f.Lateral:
		rel = r.query(f.Query, s)
	case f.Query != nil:
		rel = r.query(f.Query, s.outer)
	case f.Table == nil:
		rel = r.function(s, f, e)
	case f.Table.CTE != nil:
		rel = r.cte(f.Table.CTE)
	default:
		e.table = r.named(f.Table)
		rel = r.stored(e.table)
	}
	if e.name == "" && f.Table != nil {
		e.name = r.parser.Key(f.Table.Parts[len(f.Table.Parts)-1])
	}
	if f.Reshaped != "" {
		unknown := gap("the columns of " + f.Reshaped + " are not followed")
		rel = &relation{[]field{{name: Star, from: unknown}}, r.merged(rel.rows, unknown), rel.tables}
	} else {
		rel = r.renamed(rel, f.Columns)
	}
	r.spend(len(rel.fields))
	e.columns.fields = rel.fields
	s.addEntry(e)
	s.columns.fields = append(s.columns.fields, rel.fields...)
	s.rows, s.tables = r.add(s.rows, parse.Identity, rel.rows), r.add(s.tables, parse.Identity, rel.tables)
}

// using merges the join columns of the fields from left on with those from
// right on, and puts them first.
func (r *resolver) using(s *scope, f parse.From, left, right int) {
	all := s.columns.fields
	r.spend(len(all))
	a, b := &namespace{fields: all[left:right]}, &namespace{fields: all[right:]}
	names := f.Using
	if f.Natural {
		if known(all[left:]) < len(all[left:]) {
			s.rows = append(s.rows, origin{gap: "the columns of a natural join are not known"})
		}
		for _, field := range a.fields {
			if field.name != Star && len(r.places(b, field.name, 0)) > 0 {
				names = append(names, field.name)
			}
		}
	}
	fields, joined := append(make([]field, 0, len(all)), all[:left]...), map[string]bool{}
	for _, name := range names {
		var sides [2][]origin
		for i, side := range []*namespace{a, b} {
			from, m := r.search(side, name, 0)
			if m == absent {
				from = gap("a side of the join has no known column " + name)
			}
			r.mention(from)
			sides[i], s.rows = from, r.add(s.rows, parse.Join, from)
		}
		switch f.Join {
		case parse.Right:
			sides[0] = sides[1]
		case parse.Full:
			sides[0] = r.add(nil, parse.Transformation, r.merged(sides[0], sides[1]))
		}
		fields, joined[name] = append(fields, field{name: name, from: sides[0]}), true
	}
	if f.Join == parse.Semi {
		s.columns = namespace{fields: all[:right:right]}
		return
	}
	for _, field := range all[left:] {
		if !joined[field.name] {
			fields = append(fields, field)
		}
	}
	s.columns = namespace{fields: fields}
}
