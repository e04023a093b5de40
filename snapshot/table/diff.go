package table

import (
	"cmp"
	"context"
	"errors"
	"slices"
)

// DiffOptions say how two tables are compared.
type DiffOptions struct {
	Options
	// Key names the columns that tell rows apart. It defaults to the one that commit
	// recorded, unless NoKey is set. With none, the tables are compared as multisets.
	Key   []string
	NoKey bool
	// Samples is how many rows of each sort are shown.
	Samples int
}

// A Diff is how two tables differ. Neither the order of rows and columns nor the format counts.
type Diff struct {
	Key  []string `json:"key"`
	Rows struct {
		Old       int64 `json:"old"`
		New       int64 `json:"new"`
		Added     int64 `json:"added"`
		Removed   int64 `json:"removed"`
		Changed   int64 `json:"changed"`
		Unchanged int64 `json:"unchanged"`
	} `json:"rows"`
	// Columns lists names. Rows are compared only in the columns that both tables have.
	Columns struct {
		Added   []string `json:"added"`
		Removed []string `json:"removed"`
		Retyped []string `json:"retyped"`
		// Changed are those that differ in a changed row. With no key, they are those whose
		// values differ as a multiset, provided that the tables have as many rows.
		Changed []string `json:"changed"`
	} `json:"columns"`
	// Moves has each column of both tables, the one that moved most first.
	Moves []Move `json:"distributions"`
	// Duplicates are the keys that several rows of one table have. Equal rows among
	// those are unchanged; if one is then left on each side it is changed, and otherwise
	// all are removed and added.
	Duplicates struct {
		Old Duplicates `json:"old"`
		New Duplicates `json:"new"`
	} `json:"duplicates"`
	// Samples are the first rows of each sort.
	Samples struct {
		Added   []Sample `json:"added"`
		Removed []Sample `json:"removed"`
		Changed []Sample `json:"changed"`
	} `json:"samples"`
}

// Duplicates counts the Keys that several rows have, and those Rows. Samples has the
// first rows of some, with only their keys.
type Duplicates struct {
	Keys    int64    `json:"keys"`
	Rows    int64    `json:"rows"`
	Samples []Sample `json:"samples"`
}

// A Sample is a row that differs. Its number in a table that lacks it is 0.
type Sample struct {
	OldRow int64     `json:"old_row,omitempty"`
	NewRow int64     `json:"new_row,omitempty"`
	Key    []*string `json:"key"`
	// Fields has all the columns of an added or removed row, and those that differ of a changed one.
	Fields []Field `json:"fields"`
}

// A Field is a row's value in one column, before and after. Null is nil.
type Field struct {
	Column string  `json:"column"`
	Old    *string `json:"old"`
	New    *string `json:"new"`
}

// Differs reports whether any row or column does.
func (d *Diff) Differs() bool {
	return d.Rows.Added+d.Rows.Removed+d.Rows.Changed > 0 || len(d.Columns.Added)+len(d.Columns.Removed)+len(d.Columns.Retyped) > 0
}

// The sides of a comparison.
const (
	before = iota
	after
)

// A comparison is one Compare under way.
type comparison struct {
	DiffOptions
	sides [2]side
	// names are the columns of both, and key indexes those that tell rows apart: all, if not keyed.
	names []string
	key   []int
	keyed bool
	// strict is set unless one side is a CSV.
	strict bool
	diff   *Diff
}

type side struct {
	*Table
	// read lists the table's columns: those of both, then its own.
	read      []int
	summaries []summary
}

// Compare reads each table once, and again only where their text differs. What does
// not fit in memory goes to a scratch file, at about 33 bytes a row.
func Compare(ctx context.Context, old, new Source, opts DiffOptions) (_ *Diff, err error) {
	c := &comparison{DiffOptions: opts, diff: &Diff{}}
	for i, s := range []Source{old, new} {
		if c.sides[i].Table, err = Open(ctx, s, opts.Options); err != nil {
			return nil, err
		}
	}
	c.strict = (c.sides[before].formats|c.sides[after].formats)&csv == 0
	if err := cmp.Or(c.matchColumns(), c.chooseKey(ctx)); err != nil {
		return nil, err
	}
	suspects := old.NewSorter()
	defer suspects.Close()
	repeated, err := c.sift(ctx, suspects)
	if err != nil {
		return nil, err
	}
	found, err := c.settle(ctx, suspects)
	if err != nil {
		return nil, err
	}
	c.describe(found)
	return c.diff, c.show(ctx, found, repeated)
}

