package warehouse_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"lineal/lineage"
	"lineal/lineage/openlineage"
	"lineal/lineage/warehouse"
	"lineal/objstore/storetest"
	"lineal/snapshot"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// serve starts a server that listens only on a socket in its own folder. It runs each
// script in a session, stops, and returns the folder of its logs and what the last printed.
func serve(t *testing.T, scripts ...string) (logs, said string) {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if len(found) == 0 {
		found = []string{storetest.Program(t, "initdb")}
	}
	dir := must(os.MkdirTemp("", "lineal-postgres-")) // t.TempDir is closed to other users
	t.Cleanup(func() { os.RemoveAll(dir) })
	var user *syscall.Credential
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root
		const nobody = 65534
		user = &syscall.Credential{Uid: nobody, Gid: nobody}
		if err := os.Chown(dir, nobody, nobody); err != nil {
			t.Fatal(err)
		}
	}
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), filepath.Join(filepath.Dir(found[0]), name), args...)
		cmd.Dir, cmd.Env, cmd.SysProcAttr = dir, []string{"PGHOST=" + dir, "PGUSER=etl", "PGDATABASE=postgres"}, &syscall.SysProcAttr{Credential: user}
		return cmd
	}
	if out, err := command("initdb", "--no-sync", "--no-locale", "-U", "etl", "-D", dir).CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, out)
	}
	server := command("postgres", "-F", "-D", dir, "-k", dir, "--listen_addresses=", "--logging_collector=on",
		"--log_destination=csvlog,jsonlog", "--log_statement=all", "--log_filename=server.log", "--log_timezone=Europe/Paris")
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); command("pg_isready").Run() != nil; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the server did not start")
		}
	}
	for _, script := range scripts {
		psql := command("psql", "-XAtq")
		psql.Stdin = strings.NewReader(script)
		said = string(must(psql.Output()))
	}
	if _ = server.Process.Signal(os.Interrupt); server.Wait() != nil {
		t.Fatal("the server did not stop cleanly")
	}
	logs = filepath.Join(dir, "log")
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
create table kept (id int);`
	load = `create temp table staged as select * from orders where note <> 's3cret';
insert into totals select customer, sum(amount) from staged group by 1;
insert into kept select id from orders where amount > 1;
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
create view wide as select * from orders natural join customers;
create view top as select name as label from customers;
create or replace view top as select region as label from regional where total > 10;`
	dependencies = `select distinct ev_class::regclass || ' < ' || attrelid::regclass || '.' || attname
from pg_rewrite r join pg_depend d on d.objid = r.oid join pg_attribute on attrelid = refobjid and attnum = refobjsubid
where ev_class::int8 >= 16384 and refobjid <> ev_class;`
)

func TestAgreesWithTheServer(t *testing.T) {
	logs, said := serve(t, setUp, load, dependencies)
	want := append(strings.Split(strings.TrimSpace(said), "\n"),
		"kept < orders.amount", "kept < orders.id", "totals < orders.amount", "totals < orders.customer", "totals < orders.note")
	slices.Sort(want)
	for _, file := range []string{"server.csv", "server.json", "."} { // the folder has each record twice
		w := must(snapshot.Init(t.Context(), t.TempDir(), snapshot.Options{}))
		defer w.Close()
		g := lineage.Open(w.Repository)
		for again := range 2 {
			files, _, err := warehouse.Find([]string{filepath.Join(logs, file)}, warehouse.Options{})
			if err != nil {
				t.Fatal(err)
			}
			fail := func(f openlineage.Fault) { t.Error(f) }
			if tally := must(files.Ingest(t.Context(), g, "", warehouse.Report{Reject: fail, Warn: fail})); (tally.Accepted == 0) != (again == 1) {
				t.Errorf("%s, time %d: %+v", file, again+1, tally)
			}
		}
		describe := func(name string) *lineage.Description {
			return must(g.Describe(t.Context(), must(g.Locate(t.Context(), lineage.Name{Name: name})), time.Time{}))
		}
		var got []string
		short := strings.NewReplacer("postgres.public.", "", "postgres.", "")
		for _, name := range []string{"public.regional", "mart.wide", "mart.top", "public.totals", "public.kept", "public.untouched"} {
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
		writers := describe("postgres.public.kept").Inputs
		if len(writers) != 1 || writers[0].Edge.Count != 2 || time.Since(writers[0].Edge.LastSeen).Abs() > 10*time.Minute {
			t.Fatalf("%s: kept is written by %+v, want one job that has just run twice", file, writers)
		}
		if owners := describe(writers[0].Name).Facets.Owners; len(owners) != 1 || owners[0].Name != "etl" {
			t.Errorf("%s: its users are %v", file, owners)
		}
	}
}
