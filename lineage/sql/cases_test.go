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
		if got == want {
			right[group]++
		} else {
			t.Errorf("%s (%s)\n%.300q\n got %s\nwant %s", c.ID, c.Dialect, c.SQL, got, want)
		}
	}
	t.Log(right, all)
}
