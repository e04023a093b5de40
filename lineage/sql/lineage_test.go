package sql_test

import (
	"os"
	"strings"
	"testing"

	"lineal/lineage/sql"
)

type example struct {
	dialect    sql.Dialect
	fold       bool
	text, want string
}

func examples(t testing.TB) (all []example) {
	data, err := os.ReadFile("testdata/lineage.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		if want, ok := strings.CutPrefix(line, "\t"); ok {
			all[len(all)-1].want = strings.TrimSpace(want)
		} else if head, text, ok := strings.Cut(line, ": "); ok && line[0] != '#' {
			dialect, fold := strings.CutSuffix(head, " fold")
			all = append(all, example{dialect: sql.Dialect(dialect), fold: fold, text: strings.TrimSpace(text)})
		}
	}
	return all
}

func TestLineage(t *testing.T) {
	for _, e := range examples(t) {
		statements := analyze(t, e.text, sql.Options{Dialect: e.dialect, Columns: catalog})
		if e.fold {
			statements = sql.Fold(statements)
		}
		if got := describeAll(statements); got != e.want {
			t.Errorf("%s: %s\n got %s\nwant %s", e.dialect, e.text, got, e.want)
		}
	}
}

func TestRowsOfADumpAreSkipped(t *testing.T) {
	const dump = "COPY u (id, c) FROM stdin;\n1\tit's; drop table t;\n\\.\n\\copy t to 'out.csv'\nselect a from t;"
	got := describeAll(analyze(t, dump, sql.Options{Dialect: sql.Postgres, Columns: catalog}))
	if want := "[]>[u] ?; [t]>[out.csv] id=t.id a=t.a b=t.b; [t]>[] a=t.a"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
