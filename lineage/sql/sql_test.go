package sql_test

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"

	"lineal/lineage/sql"
)

func analyze(t testing.TB, text string, o sql.Options) []sql.Statement {
	t.Helper()
	statements, err := sql.Analyze(text, o)
	if err != nil {
		t.Fatal(err)
	}
	return statements
}

// catalog knows the tables t and u, and no other.
func catalog(table sql.Table) []string {
	return map[string][]string{"t": {"id", "a", "b"}, "u": {"id", "c"}, "T": {"ID", "A", "B"}}[table.Name]
}

// describe writes a statement in one line: "reads > writes", then changes, then
// "output=source:subtype". IDENTITY is left out, ~ marks an assumed source, ?
// a gap, and # an unplaced column.
func describe(s sql.Statement) string {
	if s.Err != nil {
		return s.Err.Error()
	}
	parts := []string{fmt.Sprintf("%v>%v", s.Reads, s.Writes)}
	for _, c := range s.Changes {
		parts = append(parts, "{"+strings.Join(strings.Fields(fmt.Sprint(c.Kind, " ", c.Table, " ", c.Column, " ", c.Type, " ", c.NewTable, c.NewColumn)), " ")+"}")
	}
	for i, list := range [][]sql.Output{s.Outputs, s.Unplaced, s.Influences} {
		for _, o := range list {
			var from []string
			for _, source := range o.Sources {
				text := strings.TrimSuffix(fmt.Sprintf("%s.%s:%s", source.Table, source.Name, strings.ToLower(string(source.Subtype))[:4]), ":iden")
				if source.Assumed {
					text = "~" + text
				}
				from = append(from, text)
			}
			if o.Gap != "" {
				from = append(from, "?")
			}
			parts = append(parts, []string{o.Name, fmt.Sprint("#", o.Position), "rows"}[i]+"="+strings.Join(from, ","))
		}
	}
	if len(s.Gaps) > 0 {
		parts = append(parts, "?")
	}
	return strings.Join(parts, " ")
}

func describeAll(statements []sql.Statement) string {
	var lines []string
	for _, s := range statements {
		lines = append(lines, describe(s))
	}
	return strings.Join(lines, "; ")
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "insert into u select id, a from t;\nselect b from t;\n"
	wide := func(text string, low int) string {
		var b []byte
		for _, unit := range utf16.Encode([]rune(text)) {
			pair := [2]byte{byte(unit), byte(unit >> 8)}
			b = append(b, pair[low], pair[1-low])
		}
		return string(b)
	}
	for name, c := range map[string]struct {
		dialect sql.Dialect
		text    string
	}{
		"BOM":          {sql.Postgres, "\ufeff" + clean},
		"CRLF":         {sql.Postgres, strings.ReplaceAll(clean, "\n", " -- note\r\n")},
		"CR":           {sql.Postgres, strings.ReplaceAll(clean, "\n", " -- note\r")},
		"no-break":     {sql.Postgres, strings.ReplaceAll(clean, " ", "\u00a0")},
		"after digits": {sql.Postgres, strings.Replace(clean, "select id", "select top 1\u00a0id", 1)},
		"UTF-16LE":     {sql.TSQL, wide("\ufeff"+clean, 0)},
		"UTF-16BE":     {sql.TSQL, wide("\ufeff"+clean, 1)},
		"bare UTF-16":  {sql.TSQL, wide(clean, 0)},
		"Latin-1":      {sql.Postgres, "/* caf\xe9 */" + clean},
		"GO":           {sql.TSQL, "insert into u select id, a from t\r\nGO\r\nselect b from t\r\ngo 2 -- twice\r\n"},
		"no semicolon": {sql.TSQL, strings.ReplaceAll(clean, ";", "")},
		"psql":         {sql.Postgres, "\\set it 'on\n\\connect shop\ninsert into u select id, a from t \\g\nselect b from t;\n\\q"},
		"DELIMITER":    {sql.MySQL, "DELIMITER $$\n" + strings.ReplaceAll(clean, ";", "$$") + "DELIMITER ;\n"},
		"mysqldump":    {sql.MySQL, "/*!50001 insert into u */ /*!50001 select id, a from t */;\n# note\nselect b from t;"},
	} {
		got := analyze(t, c.text, sql.Options{Dialect: c.dialect, Columns: catalog})
		if want := "[t]>[u] id=t.id c=t.a; [t]>[] b=t.b"; describeAll(got) != want || got[1].Line <= got[0].Line {
			t.Errorf("%s: got %s, want %s on later lines", name, describeAll(got), want)
		}
	}
}

