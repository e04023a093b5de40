package sql

import (
	"cmp"
	"slices"
)

// Fold takes the temporary tables out of the statements of one session. Those
// that only touch temporary tables go, and those that read one get what was
// written to it until then. The argument is not changed, and is returned as it
// is if folding would multiply its edges more than a hundredfold.
func Fold(statements []Statement) []Statement {
	f := folder{temps: map[Table]*temp{}, steps: baseSteps}
	var kept []Statement
	for _, s := range statements {
		f.steps += 100 * (1 + len(s.Reads) + len(s.Outputs) + len(s.Named))
		if s, keep := f.statement(s); keep {
			kept = append(kept, s)
		}
		if f.steps < 0 {
			return statements
		}
	}
	return kept
}

// A temp is what a temporary table holds, in terms of lasting tables.
type temp struct {
	reads   []Table
	named   []Column
	columns map[string]Output // with Star and Rows
	// gap says why any column may hold more.
	gap string
}

type folder struct {
	temps map[Table]*temp
	steps int
}

func isTemporary(t Table) bool { return t.Temporary }

func (f *folder) statement(s Statement) (folded Statement, keep bool) {
	var reads []Table
	named := slices.DeleteFunc(slices.Clone(s.Named), func(c Column) bool { return c.Table.Temporary })
	var rows Output // what decided the rows of the temporary tables read
	for _, t := range s.Reads {
		if held := f.temps[t]; held != nil && f.steps >= 0 {
			reads, named = append(reads, held.reads...), append(named, held.named...)
			rows = f.joined(rows, held.columns[Rows])
			f.steps -= len(held.reads) + len(held.named)
		} else {
			reads = append(reads, t)
		}
	}
	s.Reads, s.Named = distinct(reads), distinct(named)
	s.Outputs, s.Unplaced, s.Influences = f.outputs(s.Outputs), f.outputs(s.Unplaced), f.outputs(s.Influences)
	if !rows.Constant() {
		f.influence(&s, rows)
	}
	f.store(&s)

	touched := len(s.Writes) + len(s.Changes)
	s.Writes = slices.DeleteFunc(slices.Clone(s.Writes), isTemporary)
	s.Changes = slices.DeleteFunc(slices.Clone(s.Changes), func(c Change) bool { return c.Table.Temporary })
	for _, list := range []*[]Output{&s.Outputs, &s.Unplaced, &s.Influences} {
		*list = slices.DeleteFunc(*list, func(o Output) bool { return o.Table.Temporary })
	}
	return s, touched == 0 || len(s.Writes)+len(s.Changes) > 0
}

func (f *folder) influence(s *Statement, rows Output) {
	targets := s.Writes
	if len(targets) == 0 {
		targets = []Table{{}}
	}
	for _, t := range targets {
		f.steps -= len(s.Influences)
		i := slices.IndexFunc(s.Influences, func(o Output) bool { return o.Table == t })
		if i < 0 {
			i, s.Influences = len(s.Influences), append(s.Influences, Output{Column: Column{t, Rows}})
		}
		s.Influences[i] = f.joined(s.Influences[i], rows)
	}
}

func (f *folder) joined(a, b Output) Output {
	if f.steps -= len(a.Sources) + len(b.Sources); f.steps >= 0 {
		a.Sources, a.Gap = distinct(slices.Concat(a.Sources, b.Sources)), cmp.Or(a.Gap, b.Gap)
	}
	return a
}

func (f *folder) outputs(all []Output) (folded []Output) {
	for _, o := range all {
		sources := o.Sources
		o.Sources = nil
		for _, s := range sources {
			held := f.temps[s.Table]
			if held == nil || f.steps < 0 {
				o.Sources = append(o.Sources, s)
				continue
			}
			inner := held.column(s.Name)
			o.Gap = cmp.Or(o.Gap, inner.Gap)
			f.steps -= len(inner.Sources)
			for _, from := range inner.Sources {
				if s.Subtype.Direct() && slices.Index(subtypes[:], from.Subtype) > slices.Index(subtypes[:], s.Subtype) {
					o.Sources = append(o.Sources, Source{from.Column, from.Subtype, from.Assumed || s.Assumed})
				} else {
					o.Sources = append(o.Sources, Source{from.Column, s.Subtype, from.Assumed || s.Assumed})
				}
			}
		}
		o.Sources = distinct(o.Sources)
		folded = append(folded, o)
	}
	return folded
}

func (t *temp) column(name string) Output {
	o, ok := t.columns[name]
	star, open := t.columns[Star]
	switch {
	case name == Rows:
		o = Output{}
		for _, read := range t.reads {
			o.Sources = append(o.Sources, Source{Column: Column{read, Rows}, Subtype: Identity})
		}
	case !ok && open && len(star.Sources) == 1 && star.Sources[0].Name == Star && len(t.reads) == 1:
		o.Sources = []Source{star.Sources[0]}
		o.Sources[0].Name = name
	case !ok && open:
		o.Gap = star.Gap
	}
	o.Gap = cmp.Or(o.Gap, t.gap)
	return o
}

// store records what a folded statement does to temporary tables.
func (f *folder) store(s *Statement) {
	for _, c := range s.Changes {
		held := f.temps[c.Table]
		switch {
		case !c.Table.Temporary, c.IfAbsent && held != nil:
		case c.Kind == TableCreated:
			f.temps[c.Table] = &temp{columns: map[string]Output{}}
		case held == nil:
		case c.Kind == TableDropped:
			delete(f.temps, c.Table)
		case c.Kind == TableRenamed:
			delete(f.temps, c.Table)
			f.temps[c.NewTable] = held
		case c.Kind == ColumnDropped:
			delete(held.columns, c.Column)
		case c.Kind == ColumnRenamed:
			held.columns[c.NewColumn] = held.column(c.Column)
			delete(held.columns, c.Column)
		}
	}
	for _, t := range s.Writes {
		if !t.Temporary || s.Kind == Alter || f.steps < 0 {
			continue
		}
		if f.temps[t] == nil || s.Kind == Truncate {
			f.temps[t] = &temp{columns: map[string]Output{}}
		}
		held := f.temps[t]
		held.reads, held.named = distinct(slices.Concat(held.reads, s.Reads)), distinct(slices.Concat(held.named, s.Named))
		if f.steps -= len(held.reads) + len(held.named); len(s.Gaps) > 0 {
			held.gap = s.Gaps[0]
		}
	}
	for _, o := range slices.Concat(s.Outputs, s.Influences) {
		if held := f.temps[o.Table]; held != nil {
			before, ok := held.columns[o.Name]
			if !ok && o.Name != Rows {
				before = held.column(o.Name)
			}
			held.columns[o.Name] = f.joined(before, o)
		}
	}
}
