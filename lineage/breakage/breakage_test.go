package breakage_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"lineal/lineage"
	"lineal/lineage/breakage"
	"lineal/lineage/sql"
	"lineal/snapshot"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func inDB(name string) lineage.Name { return lineage.Name{Namespace: "postgres://db:5432", Name: name} }

// shop has a table with a schema, whose amount a view reads, and one with none that feeds a copy.
func shop(t *testing.T) *lineage.Graph {
	w := must(snapshot.Init(t.Context(), t.TempDir(), snapshot.Options{}))
	t.Cleanup(func() { w.Close() })
	schema := []lineage.Field{{Name: "id", Type: "INT4"}, {Name: "Amount", Type: "DECIMAL(10, 2)"}, {Name: "note", Type: "character varying(9)"}}
	columns := &lineage.Columns{Fields: map[string][]lineage.Source{"total": {{Name: inDB("shop.orders"), Column: "amount"}}}}
	var events []lineage.Event
	for _, uses := range [][2][]lineage.Use{
		{nil, {{Name: inDB("shop.orders"), Facets: &lineage.Facets{Schema: schema}}}},
		{{{Name: inDB("shop.orders")}}, {{Name: inDB("shop.totals"), Facets: &lineage.Facets{Columns: columns}}}},
		{{{Name: inDB("shop.bare")}}, {{Name: inDB("shop.copy")}}},
		{nil, {{Name: inDB("a.twice")}}}, {nil, {{Name: inDB("b.twice")}}},
	} {
		events = append(events, lineage.Event{Fact: &lineage.Fact{Time: time.Now(), Evidence: lineage.Reported, Inputs: uses[0], Outputs: uses[1]}})
	}
	g := lineage.Open(w.Repository)
	must(0, g.Append(t.Context(), events))
	return g
}

