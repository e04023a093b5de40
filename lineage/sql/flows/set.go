package flows

import (
	"fmt"
	"slices"
	"strings"

	"lineal/lineage/sql"
)

// A Set gathers statements into one flow for each table that they write.
type Set struct {
	// Flows are in the order of the text.
	Flows []*Flow

	catalog  *Catalog
	byTarget map[sql.Table]*Flow
}

// NewSet returns an empty set.
func NewSet(c *Catalog) *Set { return &Set{catalog: c, byTarget: map[sql.Table]*Flow{}} }

// Into returns the flow into a table, making it if need be.
func (s *Set) Into(t sql.Table) *Flow {
	if s.byTarget[t] == nil {
		s.byTarget[t] = newFlow(s.catalog, t)
		s.Flows = append(s.Flows, s.byTarget[t])
	}
	return s.byTarget[t]
}

// Add takes a valid statement whose temporary tables were folded away. It returns what
// a user should be told of the lineage that is missing.
func (s *Set) Add(st sql.Statement) (notes []string) {
	if st.Kind == sql.Alter || st.Kind == sql.Drop {
		return s.alter(st)
	}
	isView := st.Kind == sql.CreateView
	if len(st.Writes) == 0 || !isView && st.Kind != sql.Select && !movesData(st) {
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
		if isView {
			*f = *newFlow(s.catalog, t)
			f.View = true
		}
		f.addText(text)
		if why := f.add(st); why != "" {
			notes = append(notes, fmt.Sprintf("%s stays at table level: %s", s.catalog.Name(t).Name, why))
		}
	}
	return notes
}

func movesData(st sql.Statement) bool {
	return len(st.Reads) > 0 || slices.ContainsFunc(slices.Concat(st.Outputs, st.Influences), func(o sql.Output) bool { return !o.Constant() })
}

// alter takes a table's rename as a flow. To join the names would make one asset of all
// the tables that ever took turns under a name.
func (s *Set) alter(st sql.Statement) (notes []string) {
	move := func(from, to sql.Table) {
		f := s.Into(to)
		f.Read(from)
		f.Vague = true
		notes = append(notes, fmt.Sprintf("%s stays at table level: it is %s under a new name", to, from))
	}
	for _, c := range st.Changes {
		switch f := s.byTarget[c.Table]; {
		case c.Kind == sql.TableRenamed:
			move(c.Table, c.NewTable)
		case c.Kind == sql.TablesSwapped:
			move(c.Table, c.NewTable)
			move(c.NewTable, c.Table)
		case c.Kind == sql.ColumnRenamed && f != nil:
			f.rename(c.Column, c.NewColumn)
		}
	}
	return notes
}

// doubt says why the columns that a statement writes to a table are not certain, if so.
func doubt(st sql.Statement, target sql.Table) string {
	if len(st.Gaps) > 0 {
		return st.Gaps[0]
	}
	if i := slices.IndexFunc(st.Reads, func(t sql.Table) bool { return t.Temporary }); i >= 0 {
		return fmt.Sprintf("what the temporary table %s holds is not known", st.Reads[i])
	}
	if slices.ContainsFunc(st.Unplaced, func(o sql.Output) bool { return o.Table == target }) {
		return "the name of one of its columns is not known"
	}
	for _, o := range slices.Concat(st.Outputs, st.Influences) {
		if o.Table != target {
			continue
		} else if o.Gap != "" {
			return o.Gap
		} else if o.Name == sql.Star {
			return "the columns that * stands for are not known"
		}
		for _, from := range o.Sources {
			if from.Assumed {
				return fmt.Sprintf("%s may not be a column of %s, whose columns are not known", from.Name, from.Table)
			}
		}
	}
	return ""
}