func TestBadStatementDoesNotStopTheRest(t *testing.T) {
	for bad, want := range map[string]string{
		"selec a from t":                 `line 2: expected a statement, found "selec"`,
		"select a,\n from\n where":       `line 4: expected a table, found "where"`,
		"select (a from t":               "line 2: this bracket is never closed",
		"select a) from t":               "line 2: ')' closes no bracket",
		"select 'secret from t":          "line 2: this quote is never closed",
		"select case 'x' 1 from t":       "line 2: expected END, found a literal",
		"select a from {{ ref('t') }}":   `line 2: expected a table (render templates first), found "{"`,
		"with t as (select 1) select +,": `line 2: expected an expression, found ","`,
	} {
		got := analyze(t, "select a from t;\n"+bad+";\nselect b from t", sql.Options{Dialect: sql.Postgres})
		if want = "[t]>[] a=t.a; " + want + "; [t]>[] b=t.b"; describeAll(got) != want {
			t.Errorf("%s\n got %s\nwant %s", bad, describeAll(got), want)
		} else if got[1].Kind != sql.Invalid || errors.Is(got[1].Err, sql.ErrLimit) || got[1].Complete() || !got[2].Complete() {
			t.Errorf("%s: got %+v", bad, got[1:])
		}
	}
}

func TestOptions(t *testing.T) {
	o := sql.Options{Dialect: sql.Snowflake, Database: "DB", Schema: "S"}
	var err error
	if o.Target, err = sql.ParseTable(`marts."Out"`, o); err != nil {
		t.Fatal(err)
	}
	got := analyze(t, "select a, 1 as one from x", o)
	from, to := sql.Table{Database: "DB", Schema: "S", Name: "X"}, sql.Table{Database: "DB", Schema: "MARTS", Name: "Out"}
	want := []sql.Statement{{
		Line: 1, Kind: sql.Select, Text: "select a, 1 as one from x", Reads: []sql.Table{from}, Writes: []sql.Table{to},
		Named: []sql.Column{{Table: from, Name: "A"}},
		Outputs: []sql.Output{
			{Column: sql.Column{Table: to, Name: "A"}, Position: 1, Sources: []sql.Source{{Column: sql.Column{Table: from, Name: "A"}, Subtype: sql.Identity}}},
			{Column: sql.Column{Table: to, Name: "ONE"}, Position: 2},
		},
	}}
	if !reflect.DeepEqual(got, want) || !got[0].Outputs[1].Constant() {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
	if _, err := sql.Analyze("select 1", sql.Options{Dialect: "cobol"}); err == nil {
		t.Error("an unknown dialect was accepted")
	}
	for _, bad := range []string{"", "a b", `"a`, "a."} {
		if table, err := sql.ParseTable(bad, o); err == nil {
			t.Errorf("ParseTable(%q) = %v", bad, table)
		}
	}
}

func TestNormalize(t *testing.T) {
	for want, texts := range map[string][]string{
		"select a - ? from t where b in (?) and c = ? and d is null order by 1 limit ?": {
			"SELECT a-1 FROM t WHERE b IN (1, -2, 'x') AND c=-1.5e-3 AND d IS NULL ORDER BY 1 LIMIT 5;",
			"select a - $1 /* who */ from T where b in ($2) and c = E'\\'' and d is null order by 1 limit ?",
			"select a - %s from t where b in (:x, :y) and c = $q$;$q$ and d is null order by 1 limit 1 -- x",
		},
		"insert into t values (?, now ())":          {"insert into t values (1, now())", "insert into t values (true, now()), (null, now())"},
		"select array [?] where (a, b) in ((?, ?))": {"select array[1,2] where (a,b) in ((1,2),(3,4))"},
		`select "A" from t where a in (b, ?, ?)`:    {`select "A" from t where a in (b, 1, 2)`},
		"select ? from ? where ? = ?":               {"select a from t where b = 'top secret"},
	} {
		for _, text := range texts {
			got, err := sql.Normalize(text, sql.Postgres)
			if got != want || err != nil {
				t.Errorf("%s\n got %s, %v\nwant %s", text, got, err, want)
			}
		}
	}
}
