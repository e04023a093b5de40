package ingest_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"lineal/lineage"
	"lineal/lineage/ingest"
	"lineal/lineage/openlineage"
	"lineal/lineage/sql/sqltest"
	"lineal/objstore/storetest"
	"lineal/snapshot"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// serve runs each script in a session of a new server, and returns the folder of its logs and
// what the last printed.
func serve(t *testing.T, logging string, scripts ...string) (logs, said string) {
	server, err := sqltest.StartPostgres(t.Context(), "fsync=off", logging, "logging_collector=on",
		"log_destination=csvlog,jsonlog", "log_filename=server.log", "log_timezone=Europe/Paris")
	if errors.Is(err, sqltest.ErrNoPostgres) {
		storetest.Missing(t, "PostgreSQL")
	} else if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	for _, script := range scripts {
		psql := server.Command(t.Context(), "psql", "-XAtq")
		psql.Stdin = strings.NewReader(script)
		said = string(must(psql.Output()))
	}
	server.Stop()
	logs = filepath.Join(server.Dir, "data", "log")
	for _, name := range []string{"server.csv", "server.json"} { // the collector outlives the server
		for i := 0; i < 500 && !strings.Contains(string(must(os.ReadFile(filepath.Join(logs, name)))), "is shut down"); i++ {
			time.Sleep(10 * time.Millisecond)
		}
	}
	return logs, said
}

const (
	setUp = `create schema mart;
create table orders (id int, customer int, amount numeric, note text);
create table customers (id int, name text, region text);
create table totals (customer int, total numeric);
create table untouched (n numeric check (n < 0));
insert into orders values (1, 1, 5, 's3cret');
create table kept (id int);
create table once (id int unique deferrable initially deferred);
create table pg_copied (id int);`
	// Each of the server's catalogs is read, and must be known for one.
	catalogs = `select 'select from ' || relname || ' limit 0' from pg_class where relnamespace = 'pg_catalog'::regnamespace and relkind in ('r', 'v') \gexec`
	load     = `create temp table staged as select * from orders where note <> 's3cret';
insert into totals select customer, sum(amount) from staged group by 1;
insert into kept select id from orders where amount > 1;
begin; insert into once select 1 from orders, generate_series(1, 2); commit;
insert into kept select id from orders where amount > 2;
selec 1;
insert into untouched select amount from orders;
begin; insert into untouched select -id from customers; rollback;
begin; insert into untouched select -total from totals; select 1/0; commit;
begin;
create view regional as select region, sum(total) as total from totals t join customers c on c.id = customer group by region;
savepoint s;
create view lost as select id from orders;
rollback to s;
commit;
set search_path = mart, public;
create view gone as select id from orders;
create view gone_too as select id from gone;
drop view gone_too, gone;
create view wide as select * from orders natural join customers;
create view top as select name as label from customers;
create or replace view top as select region as label from regional where total > 10;
reset search_path;
begin; set local search_path = mart; commit;
create view copied as select id from pg_copied;`
	dependencies = `select distinct ev_class::regclass || ' < ' || attrelid::regclass || '.' || attname
from pg_rewrite r join pg_depend d on d.objid = r.oid join pg_attribute on attrelid = refobjid and attnum = refobjsubid
where ev_class::int8 >= 16384 and refobjid <> ev_class;`
)

func TestAgreesWithTheServer(t *testing.T) {
	for _, logging := range []string{"log_statement=all", "log_min_duration_statement=0"} {
		t.Run(logging, func(t *testing.T) { agree(t, logging) })
	}
}

func agree(t *testing.T, logging string) {
	logs, said := serve(t, logging, setUp, catalogs, load, dependencies)
	want := append(strings.Split(strings.TrimSpace(said), "\n"),
		"kept < orders.amount", "kept < orders.id", "totals < orders.amount", "totals < orders.customer", "totals < orders.note")
	slices.Sort(want)
	for _, file := range []string{"server.csv", "server.json", "."} { // the folder has each record twice
		w := must(snapshot.Init(t.Context(), t.TempDir(), snapshot.Options{}))
		defer w.Close()
		g := lineage.Open(w.Repository)
		for again := range 2 {
			fail := func(f openlineage.Fault) { t.Error(f) }
			if tally := must(ingest.Files(t.Context(), w.Repository, []string{filepath.Join(logs, file)}, ingest.Options{Reject: fail, Warn: fail})).Events; (tally.Accepted == 0) != (again == 1) {
				t.Errorf("%s, time %d: %+v", file, again+1, tally)
			}
		}
		describe := func(name string) *lineage.Description {
			return must(g.Describe(t.Context(), must(g.Locate(t.Context(), lineage.Name{Name: name})), time.Time{}))
		}
		var got []string
		short := strings.NewReplacer("postgres.public.", "", "postgres.", "")
		for _, name := range []string{"public.regional", "mart.wide", "mart.top", "public.totals", "public.kept", "public.untouched", "public.once", "public.copied", "mart.gone", "mart.gone_too"} {
			for _, c := range describe("postgres." + name).Columns {
				got = append(got, short.Replace(fmt.Sprintf("postgres.%s < %s.%s", name, c.Name, c.Column)))
			}
		}
		if slices.Sort(got); !slices.Equal(slices.Compact(got), want) {
			t.Errorf("%s\n got %q\nwant %q", file, got, want)
		}
		if _, err := g.Locate(t.Context(), lineage.Name{Name: "postgres.public.lost"}); err == nil || len(describe("postgres.public.untouched").Inputs) > 0 {
			t.Errorf("%s: a statement that was undone left lineage", file)
		}
		if found := must(g.Search(t.Context(), "select:", lineage.Query{})).Nodes; len(found) > 0 {
			t.Errorf("%s: reads of the catalogs became jobs: %v", file, found)
		}
		writers := describe("postgres.public.kept").Inputs
		if len(writers) != 1 || writers[0].Edge.Count != 2 || time.Since(writers[0].Edge.LastSeen).Abs() > 10*time.Minute {
			t.Fatalf("%s: kept is written by %+v, want one job that has just run twice", file, writers)
		}
		if owners := describe(writers[0].Name).Facets.Owners; len(owners) != 1 || owners[0].Name != "etl" {
			t.Errorf("%s: its users are %v", file, owners)
		}
	}
}
