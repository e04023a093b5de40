// Package lex cuts SQL text into statements and tokens. Start at [Scanner].
package lex

// A Dialect is a set of dialects, one bit each, so that a rule can name all
// those it holds for.
type Dialect uint16

// The dialects.
const (
	ANSI Dialect = 1 << iota
	Postgres
	MySQL
	DuckDB
	Spark
	Hive
	Snowflake
	BigQuery
	TSQL
)

// The dialects in which each rule holds.
const (
	// ExactQuotes: the case of a quoted name matters.
	ExactQuotes = ANSI | Postgres | Snowflake
	// ExactTables: the case of a table's name matters, quoted or not.
	ExactTables = MySQL | BigQuery
	// TwoLevels: what is called a database is the schema of a table.
	TwoLevels = MySQL | Spark | Hive

	doubleQuotedStrings = MySQL | Spark | Hive | BigQuery
	backslashEscapes    = doubleQuotedStrings | Snowflake
	nestedComments      = ANSI | Postgres | DuckDB | Spark | TSQL
	hashComments        = MySQL | BigQuery
	dollarStrings       = ANSI | Postgres | DuckDB | Snowflake
)

// In reports whether d is one of set.
func (d Dialect) In(set Dialect) bool { return d&set != 0 }
