package sql_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"lineal/lineage/sql"
)

func nested(open, inner, end string, n int) string {
	return strings.Repeat(open, n) + inner + strings.Repeat(end, n)
}

// chain repeats a pattern, in which @ is its number and ^ the one before.
func chain(pattern string, n int) string {
	var b strings.Builder
	for i := range n {
		b.WriteString(strings.NewReplacer("@", fmt.Sprint(i+1), "^", fmt.Sprint(i)).Replace(pattern))
	}
	return b.String()
}

func TestLargeAndDeepStatements(t *testing.T) {
	const row = "(12345, 'some text that makes a row of a usual length'),\n"
	for text, want := range map[string]string{
		"insert into u values " + strings.Repeat(row, 10<<20/len(row)+1) + "(1, (select a from t))": "[t]>[u] id= c=t.a",
		nested("select a from (", "select a from t", ") s", 200):                                    "[t]>[] a=t.a",
		nested("select * from (", "select a from t", ") s", 999):                                    "[t]>[] a=t.a",
		nested("select (", "select a from t", ") as a", 200):                                        "[t]>[] a=t.a",
		"select a from t" + strings.Repeat(" union all select c from u", 20_000):                    "[t u]>[] a=t.a,u.c",
		// The columns double at each step, so only the tables are given.
		"with c0 as (select * from t)" + chain(", c@ as (select * from c^ x, c^ y)", 60) + " select * from c60": "[t]>[] ?",
	} {
		if got := describeAll(analyze(t, text+"; select b from t", sql.Options{Columns: catalog})); got != want+"; [t]>[] b=t.b" {
			t.Errorf("%.60s: got %.200s, want %s", text, got, want)
		}
	}
}

func TestPastTheLimits(t *testing.T) {
	for _, text := range []string{
		"select " + nested("(", "1", ")", 1001),
		"select " + nested("case when a then ", "1", " end", 4000),
		"select '" + strings.Repeat("x", 32<<20) + "'",
		"select " + strings.Repeat("x", 2049),
	} {
		got := analyze(t, text+"; select b from t", sql.Options{})
		if len(got) != 2 || !errors.Is(got[0].Err, sql.ErrLimit) || got[1].Err != nil {
			t.Errorf("%.40s: got %.200s", text, describeAll(got))
		}
	}
}

// shapes are texts that grow with n, in the ways that tempt a quadratic cost.
var shapes = map[string]func(n int) string{
	"columns": func(n int) string {
		return "select " + chain("c@, ", n) + "1 from x order by " + chain("c@, ", n) + "1"
	},
	"sum":   func(n int) string { return "select " + chain("c@ + ", n) + "1 from x" },
	"joins": func(n int) string { return "select 1 from t x0" + chain(" join t x@ on x@.a = x^.a", n) },
	"CTEs": func(n int) string {
		return "with c0 as (select a from t)" + chain(", c@ as (select a from c^)", n) + " select 1"
	},
	"unions":      func(n int) string { return "select a from t" + chain(" union select a from x@", n) },
	"assignments": func(n int) string { return "update x set a = 1" + chain(", c@ = c^", n) },
	"statements":  func(n int) string { return chain("create temp table x@ as select a from x^;", n) },
	"errors":      func(n int) string { return chain("select (;\nselect + from;", n) },
	"quotes":      func(n int) string { return chain("select $q@$;\n", n) },
	"brackets":    func(n int) string { return "select 1" + strings.Repeat("+"+nested("(", "a", ")", 500), n/100) },
}

func everything(t testing.TB, text string, d sql.Dialect) []sql.Statement {
	statements := analyze(t, text, sql.Options{Dialect: d, Columns: catalog})
	sql.Fold(statements)
	if _, err := sql.Normalize(text, d); err != nil && !errors.Is(err, sql.ErrLimit) {
		t.Fatal(err)
	}
	return statements
}

// Bytes allocated stand for work here. BenchmarkGrowth gives the times.
func TestWorkGrowsLinearly(t *testing.T) {
	allocated := func(text string) float64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		everything(t, text, sql.Postgres)
		runtime.ReadMemStats(&after)
		return float64(after.TotalAlloc-before.TotalAlloc) / float64(len(text))
	}
	for name, shape := range shapes {
		if small, large := allocated(shape(300)), allocated(shape(3000)); large > 3*small {
			t.Errorf("%s: %.0f bytes for each of a short text, but %.0f for each of a long one", name, small, large)
		}
	}
}

func BenchmarkGrowth(b *testing.B) {
	for name, shape := range shapes {
		for _, n := range []int{5000, 50_000} {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				text := shape(n)
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					everything(b, text, sql.Postgres)
				}
			})
		}
	}
}

var dialects = []sql.Dialect{sql.ANSI, sql.Postgres, sql.MySQL, sql.DuckDB, sql.Spark, sql.Hive, sql.Snowflake, sql.BigQuery, sql.TSQL}

// check holds for any text: an error comes with no lineage, and each edge runs
// between tables that the statement reports.
func check(t *testing.T, text string, d sql.Dialect) {
	defer func() {
		if r := recover(); r != nil {
			t.Errorf("%s: %q", d, text)
			panic(r)
		}
	}()
	for _, s := range everything(t, text, d) {
		if s.Line < 1 || s.Kind == "" || (s.Err != nil) != (s.Kind == sql.Invalid) || s.Err != nil && len(s.Reads)+len(s.Writes)+len(s.Outputs) > 0 {
			t.Fatalf("%s: %q gives %+v", d, text, s)
		}
		named := map[sql.Table]bool{}
		for _, table := range append(s.Reads, s.Writes...) {
			named[table] = true
		}
		for _, o := range append(s.Outputs, s.Influences...) {
			for _, from := range o.Sources {
				if !named[from.Table] || o.Table.Name != "" && !named[o.Table] {
					t.Fatalf("%s: %q gives %s", d, text, describe(s))
				}
			}
		}
	}
}

func TestShuffledStatements(t *testing.T) {
	random, all := rand.New(rand.NewPCG(1, 2)), examples(t)
	spacer := strings.NewReplacer("(", " ( ", ")", " ) ", ",", " , ")
	pick := func() []string { return strings.Fields(spacer.Replace(all[random.IntN(len(all))].text)) }
	for range 15_000 {
		a, b := pick(), pick()
		i, j := random.IntN(len(a)), random.IntN(len(b))
		words := strings.Join(a[:i], " ") + " " + strings.Join(b[j:min(len(b), j+random.IntN(4))], " ")
		check(t, words+" "+strings.Join(a[min(len(a), i+random.IntN(4)*random.IntN(6)):], " "), dialects[random.IntN(len(dialects))])
	}
}

func FuzzAnalyze(f *testing.F) {
	for _, e := range examples(f) {
		for i, d := range dialects {
			if d == e.dialect {
				f.Add(e.text, uint8(i))
			}
		}
	}
	f.Fuzz(func(t *testing.T, text string, dialect uint8) { check(t, text, dialects[int(dialect)%len(dialects)]) })
}
