package sql

import "lineal/lineage/sql/internal/parse"

// An origin is a column of a real table and its role, or else a gap. Gaps flow
// like columns, so that they reach only the outputs that they bear on.
type origin struct {
	table   *table
	name    string
	gap     string
	role    parse.Role
	assumed bool
}

func gap(reason string) []origin { return []origin{{gap: reason}} }

// A field is a column of an intermediate result.
type field struct {
	// name is Star for any number of columns with unknown names. Among its
	// origins, Star then stands for the column of the same name.
	name string
	from []origin
	// blind are the origins of a Star field in which no name can be followed.
	blind []origin
}

// A relation is an intermediate result. It is not changed once it is returned.
type relation struct {
	fields []field
	rows   []origin // what decides which rows there are, and their order
	tables []origin // the tables whose rows they are
}

// add appends origins as seen through role.
func (r *resolver) add(to []origin, role parse.Role, from []origin) []origin {
	r.spend(len(from) + 1)
	for _, o := range from {
		o.role = role.Through(o.role)
		to = append(to, o)
	}
	return to
}

// addField appends everything that a field comes from.
func (r *resolver) addField(to []origin, role parse.Role, f field) []origin {
	return r.add(r.add(to, role, f.from), role, f.blind)
}

func (r *resolver) merged(a, b []origin) []origin {
	if len(b) == 0 {
		return a
	}
	return distinct(r.add(r.add(make([]origin, 0, len(a)+len(b)), parse.Identity, a), parse.Identity, b))
}

func (r *resolver) stored(t *table) *relation {
	r.spend(len(t.columns))
	rel := &relation{fields: make([]field, len(t.columns))}
	origins := make([]origin, len(t.columns)+1)
	for i, name := range t.columns {
		origins[i] = origin{table: t, name: name}
		rel.fields[i] = field{name: name, from: origins[i : i+1 : i+1]}
	}
	rel.tables = origins[len(t.columns):]
	rel.tables[0] = origin{table: t, name: Rows}
	return rel
}

// pick returns the origins of the column name of a Star field.
func (r *resolver) pick(f field, name string) []origin {
	from := r.add(nil, parse.Identity, f.from)
	for i := range from {
		if from[i].name == Star {
			from[i].name = name
		}
	}
	if len(f.blind) > 0 {
		from = append(from, origin{gap: "a set operation pairs " + name + " with an unknown column"})
	}
	return from
}

const unknownPlace = "the column's place falls among unknown columns"

// known returns how many fields come before the first Star.
func known(fields []field) int {
	for i, f := range fields {
		if f.name == Star {
			return i
		}
	}
	return len(fields)
}

// renamed gives names to the first columns of a relation.
func (r *resolver) renamed(rel *relation, names []string) *relation {
	if len(names) == 0 {
		return rel
	}
	r.spend(len(names) + len(rel.fields))
	out, n := &relation{rows: rel.rows, tables: rel.tables}, known(rel.fields)
	for i, name := range names {
		f := field{name: name, from: gap(unknownPlace)}
		if i < n {
			f.from = rel.fields[i].from
		}
		out.fields = append(out.fields, f)
	}
	if len(names) <= n {
		out.fields = append(out.fields, rel.fields[len(names):]...)
	} else if n < len(rel.fields) {
		out.fields = append(out.fields, field{name: Star, from: gap(unknownPlace)})
	}
	return out
}

// A namespace finds fields by name. Fields may be appended between searches.
type namespace struct {
	fields  []field
	index   map[string][]int
	indexed int
}

// places returns the indexes, from start on, of the fields called name.
func (r *resolver) places(n *namespace, name string, start int) (found []int) {
	if len(n.fields) <= 24 {
		for i := start; i < len(n.fields); i++ {
			if n.fields[i].name == name {
				found = append(found, i)
			}
		}
		return found
	}
	if n.index == nil {
		n.index = map[string][]int{}
	}
	for r.spend(len(n.fields) - n.indexed); n.indexed < len(n.fields); n.indexed++ {
		own := n.fields[n.indexed].name
		n.index[own] = append(n.index[own], n.indexed)
	}
	found = n.index[name]
	for r.spend(len(found)); len(found) > 0 && found[0] < start; {
		found = found[1:]
	}
	return found
}

// A match is how well a namespace answers to a name.
type match uint8

const (
	absent   match = iota
	possible       // it has unknown columns
	present
)

// search looks for a column. A field of that name wins over unknown columns:
// if both had it, the database would refuse the statement.
func (r *resolver) search(n *namespace, name string, start int) ([]origin, match) {
	if at := r.places(n, name, start); len(at) == 1 {
		return n.fields[at[0]].from, present
	} else if len(at) > 1 {
		return gap(name + " is ambiguous"), present
	}
	switch at := r.places(n, Star, start); len(at) {
	case 0:
		return nil, absent
	case 1:
		return r.pick(n.fields[at[0]], name), possible
	}
	return gap(name + " may belong to several tables whose columns are not known"), possible
}