func TestDDL(t *testing.T) {
	g := shop(t)
	const same = "CREATE TABLE shop.orders (id integer, amount numeric(10,2), note varchar(9))"
	// A bar parts two files. Each change ends with its consumers, an uncertain one with a question mark.
	for ddl, want := range map[string]string{
		same:                                "",
		"DROP TABLE orders |" + same:        "",
		"CREATE TABLE fresh (a int)":        "",
		"ALTER TABLE orders ADD paid bool":  "added paid []",
		"ALTER TABLE orders DROP note":      "dropped note []",
		"ALTER TABLE orders DROP amount":    "dropped Amount [shop.totals]",
		"DROP TABLE db.shop.orders":         "dropped  [shop.totals]",
		"ALTER TABLE orders RENAME TO gone": "renamed  [shop.totals]",
		"ALTER TABLE bare DROP x":           "dropped x [shop.copy?]",
		"ALTER TABLE bare ALTER x TYPE int": "retyped x [shop.copy?]",
		"CREATE TABLE bare (x int)":         "replaced  [shop.copy?]",
		"ALTER TABLE orders DROP amount.x":  "replaced  [shop.totals?]",
		"ALTER TABLE ordres DROP amount":    "unchecked: no table is named ordres",
		"DROP TABLE twice":                  "error: twice could be any of",
		"DROP SCHEMA shop CASCADE":          "unchecked: 0.sql:1: the tables dropped with the schema",

		"CREATE TABLE orders (id int, note text)":                         "dropped Amount [shop.totals]; retyped note []",
		"CREATE TABLE orders (id int, amount bigint, note varchar(9))":    "retyped Amount [shop.totals]",
		"ALTER TABLE orders RENAME amount TO cost":                        "renamed Amount [shop.totals]",
		"ALTER TABLE orders ALTER amount TYPE numeric(12,2)":              "retyped Amount [shop.totals]",
		"ALTER TABLE orders ALTER amount TYPE numeric(10,2)":              "",
		"ALTER TABLE orders ALTER amount SET NOT NULL":                    "",
		"ALTER TABLE orders ADD x int | ALTER TABLE shop.orders DROP x":   "",
		"ALTER TABLE orders DROP amount; ALTER TABLE orders ADD amount t": "dropped Amount [shop.totals]",
		"DROP VIEW totals; ALTER TABLE orders DROP amount":                "dropped  []; dropped Amount []",
		"CREATE TEMP TABLE orders (a int); DROP TABLE orders":             "",
		"CREATE OR REPLACE VIEW orders AS SELECT id, note FROM elsewhere": "retyped id []; dropped Amount [shop.totals]; retyped note []",

		// What may hide a change does not pass.
		"ALTER TABLE orders ADD x int\nALTER TABLE orders DROP amount": "unchecked: 0.sql:1: there is more DDL",
		"CREATE INDEX i ON orders (id)\nGO\nDROP TABLE orders":         "unchecked: 0.sql:1: there is more DDL",
		"ALTER tabel orders DROP amount":                               "unchecked: 0.sql:1: what ALTER TABEL changes",
		"ALTER SCHEMA shop RENAME TO old":                              "unchecked: 0.sql:1: what ALTER SCHEMA changes",
		"DROP TYPE money CASCADE":                                      "unchecked: 0.sql:1: what CASCADE drops",
		"ALTER TABLE orders DROP amout":                                "unchecked: postgres://db:5432/shop.orders has no known column amout",
		"SELECT 1;\n\\i other.sql":                                     "unchecked: 0.sql:2: it runs SQL from elsewhere",
		"DO $$ BEGIN DROP TABLE orders; END $$":                        "unchecked: 0.sql:1: what DO runs",
		"CREATE FUNCTION f() RETURNS int AS $$ SELECT 1 $$; DROP INDEX i; GRANT CREATE TABLE TO x; ALTER TYPE e ADD VALUE 'a'": "",
		"DROP TABLE IF EXISTS fresh; CREATE TABLE fresh (a int); COMMENT ON TABLE fresh IS 'not to drop table x '":             "",

		// A column of the same name does not have the values of one that is gone.
		"ALTER TABLE orders DROP amount; ALTER TABLE orders ADD amount numeric(10,2)":           "dropped Amount [shop.totals]",
		"ALTER TABLE orders RENAME amount TO old | ALTER TABLE orders ADD amount numeric(10,2)": "renamed Amount [shop.totals]",
		"ALTER TABLE orders RENAME amount TO old | ALTER TABLE orders RENAME old TO amount":     "",
		`ALTER TABLE orders RENAME amount TO "AMOUNT"`:                                          "renamed Amount [shop.totals]",
		"-- +goose Up\nDROP TABLE orders;\n-- +goose Down\n" + same:                             "dropped  [shop.totals]",
		"-- migrate:up\nALTER TABLE orders ADD x int;\n-- migrate:down\nDROP TABLE orders":      "added x []",

		"CREATE TABLE n (id int, amount text, note varchar(9)); DROP TABLE orders; ALTER TABLE n RENAME TO orders": "retyped Amount [shop.totals]",
	} {
		var scripts []breakage.Script
		for i, text := range strings.Split(ddl, "|") {
			scripts = append(scripts, breakage.Script{Name: fmt.Sprint(i, ".sql"), Text: text})
		}
		var told []string
		changes, unchecked, err := breakage.OfDDL(t.Context(), g, scripts, breakage.Options{Dialect: sql.Postgres})
		for _, why := range unchecked {
			told = append(told, "unchecked: "+why)
		}
		if err != nil {
			told = append(told, "error: "+err.Error())
		}
		r := must(breakage.Assess(t.Context(), g, changes, unchecked, lineage.Query{}))
		for _, c := range r.Changes {
			var names []string
			for _, user := range c.Consumers {
				names = append(names, user.Name.Name+map[bool]string{true: "?"}[user.Uncertain])
			}
			told = append(told, fmt.Sprintf("%s %s %s", c.Kind, c.Column, names))
		}
		got := strings.Join(told, "; ")
		if got != want && (!strings.Contains(want, ": ") || !strings.HasPrefix(got, want)) || r.Breaks != (strings.Contains(want, "[shop") || strings.HasPrefix(want, "unchecked")) {
			t.Errorf("%s: got %q, want %q", ddl, got, want)
		}
	}
}
