package sql

import (
	"slices"

	"lineal/lineage/sql/internal/lex"
	"lineal/lineage/sql/internal/parse"
)

// applyChanges reports the effects of DDL, and lets later statements see them.
func (r *resolver) applyChanges() {
	for _, c := range r.tree.Changes {
		t := r.named(c.Table)
		change := Change{Kind: ChangeKind(c.Op), Table: t.Table, Column: c.Column, Type: c.Type, NewColumn: c.NewName}
		switch change.Kind {
		case TableCreated:
			change.IfAbsent = r.tree.IfNotExists
			change.Empties = !r.tree.Guarded && !change.IfAbsent && !slices.Contains(r.out.Reads, t.Table)
			r.create(t)
		case TableDropped:
			change.Empties = !r.tree.Guarded
			t.forget()
		case TableRenamed:
			to := r.table(r.newName(t.Table, c.To))
			if change.NewTable = to.Table; to != t {
				to.columns, to.exists = t.columns, true
				t.forget()
			}
		case TablesSwapped:
			other := r.named(c.To)
			change.NewTable, t.columns, other.columns = other.Table, other.columns, t.columns
		default:
			if r.out.Kind == Alter {
				r.alter(t, change)
			}
		}
		r.out.Changes = append(r.out.Changes, change)
	}
	if r.out.Kind == Alter && (r.tree.Reordered || r.tree.Unread != nil) {
		for _, name := range r.out.Writes {
			r.table(name).columns = []string{Star}
		}
	}
}

func (t *table) forget() { t.columns, t.exists = []string{Star}, false }

// newName completes the new name of a table. A bare one keeps the table's
// schema, except where it is known to move to the default one.
func (r *resolver) newName(old Table, to *parse.Table) Table {
	if len(to.Parts) == 1 && (old.Temporary || !r.dialect.In(lex.MySQL|lex.Snowflake|lex.Hive)) {
		old.Name = to.Parts[0]
		return old
	}
	return r.qualify(to)
}

func (r *resolver) create(t *table) {
	if r.tree.IfNotExists && t.exists {
		return
	}
	var listed []string
	for _, c := range r.tree.Changes[1:] {
		listed = append(listed, c.Column)
	}
	switch query := r.tree.Writes[0].Query != nil; {
	case r.tree.Unread != nil:
		t.columns = nil
	case query:
		t.columns = r.created
	case r.tree.Like != nil && listed == nil:
		t.columns = r.named(r.tree.Like).columns
	case r.tree.Like != nil:
		t.columns = append([]string{Star}, listed...)
	default:
		t.columns = listed
	}
	if t.exists = true; len(t.columns) == 0 {
		t.columns = []string{Star}
	}
}

// alter copies the columns, which a table made LIKE this one shares.
func (r *resolver) alter(t *table, c Change) {
	if r.steps -= len(t.columns) / 8; r.steps < 0 {
		t.columns = []string{Star}
		return
	}
	columns := slices.Clone(t.columns)
	switch i := slices.Index(columns, c.Column); {
	case c.Kind == ColumnAdded && i < 0:
		columns = append(columns, c.Column)
	case c.Kind == ColumnDropped && i >= 0:
		columns = slices.Delete(columns, i, i+1)
	case c.Kind == ColumnRenamed && i >= 0:
		columns[i] = c.NewColumn
	}
	t.columns = columns
}