func (c *comparison) matchColumns() error {
	old, new, columns := &c.sides[before], &c.sides[after], &c.diff.Columns
	columns.Added, columns.Removed, columns.Retyped, columns.Changed = []string{}, []string{}, []string{}, []string{}
	var oldOwn, newOwn []int
	for i, name := range old.columns {
		if j := slices.Index(new.columns, name); j >= 0 {
			c.names, old.read, new.read = append(c.names, name), append(old.read, i), append(new.read, j)
		} else {
			columns.Removed, oldOwn = append(columns.Removed, name), append(oldOwn, i)
		}
	}
	for j, name := range new.columns {
		if !slices.Contains(new.read, j) {
			columns.Added, newOwn = append(columns.Added, name), append(newOwn, j)
		}
	}
	if old.read, new.read = append(old.read, oldOwn...), append(new.read, newOwn...); len(c.names) == 0 && oldOwn != nil && newOwn != nil {
		return &Error{
			File: new.source.String(), Reason: "it shares no column with " + old.source.String(),
			Next: "lineal profile shows the columns of each; if they have no header, pass --header no",
		}
	}
	return nil
}

func (c *comparison) chooseKey(ctx context.Context) (err error) {
	names := c.Key
	for i := after; i >= before && len(names) == 0 && !c.NoKey; i-- {
		names = c.sides[i].source.Key(ctx)
	}
	c.diff.Key = []string{}
	if len(names) > 0 && len(c.names) > 0 {
		var columns []int
		columns, err = c.sides[before].Select(names...)
		for _, column := range columns {
			c.key, c.diff.Key = append(c.key, slices.Index(c.sides[before].read, column)), append(c.diff.Key, c.sides[before].columns[column])
			if c.key[len(c.key)-1] >= len(c.names) {
				err = c.sides[after].lacks(c.sides[before].columns[column])
			}
		}
	}
	if errors.Is(err, ErrNoColumn) && len(c.Key) == 0 {
		if c.Warn != nil {
			c.Warn("rows are compared whole, not by the recorded key: " + err.Error())
		}
		c.key, c.diff.Key, err = nil, []string{}, nil
	}
	if c.keyed = len(c.key) > 0; !c.keyed {
		for i := range c.names {
			c.key = append(c.key, i)
		}
	}
	return err
}

func (c *comparison) describe(found *findings) {
	d := c.diff
	d.Rows.Added, d.Rows.Removed, d.Rows.Changed = found.only[after], found.only[before], found.changed
	d.Rows.Unchanged, d.Moves = d.Rows.Old-d.Rows.Removed-d.Rows.Changed, []Move{}
	for i, name := range c.names {
		old, new := c.sides[before].summaries[i], c.sides[after].summaries[i]
		d.Moves = append(d.Moves, Move{name, found.cells[i], shift(old, new, d.Rows.Old, d.Rows.New), old.Column, new.Column})
		if found.cells[i] > 0 || !c.keyed && d.Rows.Old == d.Rows.New && found.sums[i] != 0 {
			d.Columns.Changed = append(d.Columns.Changed, name)
		}
		if old.kind != new.kind && old.kind != null && new.kind != null && !c.standsFor(before, i, found) && !c.standsFor(after, i, found) {
			d.Columns.Retyped = append(d.Columns.Retyped, name)
		}
	}
	slices.SortStableFunc(d.Moves, func(a, b Move) int { return cmp.Compare(b.score(d.Rows.Old), a.score(d.Rows.Old)) })
}

// standsFor reports whether a column's type on one side may be only how a poorer
// format writes that of the other.
func (c *comparison) standsFor(i, column int, found *findings) bool {
	own, other := c.sides[i], c.sides[1-i]
	from, to := own.summaries[column].kind, other.summaries[column].kind
	switch {
	case own.formats >= other.formats:
		return false
	case from == integer && to == number, from == date && to == timestamp:
		return true
	case own.formats == csv && from == plainText && (to.family() == structure || to == binaryText):
		return true
	}
	return to == plainText && (own.formats == csv || from.family() == timestamp) && found.cells[column] == 0
}
