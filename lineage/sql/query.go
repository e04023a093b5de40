package sql

import (
	"slices"

	"lineal/lineage/sql/internal/lex"
	"lineal/lineage/sql/internal/parse"
)

// A cte is the state of a common table expression.
type cte struct {
	outer   *scope
	result  *relation
	running bool
}

func (r *resolver) query(q *parse.Query, outer *scope) (rel *relation) {
	r.descend()
	defer func() { r.depth-- }()
	if r.ctes == nil && q.With != nil {
		r.ctes = map[*parse.CTE]*cte{}
	}
	for _, c := range q.With {
		r.ctes[c] = &cte{outer: outer}
	}
	for _, c := range q.With {
		r.cte(c)
	}
	switch {
	case q.Select != nil:
		return r.selection(q.Select, q.Order, outer)
	case q.Write != nil:
		return r.write(q.Write, outer)
	case q.Parts != nil:
		rel = r.setOperation(q.Parts, outer)
	default:
		rel = r.values(q.Values, &scope{outer: outer})
	}
	if q.Order != nil {
		s := &scope{outer: outer, columns: namespace{fields: rel.fields}}
		rel.rows = r.merged(rel.rows, r.keys(nil, parse.Sort, s, &s.columns, q.Order))
	}
	return rel
}

// cte resolves a recursive expression from its first operand, and then again
// until no column gains an origin.
func (r *resolver) cte(c *parse.CTE) *relation {
	state := r.ctes[c]
	switch {
	case state != nil && state.result != nil:
		return state.result
	case state == nil || state.running:
		return &relation{fields: []field{{name: Star, from: gap("the columns of " + c.Name + " are not known")}}}
	}
	state.running = true
	if c.Recursive && c.Query.Parts != nil {
		first := &parse.Query{With: c.Query.With, Parts: c.Query.Parts[:1]}
		state.result = r.renamed(r.query(first, state.outer), c.Columns)
	}
	for {
		before := state.result
		state.result = r.renamed(r.query(c.Query, state.outer), c.Columns)
		if before == nil || size(before) >= size(state.result) {
			return state.result
		}
	}
}

func size(rel *relation) int {
	n := len(rel.rows) + len(rel.tables)
	for _, f := range rel.fields {
		n += len(f.from) + len(f.blind)
	}
	return n
}

func (r *resolver) values(columns []parse.Expr, s *scope) *relation {
	rel := &relation{}
	for _, e := range columns {
		rel.fields = append(rel.fields, field{name: e.Name, from: distinct(r.expr(nil, parse.Identity, s, e))})
	}
	return rel
}

// lateralAliases are the dialects whose select list and WHERE see earlier aliases.
const lateralAliases = lex.DuckDB | lex.Snowflake | lex.Spark

func (r *resolver) selection(q *parse.Select, order []parse.Expr, outer *scope) *relation {
	s := &scope{outer: outer, windows: q.Windows}
	r.from(s, q.From)
	results := &namespace{fields: make([]field, 0, len(q.Items))}
	if r.dialect.In(lateralAliases) {
		s.results = results
	}
	r.items(results, s, q.Items)
	if r.dialect == lex.Spark {
		s.results = nil
	}
	rows := r.exprs(s.rows, parse.Filter, s, q.Where)
	if r.dialect != lex.TSQL {
		s.results = results
	}
	rows = r.exprs(rows, parse.Filter, s, q.Having)
	rows = r.keys(rows, parse.GroupBy, s, results, q.Group)
	if q.GroupAll {
		rows = r.groupAll(rows, s, q.Items)
	}
	rows = r.add(rows, parse.GroupBy, r.keys(nil, parse.Sort, s, results, q.DistinctOn))
	rows = r.keys(rows, parse.Sort, s, results, order)
	return &relation{fields: results.fields, rows: distinct(rows), tables: distinct(s.tables)}
}

func (r *resolver) groupAll(rows []origin, s *scope, items []parse.Item) []origin {
	s.results = nil
	for _, it := range items {
		if !slices.ContainsFunc(it.Refs, func(ref parse.Ref) bool { return ref.Role == parse.Aggregation || ref.Role == parse.Window }) {
			rows = r.expr(rows, parse.GroupBy, s, it.Expr)
		}
	}
	return rows
}

func (r *resolver) setOperation(parts []parse.Part, outer *scope) *relation {
	out := &relation{}
	for i, part := range parts {
		rel := r.query(part.Query, outer)
		r.spend(len(rel.fields) + len(out.fields))
		out.rows = r.add(out.rows, parse.Identity, rel.rows)
		switch {
		case part.Except:
			out.rows = r.whole(out.rows, parse.Filter, rel.fields)
			continue
		case i == 0:
			for _, f := range rel.fields {
				out.fields = append(out.fields, field{f.name, slices.Clip(f.from), slices.Clip(f.blind)})
			}
		case part.ByName:
			r.pairByName(out, rel)
		default:
			r.pairByPlace(out, rel)
		}
		out.tables = r.add(out.tables, parse.Identity, rel.tables)
	}
	for i, f := range out.fields {
		out.fields[i] = field{f.name, r.merged(nil, f.from), r.merged(nil, f.blind)}
	}
	out.rows, out.tables = distinct(out.rows), distinct(out.tables)
	return out
}

func (r *resolver) pairByPlace(out, rel *relation) {
	n := min(known(out.fields), known(rel.fields))
	for i := range out.fields {
		switch f := &out.fields[i]; {
		case i < n:
			f.from = r.add(f.from, parse.Identity, rel.fields[i].from)
		case f.name == Star:
			f.blind = r.whole(f.blind, parse.Identity, rel.fields[n:])
		default:
			f.from = append(f.from, origin{gap: "a set operation pairs the column with an unknown one"})
		}
	}
}

func (r *resolver) pairByName(out, rel *relation) {
	left, right := &namespace{fields: slices.Clone(out.fields)}, &namespace{fields: rel.fields}
	for i, f := range out.fields {
		from, m := r.search(right, f.name, 0)
		if m == possible || f.name == Star {
			from = r.assume(from)
		}
		out.fields[i].from = r.add(f.from, parse.Identity, from)
	}
	for _, f := range rel.fields {
		if from, m := r.search(left, f.name, 0); m != present {
			out.fields = append(out.fields, field{f.name, r.merged(r.assume(from), f.from), slices.Clip(f.blind)})
		}
	}
}
