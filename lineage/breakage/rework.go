package breakage

import (
	"slices"
	"strings"

	"lineal/lineage"
	"lineal/lineage/internal/flows"
	"lineal/lineage/sql"
)

// rework notes the columns whose types a query may change, given its normalized text. None
// changes if the query is the one that made the table before, nor does a copy of the same columns.
func (m *migration) rework(t *fate, st sql.Statement, text string) {
	var before []lineage.Writer
	if t.asset != nil && m.err == nil {
		before, m.err = m.graph.WritersOf(m.ctx, t.asset.Name, lineage.Query{})
	}
	if definition := flows.Definition(text); slices.ContainsFunc(before, func(w lineage.Writer) bool { return w.Columns.Definition == definition }) {
		return
	}
	for _, o := range st.Outputs {
		now := m.copied(o)
		same := now != nil && slices.ContainsFunc(before, func(w lineage.Writer) bool {
			sources, _ := sourcesIn(w.Columns, o.Name)
			return slices.Equal(now, copiedBefore(sources))
		})
		// A copy of the table's own column, as when it is rebuilt, has the type that it had.
		own := t.asset != nil && slices.Equal(now, []string{copyOf(t.asset.Name, o.Name)})
		t.reworked[strings.ToLower(o.Name)] = !same && !own
	}
}

func copyOf(table lineage.Name, column string) string {
	return table.Name + "\x00" + strings.ToLower(column)
}

// copied returns the columns that an output is a plain copy of, in order, or nil.
func (m *migration) copied(o sql.Output) (all []string) {
	for _, s := range o.Sources {
		from := m.table(s.Table).asset
		if s.Subtype != sql.Identity || from == nil || o.Gap != "" {
			return nil
		}
		all = append(all, copyOf(from.Name, s.Name))
	}
	slices.Sort(all)
	return all
}

func copiedBefore(sources []lineage.Source) (all []string) {
	for _, s := range sources {
		computed := func(t lineage.Transformation) bool { return t.Subtype != string(sql.Identity) && t.Subtype != "PARSED" }
		if s.Transformations == nil || slices.ContainsFunc(s.Transformations, computed) {
			return nil
		}
		all = append(all, copyOf(s.Name, s.Column))
	}
	slices.Sort(all)
	return all
}
