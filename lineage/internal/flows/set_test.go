package flows_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"lineal/lineage"
	"lineal/lineage/internal/flows"
	"lineal/lineage/sql"
)

func flowsOf(t *testing.T, d sql.Dialect, text string) (edges, notes []string) {
	statements, err := sql.Analyze(text, sql.Options{Dialect: d})
	if err != nil {
		t.Fatal(err)
	}
	set := flows.NewSet(flows.NewCatalog(d, "n", func(lineage.Name) []lineage.Field { return nil }))
	for _, st := range sql.Fold(statements) {
		if st.Err != nil {
			t.Fatal(st.Err)
		}
		notes = append(notes, set.Add(st)...)
	}
	for _, f := range set.Flows {
		for _, in := range f.Fact(lineage.Name{}).Inputs {
			edges = append(edges, in.Name.Name+">"+f.Target.Name)
		}
	}
	slices.Sort(edges)
	return edges, notes
}

func TestWhatDDLEnds(t *testing.T) {
	for text, want := range map[string]string{
		"create view v as select x from a; create view w as select x from v; drop view w; drop view v":                    "",
		"create table t as select x from a; drop table t; create table t as select x from b":                              "b>t",
		"create table t as select x from a; create or replace table t as select x from b":                                 "b>t",
		"create table t as select x from a; create or replace table t as select x from t":                                 "a>t t>t",
		"create table t as select x from a; create table if not exists t (x int)":                                         "a>t",
		"create table s as select x from a; insert into t select x from s; drop table s":                                  "a>s s>t",
		"create view v as select x from a; create view w as select x from v; create or replace view v as select x from b": "b>v v>w",
		"create view v as select x from a; insert into t select x from v; create or replace view v as select x from b":    "a>v b>v v>t",
		"if 1 = 1 select x into t from a else select x into t from b":                                                     "a>t b>t",
		"select x into t from a; create procedure tidy as drop table t":                                                   "a>t",
		"alter table t exchange partition p with table a":                                                                 "a>t",
	} {
		if edges, _ := flowsOf(t, sql.TSQL, text); strings.Join(edges, " ") != want {
			t.Errorf("%s\n got %v\nwant %s", text, edges, want)
		}
	}
}

func TestVeryManyTargetsAreRefused(t *testing.T) {
	var text strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&text, " into t%d", i)
	}
	if edges, notes := flowsOf(t, sql.Snowflake, "insert all"+text.String()+" select x from a"); edges != nil || len(notes) != 1 {
		t.Errorf("got %d edges and %d notes", len(edges), len(notes))
	}
}
