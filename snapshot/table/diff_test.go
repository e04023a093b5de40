package table

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"lineal/objstore/storetest"
)

func counts(d *Diff) string {
	return fmt.Sprintf("+%d -%d ~%d %v", d.Rows.Added, d.Rows.Removed, d.Rows.Changed, d.Columns.Changed)
}

func TestKeyedEditsAmongShuffledRows(t *testing.T) {
	var old, new []string
	for id := range 5050 {
		row := fmt.Sprintf("%04d,name %d,", id, id%7)
		if id < 5000 {
			old = append(old, row+fmt.Sprint(1000+id))
		}
		if id >= 10 && id < 508 {
			new = append(new, row+fmt.Sprint(1000*(1000+id)))
		} else if id >= 10 {
			new = append(new, row+fmt.Sprint(1000+id))
		}
	}
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(new), func(i, j int) { new[i], new[j] = new[j], new[i] })
	w := workspace(t)
	a := commit(t, w, "a.csv", "id,name,income\n"+strings.Join(old, "\n"), "id")
	d := must(Compare(t.Context(), a, commit(t, w, "a.csv", "id,name,income\n"+strings.Join(new, "\n")), DiffOptions{Samples: 1}))
	if m := d.Moves[0]; counts(d) != "+50 -10 ~498 [income]" || m.Name != "income" || *m.Shift < 0.09 || *m.Shift > 0.11 || *d.Samples.Changed[0].Key[0] != "0010" {
		t.Errorf("%s; %s moved by %v", counts(d), m.Name, *m.Shift)
	}
}

func TestOneBooleanAmongManyRows(t *testing.T) {
	for _, key := range []string{"id", "", "nothing tells the rows apart"} {
		table := func(flipped int) Source {
			rows := []string{"id,flag"}
			for n := 1; n <= 20_000; n++ {
				rows = append(rows, fmt.Sprint(n*max(0, 3-len(key)), ",", n%2 == 0 != (n == flipped)))
			}
			return written(t, "a.csv", strings.Join(rows, "\n"))
		}
		opts := DiffOptions{Samples: 5}
		if key == "id" {
			opts.Key = []string{key}
		}
		d := must(Compare(t.Context(), table(0), table(15_000), opts))
		samples := slices.Concat(d.Samples.Changed, d.Samples.Added, d.Samples.Removed)
		if len(samples) != 2-len(opts.Key) || samples[0].NewRow != 15_000 || samples[len(samples)-1].OldRow != 15_000 || !slices.Equal(d.Columns.Changed, []string{"flag"}) {
			t.Errorf("key %q: %s, %+v", key, counts(d), samples)
		}
	}
}

func TestWhatCountsAsAChange(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"id,v\n007,a\n7,b\n", "id,v\n7,b\n07,a\n", "+1 -1 ~0 []"},
		{"id,v\n9007199254740993001,a\n", "id,v\n9007199254740993002,a\n", "+1 -1 ~0 []"},
		{"id,v\n1,9007199254740993001\n", "id,v\n1,9007199254740993002\n", "+0 -0 ~1 [v]"},
		{"id,v\n1,1.50\n2,NA\n", "v;id\n1,5;1.0\n;2\n", "+0 -0 ~0 []"},
		{"id,v\n1,1.50\n2,NA\n", "v;id\n1,5;1\n;2\n", "+0 -0 ~0 []"},
		{"id,v\n1,1e3\n", "id,v\n1.0,1000\n", "+0 -0 ~0 []"},
		{"id,v\n1,1.1\n2,beta\n", "id,v\n1,1.10\n2,beta\n", "+0 -0 ~1 [v]"},
		{"id,v\n1,a\n", "id,v\n1,a \n", "+0 -0 ~1 [v]"},
		{"id,v\n1,2024-01-01 01:00:00+01\n", `{"id":1,"v":"2024-01-01T00:00:00Z"}`, "+0 -0 ~0 []"},
		{"id,v\n1,\n2,TRUE\n", "{\"id\":1}\n{\"id\":2,\"v\":true}", "+0 -0 ~0 []"},
		{`{"id":1,"v":null}`, `{"id":1,"v":""}`, "+0 -0 ~1 [v]"},
		{`{"id":1,"v":1}`, `{"id":"1","v":"1"}`, "+0 -0 ~1 [id v]"},
		{`{"id":1,"v":{"a":1,"b":[2]}}`, `{"v":{"b":[2.0], "a":1},"id":1}`, "+0 -0 ~0 []"},
		{`{"id":1,"v":{"a":NaN,"b":1}}`, `{"id":1,"v":{"b":1.0,"a":NaN}}`, "+0 -0 ~0 []"},
		{"id,v\n1,a\n1,b\n2,a\n2,b\n", "id,v\n1,b\n1,c\n2,c\n", "+1 -2 ~1 [v]"},
		{"", "id,v\n1,a\n", "+1 -0 ~0 []"},
	} {
		d, err := Compare(t.Context(), written(t, "old", c.old), written(t, "new", c.new), DiffOptions{Key: []string{"id"}, Samples: 2})
		if err != nil || counts(d) != c.want {
			t.Errorf("%q to %q: %v, %s", c.old, c.new, err, must(json.Marshal(d)))
		}
	}
}

