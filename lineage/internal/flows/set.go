package flows

import (
	"fmt"
	"slices"
	"strings"

	"lineal/lineage/sql"
)

// maxRepeated bounds the text of a statement, times the further tables that it writes. Each
// of them is given all that it reads.
const maxRepeated = 32 << 20

// A Set gathers statements into one flow for each table that they write.
type Set struct {
	Flows []*Flow

	catalog *Catalog
	// places has the index of the flow into each table, and readers the other tables that
	// are made from each.
	places  map[sql.Table]int
	readers map[sql.Table]map[sql.Table]bool
	sources map[sql.Table][]sql.Table
}

// NewSet returns an empty set.
func NewSet(c *Catalog) *Set {
	return &Set{catalog: c, places: map[sql.Table]int{}, readers: map[sql.Table]map[sql.Table]bool{}, sources: map[sql.Table][]sql.Table{}}
}

// Into returns the flow into a table, making it if need be.
func (s *Set) Into(t sql.Table) *Flow {
	if _, ok := s.places[t]; !ok {
		s.places[t], s.Flows = len(s.Flows), append(s.Flows, newFlow(s.catalog, t))
	}
	return s.Flows[s.places[t]]
}

func (s *Set) link(from, to sql.Table) {
	if s.readers[from] == nil {
		s.readers[from] = map[sql.Table]bool{}
	}
	if from != to && !s.readers[from][to] {
		s.readers[from][to], s.sources[to] = true, append(s.sources[to], from)
	}
}

// forget ends the flow into a table.
func (s *Set) forget(t sql.Table) {
	i, ok := s.places[t]
	if !ok {
		return
	}
	for _, from := range s.sources[t] {
		delete(s.readers[from], t)
	}
	last := s.Flows[len(s.Flows)-1]
	s.Flows[i], s.places[last.Target] = last, i
	s.Flows = s.Flows[:len(s.Flows)-1]
	delete(s.places, t)
	delete(s.sources, t)
}

// drop keeps the flow into a table that another is made from, since data went through it.
func (s *Set) drop(t sql.Table) {
	if len(s.readers[t]) == 0 {
		s.forget(t)
	}
}

// redefine ends the flow into a view, unless a table was filled straight from it.
func (s *Set) redefine(view sql.Table) {
	for reader := range s.readers[view] {
		if !s.Into(reader).View {
			return
		}
	}
	s.forget(view)
}

// Add takes a valid statement whose temporary tables were folded away. It returns what
// a user should be told of the lineage that is missing.
func (s *Set) Add(st sql.Statement) (notes []string) {
	if st.Kind == sql.Alter || st.Kind == sql.Drop {
		return s.alter(st)
	}
	for _, c := range st.Changes {
		if c.Kind == sql.TableCreated && !c.IfAbsent && st.Kind == sql.CreateView {
			s.redefine(c.Table)
		} else if c.Empties {
			s.drop(c.Table)
		}
	}
	if (len(st.Writes)-1)*len(st.Text) > maxRepeated {
		return []string{fmt.Sprintf("lineage is missing: a statement of this length cannot be followed into %d tables", len(st.Writes))}
	}
	isView := st.Kind == sql.CreateView
	if len(st.Writes) == 0 || !isView && st.Kind != sql.Select && !movesData(st) && !fillsColumns(st) {
		// Columns that are not known matter only if something flows into them.
		for _, gap := range st.Gaps {
			if !strings.HasPrefix(gap, "the columns of ") {
				notes = append(notes, "lineage may be missing: "+gap)
			}
		}
		return notes
	}
	text, _ := sql.Normalize(st.Text, s.catalog.Dialect) // past a limit, there is no text to keep
	for _, t := range st.Writes {
		if t.Temporary {
			notes = append(notes, fmt.Sprintf("lineage is missing: the temporary table %s is too costly to follow", t))
			continue
		}
		f := s.Into(t)
		f.View = isView || f.View && st.Kind != sql.CreateTable
		if f.addText(text); isView || st.Kind == sql.CreateTable || st.Kind == sql.Select {
			f.definition = Definition(text)
		} else if movesData(st) {
			f.definition = ""
		}
		for _, from := range st.Reads {
			s.link(from, t)
		}
		if note := f.add(st); note != "" {
			notes = append(notes, note)
		}
	}
	return notes
}

func movesData(st sql.Statement) bool {
	return len(st.Reads) > 0 || slices.ContainsFunc(slices.Concat(st.Outputs, st.Influences), func(o sql.Output) bool { return !o.Constant() })
}

// fillsColumns reports whether a statement is sure to write certain columns. Though it may give
// them only constants, it fails once they are gone.
func fillsColumns(st sql.Statement) bool {
	return (st.Kind == sql.Insert || st.Kind == sql.Update || st.Kind == sql.Merge) && len(st.Outputs) > 0 &&
		!slices.ContainsFunc(st.Writes, func(t sql.Table) bool { return t.Temporary || doubt(st, t) != "" })
}

// alter takes a table's rename as a flow. To join the names would make one asset of all
// the tables that ever took turns under a name.
func (s *Set) alter(st sql.Statement) (notes []string) {
	move := func(from, to sql.Table, how string) {
		f := s.Into(to)
		f.Read(from)
		s.link(from, to)
		f.Vague = true
		notes = append(notes, fmt.Sprintf("%s stays at table level: "+how, to, from))
	}
	const renamed, exchanged = "it is %s under a new name", "it has exchanged a partition with %s"
	if len(st.Changes) == 0 && len(st.Reads) == 1 && len(st.Writes) == 1 {
		move(st.Reads[0], st.Writes[0], exchanged)
	}
	for _, c := range st.Changes {
		switch _, filled := s.places[c.Table]; {
		case c.Empties:
			s.drop(c.Table)
		case c.Kind == sql.TableRenamed:
			move(c.Table, c.NewTable, renamed)
		case c.Kind == sql.TablesSwapped:
			move(c.Table, c.NewTable, renamed)
			move(c.NewTable, c.Table, renamed)
		case c.Kind == sql.ColumnRenamed && filled:
			s.Into(c.Table).rename(c.Column, c.NewColumn)
		}
	}
	return notes
}
