package sql_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"lineal/lineage/sql"
)

type caseColumn struct{ Table, Column string }

// A publicCase comes from the tests of sqllineage or OpenLineage.
type publicCase struct {
	ID, Dialect, SQL string
	Schema           map[string][]string
	DefaultSchema    string   `json:"default_schema"`
	In               []string `json:"tables_in"`
	Out              []string `json:"tables_out"`
	Columns          []struct {
		To   caseColumn
		From []caseColumn
	}
	Tags []string
}

// setAside picks a fifth of the cases. Cases with one text go together.
func (c *publicCase) setAside() bool { return sha256.Sum256([]byte(c.SQL))[0]%5 == 0 }

func (c *publicCase) fromSQLLineage() bool { return strings.HasPrefix(c.ID, "sqllineage/") }

func publicCases(t *testing.T) (cases []publicCase) {
	for line := range bytes.Lines(readShared(t, "sql/cases.jsonl")) {
		var c publicCase
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		cases = append(cases, c)
	}
	return cases
}

var unquoter = strings.NewReplacer(`"`, "", "`", "", "[", "", "]", "")

func plain(name string) string { return strings.ToLower(unquoter.Replace(name)) }

func (c *publicCase) analyze(t *testing.T) []sql.Statement {
	dialect, err := sql.ParseDialect(c.Dialect)
	if err != nil {
		dialect = sql.ANSI
	}
	if slices.Contains(c.Tags, "lateral_column_alias_reference") {
		dialect = sql.Spark
	}
	return analyze(t, c.SQL, sql.Options{Dialect: dialect, Schema: c.DefaultSchema, Columns: func(t sql.Table) []string {
		return c.Schema[plain(t.String())]
	}})
}

func sorted(set map[string]bool) string { return strings.Join(slices.Sorted(maps.Keys(set)), " ") }

// tables sums up a script as its upstream does. OpenLineage takes the union,
// and counts a drop or rename. sqllineage ignores statements that add no rows,
// follows drops and renames, and hides the tables in the middle of a chain,
// unless the chain is inside a procedure.
func (c *publicCase) tables(statements []sql.Statement) (got, want string) {
	name := func(s string) string {
		if slices.Contains(c.Tags, "last_name_part_only") {
			s = s[strings.LastIndex(s, ".")+1:]
		}
		return plain(s)
	}
	in, out, looped := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, s := range statements {
		if c.fromSQLLineage() && (s.Kind == sql.Delete || s.Kind == sql.Truncate) {
			continue
		}
		for _, t := range s.Reads {
			in[name(t.String())] = true
			looped[name(t.String())] = looped[name(t.String())] || slices.Contains(s.Writes, t) || len(s.Writes) == 0
		}
		for _, t := range s.Writes {
			if !c.fromSQLLineage() || s.Kind != sql.Alter || len(s.Reads) > 0 {
				out[name(t.String())] = true
			}
		}
		for _, change := range s.Changes {
			from, to := name(change.Table.String()), name(change.NewTable.String())
			switch {
			case change.Kind == sql.TableDropped && c.fromSQLLineage():
				delete(out, from)
			case change.Kind == sql.TableDropped:
				out[from] = true
			case change.Kind == sql.TableRenamed && !c.fromSQLLineage():
				delete(out, from)
				in[from], out[to] = true, true
			case change.Kind == sql.TableRenamed && out[from]:
				delete(out, from)
				out[to] = true
			}
		}
	}
	for t := range in {
		if c.fromSQLLineage() && out[t] && !looped[t] && !strings.HasPrefix(c.SQL, "CREATE PROCEDURE") {
			delete(in, t)
			delete(out, t)
		}
	}
	for _, side := range []struct {
		got  map[string]bool
		want []string
	}{{in, c.In}, {out, c.Out}} {
		if side.want != nil {
			set := map[string]bool{}
			for _, t := range side.want {
				set[name(t)] = true
			}
			got, want = got+sorted(side.got)+" | ", want+sorted(set)+" | "
		}
	}
	return got, want
}