func duckDB(t *testing.T, dir, script string) []byte {
	cmd := exec.Command(storetest.Program(t, "duckdb"), "-json", "-c", "set autoinstall_known_extensions=false; set threads=1; "+script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return out
}

// DuckDB makes each pair of tables, writes them in two formats, and compares its own.
func TestRandomTablesAgreeWithDuckDB(t *testing.T) {
	formats := []string{"csv", "parquet", "jsonl", "csv.gz", "jsonl.gz"}
	for seed := range 10 {
		dir, rows := t.TempDir(), 50+seed*seed*60
		old, new := "old."+formats[seed%5], "new."+formats[(seed+seed/5)%5]
		script := fmt.Sprintf(`create macro pick(i, salt, n) as (hash(i, salt, %d) %% n)::bigint;
			create macro made(edit) as table select 9000000000000000000 + i as id,
				nullif(pick(i, edit * (pick(i, 1, 9) = 0)::int, 4), 3) as a,
				['x', 'a,b', 'say "hi"', e'two\nlines', 'Zoë', '007', null][1 + pick(i, 10 + edit * (pick(i, 2, 11) = 0)::int, 7)] as b,
				(pick(i, 20 + edit * (pick(i, 3, 13) = 0)::int, 5) / 7)::double as c, pick(i, 4, 2) = 0 as d,
				timestamp '2024-02-28' + to_milliseconds(pick(i, 5, 3) * 86400123) as e, (pick(i, 6, 3) / 4 - 0.25)::decimal(20, 3) as f
				from range(%d) r(i) where pick(i, 30 + edit, 20) > 0 order by pick(i, 40 + edit, 1000);
			create table o as from made(0); create table n as from made(1);
			copy o to '%s'; copy n to '%s'; copy (select * exclude (id) from o) to 'bare_%[3]s'; copy (select * exclude (id) from n) to 'bare_%[4]s';
			select [count(*) filter (o.id is null), count(*) filter (n.id is null), count(*) filter (o.id = n.id and o is distinct from n),
				count(*) filter (o.id = n.id and o.b is distinct from n.b),
				(select count(*) from (select * exclude (id) from n except all select * exclude (id) from o)),
				(select count(*) from (select * exclude (id) from o except all select * exclude (id) from n))] as counts
				from o full join n on o.id = n.id`, seed, rows, old, new)
		want := decoded[[]struct{ Counts []int64 }](t, duckDB(t, dir, script))[0].Counts
		keyed := must(Compare(t.Context(), at(filepath.Join(dir, old)), at(filepath.Join(dir, new)), DiffOptions{Key: []string{"id"}, Samples: 3}))
		bare := must(Compare(t.Context(), at(filepath.Join(dir, "bare_"+old)), at(filepath.Join(dir, "bare_"+new)), DiffOptions{Samples: 3}))
		b := keyed.Moves[slices.IndexFunc(keyed.Moves, func(m Move) bool { return m.Name == "b" })]
		if got := []int64{keyed.Rows.Added, keyed.Rows.Removed, keyed.Rows.Changed, b.Changed, bare.Rows.Added, bare.Rows.Removed}; !slices.Equal(got, want) || len(keyed.Columns.Retyped) > 0 {
			t.Errorf("%s to %s: %v, want %v; retyped %v", old, new, got, want, keyed.Columns.Retyped)
		}
	}
}
