package sql

import (
	"slices"
	"strings"
)

// A Table is a table, a view or a location. Its names are folded as the dialect
// folds them, and parts that neither the text nor the options give are empty.
type Table struct {
	Database, Schema, Name string
	// Temporary marks a table that ends with its session.
	Temporary bool
	// Location marks a Name that is a path, a URL or a stage.
	Location bool
}

// String joins the parts with dots, without quotes.
func (t Table) String() string {
	return strings.Join(slices.DeleteFunc([]string{t.Database, t.Schema, t.Name}, func(s string) bool { return s == "" }), ".")
}

// A Column is a column of a table. Two names are special: [Star] and [Rows].
type Column struct {
	Table Table
	Name  string
}

const (
	// Star names the columns of a table whose columns are not known.
	Star = "*"
	// Rows names a table's rows as such. As a source it is what count(*) reads.
	// As an output it is what joins, filters, grouping and sorting bear on.
	Rows = ""
)

// A Subtype is how a source bears on an output, as OpenLineage names it.
type Subtype string

// The first three are direct: the source's value goes into the output.
const (
	Identity       Subtype = "IDENTITY"
	Transformation Subtype = "TRANSFORMATION"
	Aggregation    Subtype = "AGGREGATION"
	Join           Subtype = "JOIN"
	GroupBy        Subtype = "GROUP_BY"
	Filter         Subtype = "FILTER"
	Sort           Subtype = "SORT"
	Window         Subtype = "WINDOW"
	Conditional    Subtype = "CONDITIONAL"
)

// subtypes is in the order of the parser's roles.
var subtypes = [...]Subtype{Identity, Transformation, Aggregation, Join, GroupBy, Filter, Sort, Window, Conditional}

// Direct reports whether the OpenLineage type is DIRECT, not INDIRECT.
func (s Subtype) Direct() bool { return s == Identity || s == Transformation || s == Aggregation }

// A Source is the far end of a column edge.
type Source struct {
	Column
	Subtype Subtype
	// Assumed marks an edge that is not certain: the name could also belong to
	// an outer query or be an alias, and only the columns of a table that
	// [Options.Columns] does not know would tell.
	Assumed bool
}

// An Output is a column that a statement writes or returns, with its edges.
type Output struct {
	// Column has no table when the statement only returns it.
	Column
	// Position counts from 1 in the query's result. It is 0 when assigned by name.
	Position int
	Sources  []Source
	// Gap says why Sources may lack some. The column may then depend on
	// anything that the statement reads.
	Gap string
}

// Constant reports whether the column depends on no table.
func (o Output) Constant() bool { return len(o.Sources) == 0 && o.Gap == "" }

// A Kind is a class of statement.
type Kind string

// The kinds. Other moves no data, unless the statement's Gaps say that it may.
const (
	Select      Kind = "select"
	Insert      Kind = "insert"
	Update      Kind = "update"
	Delete      Kind = "delete"
	Merge       Kind = "merge"
	Copy        Kind = "copy"
	Truncate    Kind = "truncate"
	CreateTable Kind = "create table"
	CreateView  Kind = "create view"
	Alter       Kind = "alter"
	Drop        Kind = "drop"
	Other       Kind = "other"
	Invalid     Kind = "invalid"
)

// A ChangeKind is an effect of DDL on a table or view.
type ChangeKind string

// The kinds of change. A table's creation is followed by each column it lists.
const (
	TableCreated  ChangeKind = "create table"
	TableDropped  ChangeKind = "drop table"
	TableRenamed  ChangeKind = "rename table"
	TablesSwapped ChangeKind = "swap tables"
	ColumnAdded   ChangeKind = "add column"
	ColumnDropped ChangeKind = "drop column"
	ColumnRenamed ChangeKind = "rename column"
	ColumnRetyped ChangeKind = "retype column"
)

// A Change is one effect of DDL.
type Change struct {
	Kind   ChangeKind
	Table  Table
	Column string
	// Type is as written, in lower case: "numeric(10,2)". It may be empty.
	Type string
	// NewTable and NewColumn are the other names of a rename or swap.
	NewTable  Table
	NewColumn string
	// IfAbsent marks a creation that leaves alone a table that is there.
	IfAbsent bool
	// Empties marks a drop or a creation that is sure to leave none of the table's earlier
	// rows. None is sure after a condition or the head of a routine, since it may not run.
	Empties bool
}

// A Statement is the lineage of one statement. Lists keep the order of the text.
type Statement struct {
	Line int
	Kind Kind
	// Text is the statement as written, literals included.
	Text string
	// Err is an [*Error] when Kind is Invalid. No lineage is then given.
	Err error

	// Reads leaves out the table that an UPDATE, DELETE or MERGE changes,
	// unless it is named again, and those of a CTE that nothing uses.
	Reads, Writes []Table
	Changes       []Change

	// Outputs are the columns written or returned.
	Outputs []Output
	// Unplaced are columns of the query whose names in the target are not
	// known. Their Name, if any, is only the query's: it is no edge's end.
	Unplaced []Output
	// Influences has one output named [Rows] for each target whose rows are
	// joined, filtered, grouped or sorted: OpenLineage's "dataset" list.
	Influences []Output
	// Named are the columns that its expressions name, even where nothing uses their values.
	// It cannot run without them.
	Named []Column
	// Gaps says what else fell back to table level, and why.
	Gaps []string
}

// Complete reports whether the statement was resolved in full and for certain.
func (s *Statement) Complete() bool {
	doubtful := func(o Output) bool {
		return o.Gap != "" || slices.ContainsFunc(o.Sources, func(s Source) bool { return s.Assumed })
	}
	return s.Err == nil && len(s.Gaps)+len(s.Unplaced) == 0 &&
		!slices.ContainsFunc(s.Outputs, doubtful) && !slices.ContainsFunc(s.Influences, doubtful)
}

// distinct removes repeats in place, and keeps the order.
func distinct[T comparable](all []T) []T {
	kept := all[:0]
	if len(all) <= 16 {
		for _, v := range all {
			if !slices.Contains(kept, v) {
				kept = append(kept, v)
			}
		}
		return kept
	}
	seen := map[T]bool{}
	for _, v := range all {
		if !seen[v] {
			seen[v], kept = true, append(kept, v)
		}
	}
	return kept
}
