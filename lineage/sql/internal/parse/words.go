package parse

import (
	"strings"

	"lineal/lineage/sql/internal/lex"
)

// niladic reports whether a word is a value, and so not a column.
func (p *Parser) niladic(w string) bool {
	switch w {
	case "null", "true", "false", "default", "current_date", "current_time", "current_timestamp", "current_user",
		"session_user", "system_user", "current_role", "current_catalog", "current_schema", "localtime", "localtimestamp":
		return true
	case "unknown", "json":
		return p.word(-1) == "is" || p.word(-2) == "is"
	case "user":
		return p.Dialect.In(lex.Postgres | lex.TSQL)
	case "sysdate":
		return p.Dialect.In(lex.ANSI | lex.Postgres)
	}
	return false
}

// isTypeName lists the types that stand before a literal.
func isTypeName(w string) bool {
	switch w {
	case "date", "time", "timestamp", "timestamptz", "timestamp_ntz", "timestamp_ltz", "datetime",
		"json", "numeric", "bignumeric", "decimal", "uuid":
		return true
	}
	return false
}

func isAggregate(name string) bool {
	switch name {
	case "count", "sum", "avg", "min", "max", "mean", "median", "mode", "any_value", "every", "corr", "variance",
		"countif", "count_if", "count_big", "listagg", "group_concat", "collect_list", "collect_set", "list",
		"bool_and", "bool_or", "bit_and", "bit_or", "bit_xor", "logical_and", "logical_or", "min_by", "max_by",
		"arg_min", "arg_max", "first", "last", "skewness", "kurtosis", "hll", "xmlagg", "json_arrayagg", "json_objectagg":
		return true
	}
	for _, prefix := range [...]string{"stddev", "stdev", "var_", "covar_", "regr_", "percentile", "quantile", "approx_"} {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return strings.HasSuffix(name, "_agg")
}

func isDatePart(w string) bool {
	switch strings.TrimSuffix(w, "s") {
	case "year", "quarter", "month", "week", "day", "hour", "minute", "second", "millisecond", "microsecond",
		"nanosecond", "dayofweek", "dayofyear", "dayofmonth", "weekday", "isoweek", "iso_week", "isoyear", "epoch",
		"epoch_second", "epoch_millisecond", "year_month", "day_hour", "day_minute", "day_second", "hour_minute",
		"hour_second", "minute_second", "yy", "yyyy", "qq", "q", "mm", "m", "wk", "ww", "dd", "d", "dw", "dy",
		"hh", "mi", "n", "s", "", "y", "w", "h", "mon", "min", "sec", "dow", "doy":
		return w != ""
	}
	return false
}

// takesDatePart reports whether a word such as DAY is a keyword at place n of
// a function.
func (p *Parser) takesDatePart(name string, n int) bool {
	if p.Dialect == lex.BigQuery {
		return n == 2 && strings.HasSuffix(name, "_diff") || n == 1 && (strings.HasSuffix(name, "_trunc") || name == "last_day")
	}
	switch name {
	case "datediff", "date_diff", "date_add": // with two arguments, both are values
		return n == 0 && p.Dialect != lex.DuckDB && p.thirdArgument()
	case "dateadd", "datediff_big", "datepart", "datename", "datetrunc", "timestampadd", "timestampdiff", "timeadd", "timediff":
		return n == 0 && p.Dialect != lex.DuckDB
	case "date_trunc", "date_part":
		return n == 0 && p.Dialect == lex.Snowflake
	case "last_day":
		return n == 1
	}
	return false
}

func (p *Parser) thirdArgument() bool {
	start, commas := p.i, 0
	for ; commas < 2 && !p.closing(); p.skip() {
		if p.is(",") {
			commas++
		}
	}
	p.i = start
	return commas == 2
}