var identifier = regexp.MustCompile(`^(\*|[a-z][\w ]*|_[a-z_]\w*)$`)

// columns compares edges in upstream's terms. They leave out joins, filters and
// grouping, and take the query's names where the target's are unknown. A name
// that upstream made up for an expression matches a column without one.
func (c *publicCase) columns(statements []sql.Statement) (got, want string) {
	have, wanted := map[string]bool{}, map[string]bool{}
	for _, s := range statements {
		for _, o := range slices.Concat(s.Outputs, s.Unplaced) {
			for _, from := range o.Sources {
				if from.Name == sql.Rows && c.fromSQLLineage() {
					from.Name = sql.Star
				}
				if from.Name != sql.Rows && from.Subtype != sql.Join && from.Subtype != sql.Filter && from.Subtype != sql.GroupBy {
					have[plain(fmt.Sprintf("%s.%s<%s.%s", o.Table, o.Name, from.Table, from.Name))] = true
				}
			}
		}
	}
	for _, edge := range c.Columns {
		to := plain(edge.To.Column)
		if !identifier.MatchString(to) {
			to = ""
		}
		for _, from := range edge.From {
			if from.Table != "" { // where upstream cannot tell, no edge is right
				wanted[plain(fmt.Sprintf("%s.%s<%s.%s", edge.To.Table, to, from.Table, from.Column))] = true
			}
		}
	}
	return sorted(have), sorted(wanted)
}

// differences are the cases that do not match, by kind. The list only shrinks.
var differences = map[string]string{
	"sqllineage/column_select_column_dialect_specific/teradata_title_phrase":                   otherDialect,
	"sqllineage/other_with_lineage_dialect_specific/swapping_partitions":                       otherDialect,
	"openlineage/table-select/select_redshift":                                                 otherDialect,
	"sqllineage/metadata_unqualified_column/select_column_from_tempview_view_subquery":         middleHidden,
	"sqllineage/metadata_wildcard/wildcard_reference_from_previous_statements":                 middleHidden,
	"sqllineage/tmp_table/drop_tmp_tab_after_create":                                           middleHidden,
	"sqllineage/cte/cte_and_union_but_not_selecting_from_cte":                                  upstreamsDiffer,
	"sqllineage/other_with_lineage_dialect_specific/alter_table_swap_partition":                upstreamsDiffer,
	"sqllineage/column_select_from_cte/nested_cte_with_partial_wildcard_expansion":             notAsDatabase,
	"sqllineage/column_select_from_join/select_column_without_table_qualifier_from_table_join": notAsDatabase,
	"sqllineage/column_select_union/union_where_later_branch_introduces_new_output_columns":    notAsDatabase,
}

const (
	otherDialect    = "syntax of a dialect that is not covered"
	middleHidden    = "upstream hides a table in the middle of a script that is not temporary"
	upstreamsDiffer = "the two upstreams disagree"
	notAsDatabase   = "upstream's answer is not what a database does"
)

func TestPublicCases(t *testing.T) {
	right, all := map[string]int{}, map[string]int{}
	for _, c := range publicCases(t) {
		group, compare := "tables", c.tables
		if c.Columns != nil {
			group, compare = "columns", c.columns
		}
		if c.setAside() {
			group += ", set aside"
		}
		all[group]++
		statements := c.analyze(t)
		got, want := compare(statements)
		for _, s := range statements {
			if s.Err != nil {
				got += s.Err.Error()
			}
		}
		switch why := differences[c.ID]; {
		case got == want && why != "":
			t.Errorf("%s matches now: take it off the list", c.ID)
		case got == want:
			right[group]++
		case why == "":
			t.Errorf("%s (%s)\n%s\n got %s\nwant %s", c.ID, c.Dialect, c.SQL, got, want)
		}
	}
	for group, least := range map[string]int{"tables": 346, "tables, set aside": 58, "columns": 177, "columns, set aside": 27} {
		if t.Logf("%s: %d of %d", group, right[group], all[group]); right[group] < least {
			t.Errorf("%s: fewer than %d are right", group, least)
		}
	}
}
