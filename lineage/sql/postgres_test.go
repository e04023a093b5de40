package sql_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"lineal/lineage/sql"
	"lineal/lineage/sql/sqltest"
	"lineal/objstore/storetest"
)

// postgres returns what a script prints in a new database.
func postgres(t *testing.T, script string) string {
	server, err := sqltest.StartPostgres(t.Context(), "fsync=off")
	if errors.Is(err, sqltest.ErrNoPostgres) {
		storetest.Missing(t, "PostgreSQL")
	} else if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	psql := server.Command(t.Context(), "psql", "-XAtq", "-v", "ON_ERROR_STOP=1")
	psql.Stdin = strings.NewReader(script)
	out, err := psql.CombinedOutput()
	if err != nil {
		t.Fatalf("psql: %v\n%s", err, out)
	}
	return "\n" + string(out)
}

// Each view's columns, and the columns it depends on, must be the server's.
func TestAgreesWithPostgreSQL(t *testing.T) {
	script := `create table t (id int, a int, b int, "B" int, list int[]);
create table u (id int, a int, c int);
create table "T" (id int, z int, ` + strings.Repeat("long", 20) + " int);\n"
	queries := []string{
		`select A, "B", T.Id from T`,
		`select * from "T"`,
		`select ` + strings.Repeat("long", 17) + ` from "T"`,
		`select * from t join u using (a, id)`,
		`select * from t natural full join u`,
		`select id, z from t left join u using (id) right join "T" using (id)`,
		`select z from "T", t join u using (id)`,
		`select z from t, u join "T" on a = z`,
		`select b as a from t order by a`,
		`select b as a from t order by a + 1`,
		`select max(b) as a from t group by a`,
		`select b + 1 as k from t group by k`,
		`select distinct on (a) b as a from t`,
		`select x from t, lateral (select b + a as x from u) l`,
		`select (select x from u, (select a as x) s) from t`,
		`select (select x from u, lateral (select a as x) s) from t`,
		`select b from t where exists (select from u where a = b)`,
		`with t as (select c as b from u) select t.b, p.a from t, public.t p`,
		`with recursive r as (select c from s), s as (select c from u) select * from r`,
		`select p, q from t as x (p, q)`,
		`select j.* from (t join u using (id, a)) j (k)`,
		`select a::text, cast(b as text), lower(id::text), coalesce("B", 0), list[1] from t`,
		`select e, n from t, unnest(list) with ordinality as x (e, n)`,
		`select extract(year from now()) as y, a is not distinct from b as d, interval '1' day as i from t`,
		`select b from t union select c from u order by b`,
	}
	for i, q := range queries {
		script += fmt.Sprintf("create view v%d as %s;\n", i, q)
	}
	said := postgres(t, script+`select relname || ': ' ||
(select string_agg(attname, ' ' order by attnum) from pg_attribute where attrelid = v.oid) || ' < ' ||
(select string_agg(distinct attrelid::regclass || '.' || attname, ' ') from pg_rewrite r join pg_depend d on d.objid = r.oid
join pg_attribute on attrelid = refobjid and attnum = refobjsubid where ev_class = v.oid and refobjid <> v.oid) || ';' as answer
from pg_class v where relname ~ '^v[0-9]+$';`)
	said = strings.ReplaceAll(said, `"T"`, "T")
	for i, s := range analyze(t, script, sql.Options{Dialect: sql.Postgres, Schema: "public"})[3:] {
		var names, used []string
		for _, o := range slices.Concat(s.Outputs, s.Influences) {
			if o.Name != sql.Rows {
				names = append(names, o.Name)
			}
			for _, from := range o.Sources {
				used = append(used, from.Table.Name+"."+from.Name)
			}
		}
		slices.Sort(used)
		got := strings.Join(names, " ") + " < " + strings.Join(slices.Compact(used), " ")
		_, want, _ := strings.Cut(said, fmt.Sprintf("\nv%d: ", i))
		if want, _, _ = strings.Cut(want, ";"); got != want || !s.Complete() {
			t.Errorf("%s\n got %s (%s)\nwant %s", queries[i], got, describe(s), want)
		}
	}
}
