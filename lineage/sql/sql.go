// Package sql finds the table and column lineage of SQL text. It never guesses:
// what it cannot resolve stays at table level, with the reason.
//
// Start at [Analyze]. [Fold] takes temporary tables out of its answer, and
// [Normalize] groups the statements of a query log.
package sql

import (
	"errors"
	"fmt"
	"strings"

	"lineal/lineage/sql/internal/lex"
	"lineal/lineage/sql/internal/parse"
)

// A Dialect decides how text is quoted and how names are compared. The zero
// value is ANSI.
type Dialect string

// The dialects.
const (
	ANSI      Dialect = "ansi"
	Postgres  Dialect = "postgres"
	MySQL     Dialect = "mysql"
	DuckDB    Dialect = "duckdb"
	Spark     Dialect = "spark"
	Hive      Dialect = "hive"
	Snowflake Dialect = "snowflake"
	BigQuery  Dialect = "bigquery"
	TSQL      Dialect = "tsql"
)

// ParseDialect accepts the names of dialects, and the names that dbt adapters
// and events use for them and their close kin.
func ParseDialect(name string) (Dialect, error) {
	switch d := Dialect(strings.ToLower(name)); d {
	case ANSI, Postgres, MySQL, DuckDB, Spark, Hive, Snowflake, BigQuery, TSQL:
		return d, nil
	case "", "generic", "trino", "presto", "athena":
		return ANSI, nil
	case "postgresql", "redshift", "greenplum":
		return Postgres, nil
	case "mariadb":
		return MySQL, nil
	case "sparksql", "databricks":
		return Spark, nil
	case "t-sql", "mssql", "sqlserver", "synapse", "fabric":
		return TSQL, nil
	}
	return "", fmt.Errorf("unknown SQL dialect %q: choose ansi, postgres, mysql, duckdb, spark, hive, snowflake, bigquery or tsql", name)
}

// scan prepares text for reading.
func (d Dialect) scan(text string) (*lex.Scanner, error) {
	d, err := ParseDialect(string(d))
	if err != nil {
		return nil, err
	}
	if len(text) <= lex.MaxText {
		text = lex.Decode(text)
	}
	if len(text) > lex.MaxText {
		return nil, fmt.Errorf("the SQL text is longer than %d GiB: %w", lex.MaxText>>30, ErrLimit)
	}
	rules := lex.ANSI
	for _, known := range [...]Dialect{ANSI, Postgres, MySQL, DuckDB, Spark, Hive, Snowflake, BigQuery, TSQL} {
		if known == d {
			break
		}
		rules <<= 1 // both lists are in one order
	}
	return lex.NewScanner(text, rules), nil
}

// Options say where the text runs. Names are given as the database stores them.
type Options struct {
	Dialect Dialect
	// Database and Schema complete the names of tables. Either may be empty.
	Database, Schema string
	// Columns returns all the columns of a table in order, or nil if they are
	// not known. It may be nil. What the text itself defines comes first.
	Columns func(Table) []string
	// Defined, if set, is told the columns that DDL leaves a table with, or nil if
	// the table is gone or they are not all known. It must not change them.
	Defined func(Table, []string)
	// Target, if it has a name, is the table that a bare query defines.
	Target Table
}

// ErrLimit is the class of errors for text that is past a limit.
var ErrLimit = errors.New("past a limit")

// An Error says why a statement was not read. It quotes no literal.
type Error struct {
	Line  int
	Cause string
	limit bool
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Cause) }

// Is reports whether e belongs to [ErrLimit].
func (e *Error) Is(class error) bool { return e.limit && class == ErrLimit }

// Analyze returns the lineage of each statement of text, which is UTF-8 or
// UTF-16. A statement sees the tables and defaults that earlier ones set up.
// A bad statement has its own Err and does not stop the rest: Analyze fails only
// for an unknown dialect or a text over 1 GiB.
func Analyze(text string, o Options) ([]Statement, error) {
	scanner, err := o.Dialect.scan(text)
	if err != nil {
		return nil, err
	}
	s := newScript(parse.New(scanner), o)
	var all []Statement
	for scanner.Next() {
		for _, tree := range s.parser.Statements() {
			all = append(all, s.statement(tree))
		}
	}
	return all, nil
}

// ParseTable reads the name of a table as SQL spells it, such as dbt's
// relation_name, and returns the Table that [Analyze] would.
func ParseTable(name string, o Options) (Table, error) {
	scanner, err := o.Dialect.scan(name)
	if err != nil {
		return Table{}, err
	}
	s := newScript(parse.New(scanner), o)
	t, fault := s.parser.TableName()
	if fault != nil {
		return Table{}, fmt.Errorf("table name %q: %s", name, fault.Cause)
	}
	return s.qualify(t), nil
}
