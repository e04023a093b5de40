package flows

import (
	"cmp"
	"fmt"
	"slices"

	"lineal/lineage/sql"
)

// doubt says why none of the columns that a statement writes to a table is certain, if so.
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
		if o.Table == target && o.Name == sql.Star {
			return cmp.Or(o.Gap, "the columns that * stands for are not known")
		} else if o.Table == target && o.Name == sql.Rows && doubtOf(o) != "" {
			return doubtOf(o)
		}
	}
	return ""
}

// doubtOf says why the sources of one output are not certain, if so.
func doubtOf(o sql.Output) string {
	if i := slices.IndexFunc(o.Sources, func(s sql.Source) bool { return s.Assumed }); i >= 0 && o.Gap == "" {
		return fmt.Sprintf("%s may not be a column of %s, whose columns are not known", o.Sources[i].Name, o.Sources[i].Table)
	}
	return o.Gap
}
