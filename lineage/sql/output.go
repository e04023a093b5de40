package sql

import (
	"cmp"

	"lineal/lineage/sql/internal/parse"
)

// written gathers what a statement writes to one table.
type written struct {
	table             Table
	columns, unplaced []placed
	index             map[string]int
	rows              []origin
}

type placed struct {
	name     string
	position int
	from     []origin
}

func (r *resolver) into(t Table) *written {
	r.spend(len(r.written))
	for _, w := range r.written {
		if w.table == t {
			return w
		}
	}
	w := &written{table: t, index: map[string]int{}}
	r.written = append(r.written, w)
	return w
}

// assign adds origins to a column. Only a result, which has no table, can have
// two columns of one name.
func (r *resolver) assign(w *written, name string, position int, from []origin) {
	i, ok := w.index[name]
	if !ok || w.table.Name == "" {
		i, w.index[name] = len(w.columns), len(w.columns)
		w.columns = append(w.columns, placed{name: name, position: position})
	}
	w.columns[i].from = r.add(w.columns[i].from, parse.Identity, from)
}

func (r *resolver) report(w *written) {
	for _, c := range w.columns {
		r.out.Outputs = append(r.out.Outputs, output(w.table, c))
	}
	for _, c := range w.unplaced {
		r.out.Unplaced = append(r.out.Unplaced, output(w.table, c))
	}
	if len(w.rows) > 0 {
		r.out.Influences = append(r.out.Influences, output(w.table, placed{name: Rows, from: w.rows}))
	}
}

func output(t Table, c placed) Output {
	out := Output{Column: Column{t, c.name}, Position: c.position}
	for _, o := range distinct(c.from) {
		if o.gap != "" {
			out.Gap = cmp.Or(out.Gap, o.gap)
			continue
		}
		if o.name == Star && out.Gap == "" {
			out.Gap = "the columns of " + o.table.String() + " are not known"
		}
		out.Sources = append(out.Sources, Source{Column{o.table.Table, o.name}, subtypes[o.role], o.assumed})
	}
	return out
}
