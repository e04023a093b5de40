// Package parse reads as much of a statement as lineage needs. An expression is
// kept only as the list of what it refers to. Names are folded by the dialect's
// rules, and those of common table expressions are bound; no other name is
// resolved. Start at [Parser.Statements].
package parse

import "lineal/lineage/sql/internal/lex"

// A Role is how a value bears on a result. Those from Join on are indirect.
type Role uint8

// The roles.
const (
	Identity Role = iota
	Transformation
	Aggregation
	Join
	GroupBy
	Filter
	Sort
	Window
	Conditional
)

// Through returns the role of a value that had the role inner in an
// intermediate result, which is in turn used as r.
func (r Role) Through(inner Role) Role {
	if r >= Join {
		return r
	}
	return max(r, inner)
}

// A RefKind is what an expression can refer to.
type RefKind uint8

// The kinds of reference.
const (
	ColumnRef  RefKind = iota
	StarRef            // Parts is the qualifier
	RowsRef            // the rows as such, as in count(*)
	QueryRef           // the columns of Query
	ExistsRef          // the rows of Query
	WindowRef          // Parts is the window's name
	UnknownRef         // syntax that was not understood
)

// A Ref is one thing that an expression refers to.
type Ref struct {
	Kind  RefKind
	Role  Role
	Parts []string
	Query *Query
}

// An Expr is an expression.
type Expr struct {
	Refs []Ref
	// Name is what the dialect calls the result when it has no alias, if known.
	Name string
	// Ordinal is the value of an expression that is just a whole number.
	Ordinal int
}

// An Item is one entry of a select list.
type Item struct {
	Expr
	Star    bool
	Except  []string
	Replace []Item
	Rename  [][2]string
}

// A Query has one of Select, Values, Parts and Write.
type Query struct {
	With   []*CTE
	Select *Select
	Values []Expr // each column, with the references of all rows
	Parts  []Part
	Write  *Write // gives the rows of RETURNING
	Order  []Expr
}

// A Part is an operand of a set operation.
type Part struct {
	*Query
	Except, ByName bool
}

// A Select is one SELECT.
type Select struct {
	Items      []Item
	From       []From
	Where      []Expr
	Group      []Expr
	Having     []Expr // HAVING and QUALIFY
	DistinctOn []Expr
	GroupAll   bool
	Windows    map[string]Expr
}

// A CTE is a common table expression.
type CTE struct {
	Name      string
	Columns   []string
	Query     *Query
	Reads     []*Table
	Recursive bool // it is named before its own end
}

// A Table is a mention of a table, a location or a CTE.
type Table struct {
	Parts    []string
	Location bool
	CTE      *CTE
	// Target marks a mention that is no read, such as what an UPDATE changes.
	Target    bool
	Temporary bool
}

// A JoinKind is how a From is joined to those before it.
type JoinKind uint8

// The kinds of join. Left covers inner and cross joins too.
const (
	Comma JoinKind = iota
	Left
	Right
	Full
	Semi
)

// A From is one entry of a FROM clause: a Table, Query, Func or Nested join.
type From struct {
	Table   *Table
	Query   *Query
	Func    string
	Args    []Expr
	Nested  []From
	Alias   string
	Columns []string
	Lateral bool
	// Counter names the column that numbers a function's rows.
	Counter string
	// Reshaped names a clause such as PIVOT whose columns are not followed.
	Reshaped string

	Join    JoinKind
	Natural bool
	Using   []string
	On      []Expr
}

// A Write changes the rows of one table. Columns and Query are those of an
// INSERT or CREATE; From and Actions those of UPDATE, DELETE, MERGE and upserts.
type Write struct {
	Table   *Table
	Alias   string
	Columns []string
	Static  []string // partition columns given a value
	Dynamic []string // partition columns that follow Columns
	ByName  bool
	Query   *Query

	From      []From
	Where     []Expr
	Actions   []Action
	Returning []Item
}

// An Action assigns the columns of Query to Columns.
type Action struct {
	Table   *Table // nil for the Write's
	Columns []string
	Query   *Query
	Insert  bool // it sees only the source of a MERGE
	All     bool // it copies the source's columns: by name, or by place for ROW
	Row     bool
}

// A Change is one effect of DDL. Op holds the words of the public ChangeKind.
type Change struct {
	Op                    string
	Table, To             *Table
	Column, NewName, Type string
}

// A Statement is one statement. Kind holds the words of the public Kind.
type Statement struct {
	Kind     string
	Pos, End int
	Err      *lex.Error
	// Unread is where the parser skipped syntax that may bear on any column.
	Unread *lex.Error
	// Hidden says why the statement may touch tables that it does not name.
	Hidden string

	Query       *Query
	Writes      []*Write
	Reads       []*Table
	Changes     []Change
	IfNotExists bool
	// Guarded is set if a condition or the head of a routine came earlier in the text.
	Guarded bool
	// Reordered is set when columns change places.
	Reordered bool
	// Like is the table whose columns a new table takes.
	Like *Table

	// Database and Schemas are new defaults, if set. Reset restores the schemas.
	Database string
	Schemas  []string
	Reset    bool
	// Local is set if they last only until a statement that EndsTransaction.
	Local, EndsTransaction bool
}
