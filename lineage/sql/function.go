package sql

import (
	"strings"

	"lineal/lineage/sql/internal/lex"
	"lineal/lineage/sql/internal/parse"
)

// function returns the rows of a table function.
func (r *resolver) function(s *scope, f parse.From, e *entry) *relation {
	from := distinct(r.exprs(nil, parse.Transformation, s, f.Args))
	if e.name == "" {
		e.name = f.Func
	}
	names := []string{Star}
	switch name := strings.ToLower(f.Func); name {
	case "unnest", "generate_series", "range", "generate_subscripts", "regexp_split_to_table", "string_to_table":
		e.scalar = true
		if names[0] = e.name; r.dialect == lex.DuckDB {
			names[0] = name
		} else if r.dialect == lex.Spark {
			names[0] = "id"
		} else if r.dialect == lex.BigQuery && f.Alias == "" {
			names[0] = Star
		}
	case "flatten":
		names = []string{"SEQ", "KEY", "PATH", "INDEX", "VALUE", "THIS"}
	case "split_to_table":
		names = []string{"SEQ", "INDEX", "VALUE"}
	case "json_each", "jsonb_each", "json_each_text", "jsonb_each_text":
		names = []string{"key", "value"}
	case "json_array_elements", "jsonb_array_elements", "json_array_elements_text", "jsonb_array_elements_text", "string_split":
		names, e.scalar = []string{"value"}, true
	case "generator":
		names = nil
	case "explode", "explode_outer", "posexplode", "posexplode_outer", "inline", "inline_outer", "json_tuple", "stack",
		"parse_url_tuple", "json_to_record", "jsonb_to_record", "json_to_recordset", "jsonb_to_recordset", "openjson":
	default:
		from = append(from, origin{gap: "what the function " + f.Func + " reads is not known"})
		r.gap("what the function %s reads is not known", f.Func)
	}
	if f.Counter != "" {
		names = append(names, f.Counter)
	}
	if len(f.Columns) >= len(names) || names[0] == Star && f.Columns != nil {
		names = f.Columns
	}
	// A column of the result is not a column of the arguments' tables.
	for i := range from {
		if from[i].name == Star {
			from[i] = origin{gap: "the columns of " + from[i].table.String() + " are not known"}
		}
	}
	rel := &relation{}
	for i, name := range names {
		rel.fields = append(rel.fields, field{name: name, from: from})
		if len(f.Args) > 1 && i < len(f.Args) {
			rel.fields[i].from = r.expr(nil, parse.Transformation, s, f.Args[i])
		}
	}
	return rel
}
