package breakage

import (
	"maps"
	"slices"
	"strings"

	"lineal/lineage"
	"lineal/lineage/sql"
)

// A fate is what becomes of the table of one name. Its maps are by columns in lower case.
type fate struct {
	spelled sql.Table
	// asset is nil if the graph does not know the table.
	asset *lineage.Asset
	// before has its schema, and the columns that ALTER shows it to have had besides.
	before []lineage.Field
	had    map[string]bool
	// types has each column that it is known to have now, and columns all of them, or nil.
	types   map[string]string
	columns []string
	// renamed has new names, and retyped the columns that ALTER gave a type.
	renamed map[string]string
	retyped map[string]bool

	// gone is set if it is dropped, or renamed to successor.
	gone      bool
	successor string
	// remade is set if another table took its name, and vague if an ALTER was not followed.
	remade, vague bool
	// altered is set if the DDL expects it to be there.
	altered bool
}

func newFate(name sql.Table, asset *lineage.Asset) *fate {
	t := &fate{spelled: name, asset: asset, had: map[string]bool{}, types: map[string]string{}, renamed: map[string]string{}, retyped: map[string]bool{}}
	if asset == nil {
		return t
	}
	for _, f := range asset.Schema {
		// A field inside a column goes with that.
		if outer, _, nested := strings.Cut(strings.ToLower(f.Name), "."); !nested || !t.had[outer] {
			t.note(f)
			t.columns = append(t.columns, f.Name)
		}
	}
	return t
}

func (t *fate) note(f lineage.Field) {
	key := strings.ToLower(f.Name)
	t.before, t.had[key], t.types[key] = append(t.before, f), true, f.Type
}

func (t *fate) become(types map[string]string) { t.gone, t.remade, t.types = false, true, types }

// alter takes the columns that CREATE lists, too.
func (t *fate) alter(c sql.Change, byAlter bool) {
	key := strings.ToLower(c.Column)
	_, has := t.types[key]
	if !has && !t.had[key] && !t.remade && c.Kind != sql.ColumnAdded {
		t.note(lineage.Field{Name: c.Column})
	}
	switch c.Kind {
	case sql.ColumnAdded:
		if !has || !byAlter {
			t.types[key], t.retyped[key] = c.Type, byAlter
		}
	case sql.ColumnRetyped:
		t.types[key], t.retyped[key] = c.Type, true
	case sql.ColumnDropped:
		delete(t.types, key)
	case sql.ColumnRenamed:
		kind := t.types[key]
		delete(t.types, key)
		t.types[strings.ToLower(c.NewColumn)], t.renamed[key] = kind, c.NewColumn
	}
}

func (t *fate) changes() []Change {
	name := t.asset.Name
	switch {
	case t.gone && t.successor != "":
		return []Change{{Table: name, Kind: Renamed, Now: t.successor}}
	case t.gone:
		return []Change{{Table: name, Kind: Dropped}}
	case t.vague || t.remade && (t.columns == nil || len(t.asset.Schema) == 0):
		return []Change{{Table: name, Kind: Replaced}}
	}
	after := slices.Sorted(maps.Keys(t.types))
	if t.remade {
		after = t.columns
	}
	spellings := map[string]string{}
	for _, f := range t.before {
		spellings[strings.ToLower(f.Name)] = f.Name
	}
	var fields []lineage.Field
	for _, column := range after {
		key := strings.ToLower(column)
		if fields = append(fields, lineage.Field{Name: column, Type: t.types[key]}); t.had[key] {
			fields[len(fields)-1].Name = spellings[key]
		}
	}
	// A type that ALTER gives differs from one that is not known.
	const unknown = "an unknown type"
	before := slices.Clone(t.before)
	for i, f := range before {
		if f.Type == "" && t.retyped[strings.ToLower(f.Name)] {
			before[i].Type = unknown
		}
	}
	changes, successors := Between(name, before, fields), map[string]bool{}
	for i, c := range changes {
		if c.Was == unknown {
			changes[i].Was = ""
		}
		if to := t.renamed[strings.ToLower(c.Column)]; c.Kind == Dropped && to != "" {
			changes[i].Kind, changes[i].Was, changes[i].Now, successors[strings.ToLower(to)] = Renamed, "", to, true
		}
	}
	return slices.DeleteFunc(changes, func(c Change) bool { return c.Kind == Added && successors[strings.ToLower(c.Column)] })
}
