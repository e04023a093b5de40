package sql

import (
	"strings"

	"lineal/lineage/sql/internal/lex"
	"lineal/lineage/sql/internal/parse"
)

// expr appends the origins of an expression, as seen through role.
func (r *resolver) expr(to []origin, role parse.Role, s *scope, e parse.Expr) []origin {
	r.spend(len(e.Refs))
	for _, ref := range e.Refs {
		role := role.Through(ref.Role)
		switch ref.Kind {
		case parse.ColumnRef:
			from := r.column(s, ref.Parts)
			to = r.add(to, role, from)
			r.mention(from)
		case parse.StarRef:
			to = r.whole(to, role, r.star(s, ref.Parts))
		case parse.RowsRef:
			to = r.add(to, role, s.tables)
		case parse.QueryRef:
			rel := r.query(ref.Query, s)
			to = r.add(r.whole(to, role, rel.fields), indirect(role), rel.rows)
		case parse.ExistsRef:
			rel := r.query(ref.Query, s)
			if to = r.add(to, indirect(role), rel.rows); len(rel.rows) == 0 {
				to = r.add(to, role.Through(parse.Conditional), rel.tables)
			}
		case parse.WindowRef:
			r.descend()
			to = r.expr(to, role, s, s.windows[ref.Parts[0]])
			r.depth--
		case parse.UnknownRef:
			reason := "an expression is not understood"
			if ref.Parts != nil {
				reason = "what " + ref.Parts[0] + " holds is not known"
			}
			to = append(to, origin{gap: reason})
		}
	}
	return to
}

func (r *resolver) mention(from []origin) {
	for _, o := range from {
		if o.table != nil && o.name != Star && o.name != Rows {
			r.mentioned = append(r.mentioned, mention{o.table, o.name})
		}
	}
}

// indirect keeps the role of a subquery's filters when its value is used directly.
func indirect(role parse.Role) parse.Role {
	if role < parse.Join {
		return parse.Identity
	}
	return role
}

func (r *resolver) exprs(to []origin, role parse.Role, s *scope, all []parse.Expr) []origin {
	for _, e := range all {
		to = r.expr(to, role, s, e)
	}
	return to
}

// descend bounds chains of names, which the parser's limit does not.
func (r *resolver) descend() {
	if r.depth++; r.depth > 4*lex.MaxDepth {
		panic(errTooCostly{})
	}
	r.spend(1)
}

func (r *resolver) star(s *scope, qualifier []string) []field {
	if qualifier == nil {
		return s.columns.fields
	}
	if e := r.qualified(s, qualifier); e != nil {
		return e.columns.fields
	}
	return []field{{name: Star, from: gap("the columns of " + strings.Join(qualifier, ".") + " are not known")}}
}

// items appends the fields of a select list to results.
func (r *resolver) items(results *namespace, s *scope, items []parse.Item) {
	for _, it := range items {
		if it.Star {
			results.fields = append(results.fields, r.starItem(s, it)...)
		} else {
			from := distinct(r.expr(nil, parse.Identity, s, it.Expr))
			results.fields = append(results.fields, field{name: it.Name, from: from})
		}
	}
}

func (r *resolver) starItem(s *scope, it parse.Item) []field {
	all := r.star(s, it.Refs[0].Parts)
	if r.spend(len(all)); len(it.Except)+len(it.Replace)+len(it.Rename) == 0 {
		return all
	}
	// Each changed column is spliced in place, or added when it is among the unknown.
	changed, order := map[string]*field{}, []string{}
	for _, name := range it.Except {
		changed[name] = nil
	}
	for _, e := range it.Replace {
		changed[e.Name], order = &field{name: e.Name, from: r.expr(nil, parse.Identity, s, e.Expr)}, append(order, e.Name)
	}
	within := &namespace{fields: all}
	for _, pair := range it.Rename {
		from, m := r.search(within, pair[0], 0)
		if m == absent {
			from = gap("no table has a known column " + pair[0])
		}
		changed[pair[0]], order = &field{name: pair[1], from: from}, append(order, pair[0])
	}
	var fields []field
	for _, f := range all {
		if to, ok := changed[f.name]; !ok {
			fields = append(fields, f)
		} else if to != nil {
			fields = append(fields, *to)
		}
	}
	for _, name := range order {
		if len(r.places(within, name, 0)) == 0 {
			fields = append(fields, *changed[name])
		}
	}
	return fields
}

// keys appends the origins of sort or group keys, which may number a result. A
// bare name means a result before a column when sorting, and after when grouping.
func (r *resolver) keys(to []origin, role parse.Role, s *scope, results *namespace, keys []parse.Expr) []origin {
	n := known(results.fields)
	r.spend(n)
	for _, key := range keys {
		bare := len(key.Refs) == 1 && key.Refs[0].Kind == parse.ColumnRef && key.Refs[0].Role == parse.Identity && len(key.Refs[0].Parts) == 1
		switch {
		case key.Ordinal > n:
			to = append(to, origin{gap: unknownPlace})
		case key.Ordinal > 0:
			to = r.add(to, role, results.fields[key.Ordinal-1].from)
		case bare && role == parse.Sort && len(r.places(results, key.Refs[0].Parts[0], 0)) > 0:
			to = r.add(to, role, results.fields[r.places(results, key.Refs[0].Parts[0], 0)[0]].from)
		default:
			if s.results = nil; bare || r.dialect != lex.Postgres {
				s.results = results
			}
			to = r.expr(to, role, s, key)
		}
	}
	return to
}
