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
	// origins has the first name of each column that was there before, and moved, by that name,
	// its new one, or "" if it was dropped.
	origins, moved map[string]string
	// retyped has the columns that ALTER gave a type, and reworked those that a query may have.
	retyped, reworked map[string]bool
	// strange are the columns that ALTER names and the schema lacks.
	strange []string

	// gone is set if it is dropped, or renamed to successor.
	gone      bool
	successor string
	// remade is set if another table took its name, and vague if an ALTER was not followed.
	remade, vague bool
	// altered is set if the DDL expects it to be there.
	altered bool
}

func newFate(name sql.Table, asset *lineage.Asset) *fate {
	t := &fate{
		spelled: name, asset: asset, had: map[string]bool{}, types: map[string]string{},
		origins: map[string]string{}, moved: map[string]string{}, retyped: map[string]bool{}, reworked: map[string]bool{},
	}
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
	t.before, t.had[key], t.types[key], t.origins[key] = append(t.before, f), true, f.Type, f.Name
}

func (t *fate) become(types map[string]string) {
	t.gone, t.remade, t.types, t.reworked = false, true, types, map[string]bool{}
	clear(t.origins)
	clear(t.moved)
}

// alter takes the columns that CREATE lists, too.
func (t *fate) alter(c sql.Change, byAlter bool) {
	key := strings.ToLower(c.Column)
	_, has := t.types[key]
	if !has && !t.had[key] && !t.remade && c.Kind != sql.ColumnAdded {
		if t.note(lineage.Field{Name: c.Column}); t.asset != nil && len(t.asset.Schema) > 0 {
			t.strange = append(t.strange, c.Column)
		}
	}
	first, old := t.origins[key]
	switch c.Kind {
	case sql.ColumnAdded:
		if !has || !byAlter {
			t.types[key], t.retyped[key] = c.Type, byAlter
		}
	case sql.ColumnRetyped:
		t.types[key], t.retyped[key] = c.Type, true
	case sql.ColumnDropped:
		delete(t.types, key)
		if delete(t.origins, key); old {
			t.moved[strings.ToLower(first)] = ""
		}
	case sql.ColumnRenamed:
		kind, retyped, to := t.types[key], t.retyped[key], strings.ToLower(c.NewColumn)
		delete(t.types, key)
		t.types[to], t.retyped[to] = kind, retyped
		if delete(t.origins, key); !old {
			return
		} else if _, moved := t.moved[strings.ToLower(first)]; !moved {
			first = c.Column // as the dialect folds it
		}
		if t.origins[to], t.moved[strings.ToLower(first)] = first, c.NewColumn; first == c.NewColumn {
			delete(t.moved, to)
		}
	}
}

func (t *fate) changes() (changes []Change) {
	name := t.asset.Name
	switch {
	case t.gone && t.successor != "":
		return []Change{{Table: name, Kind: Renamed, Now: t.successor}}
	case t.gone:
		return []Change{{Table: name, Kind: Dropped}}
	case t.vague || t.remade && (t.columns == nil || len(t.asset.Schema) == 0):
		return []Change{{Table: name, Kind: Replaced}}
	}
	after, kept := slices.Sorted(maps.Keys(t.types)), map[string]bool{}
	if t.remade {
		after = t.columns
	}
	for _, column := range after {
		kept[strings.ToLower(column)] = true
	}
	for _, f := range t.before {
		key := strings.ToLower(f.Name)
		c := Change{Table: name, Column: f.Name, Kind: Retyped, Was: f.Type, Now: t.types[key], altered: !t.remade}
		switch to, moved := t.moved[key]; {
		case to != "":
			c.Kind, c.Was, c.Now = Renamed, "", to
		case moved || !kept[key]: // another column of its name does not have its values
			c.Kind, c.Now = Dropped, ""
		case !t.isRetyped(key, f.Type):
			continue
		}
		changes = append(changes, c)
	}
	for _, column := range after {
		if key := strings.ToLower(column); !t.had[key] && t.origins[key] == "" {
			changes = append(changes, Change{Table: name, Column: column, Kind: Added, Now: t.types[key]})
		}
	}
	return changes
}

// isRetyped takes a type that ALTER gives to differ from one that is not wholly known, as an
// enum's is not.
func (t *fate) isRetyped(key, was string) bool {
	switch now := t.types[key]; {
	case now == "":
		return t.reworked[key]
	case t.retyped[key] && (was == "" || strings.Contains(now, "'")):
		return true
	default:
		return was != "" && !sameType(was, now)
	}
}
