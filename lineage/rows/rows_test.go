package rows_test

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"lineal/lineage"
	"lineal/lineage/rows"
	"lineal/snapshot"
	"lineal/snapshot/table"
)

const up, down = lineage.Upstream, lineage.Downstream

func TestIDsAreBoundToTheVersionThatWasRead(t *testing.T) {
	w := newWorld(t)
	old := w.add("events.csv", "id\ne1\ne2\ne3\n")
	type sum struct {
		ID      string   `parquet:"id"`
		Parents []string `parquet:"parents,list"`
	}
	var file bytes.Buffer
	must(0, parquet.Write(&file, []sum{{"a", []string{"events:e1", "e3"}}, {"b", []string{"e2", "e4"}}, {"c", nil}}))
	sums := w.add("sums.parquet", file.String(), old)
	newer := w.add("events.csv", "id\ne4\ne3\ne2\ne1\n")
	got := w.record(sums, rows.Spec{Parents: "parents", From: []string{"events.csv"}})
	if got.Links != 3 || got.Orphans != 1 || fmt.Sprint(got.Samples) != "[{e4 2}]" || got.Sources[0].Version != old.Version.ID {
		t.Errorf("%+v", got)
	}
	w.want(sums, "a", up, "events.csv:e1 events.csv:e3")
	w.want(newer, "e1", down, "")
	for _, answer := range []*rows.Answer{
		w.want(sums, "b", up, "events.csv events.csv:e2"), w.want(sums, "c", up, "events.csv"), w.want(old, "e1", down, "sums.parquet:a"),
	} {
		if len(answer.Notes) != 1 {
			t.Errorf("the doubt is not told: %q", answer.Notes)
		}
	}
	if _, err := w.Record(t.Context(), sums, rows.Spec{Parents: "parents", From: []string{newer.String()}}); err == nil {
		t.Error("it took a version that the run did not read")
	}
}

func TestOffsetsAndBatches(t *testing.T) {
	w := newWorld(t)
	clicks := w.add("clicks.csv", "id,partition,offset,batch\na,0,7,x\nb,1,7,x\nc,1,9,y\nd,1,10,y\n")
	out := w.add("out.jsonl", `{"id":1,"offsets":"clicks:1:7..9","batch":"y"}
{"id":2,"offsets":[{"topic":"clicks","partition":0,"from":7,"until":8},"2:1..5"],"batch":"x"}`, clicks)
	got := w.record(out, rows.Spec{Parents: "offsets", FromKey: []string{"partition,offset"}})
	if got.Gaps != 1 || got.Unmatched != 1 || got.Samples[0].ID != "2:1..2:5" {
		t.Errorf("%+v", got)
	}
	w.want(out, "1", up, "clicks.csv:b clicks.csv:c")
	w.record(out, rows.Spec{Parents: "batch", FromKey: []string{"clicks=batch"}})
	w.want(out, "1", up, "clicks.csv:c clicks.csv:d")
	w.want(clicks, "b", down, "out.jsonl:2")
}

func TestAnIDInTwoInputsIsRefused(t *testing.T) {
	w := newWorld(t)
	a, b := w.add("a.csv", "id\n1\n2\n"), w.add("b.csv", "id\n2\n3\n")
	out := w.add("out.csv", "id,a,b\nx,2,2\n", a, b)
	if _, err := w.Record(t.Context(), out, rows.Spec{Parents: "a"}); err == nil || !strings.Contains(err.Error(), "is in both") {
		t.Error(err)
	}
	w.record(out, rows.Spec{Parents: "a", From: []string{"a.csv"}})
	w.want(out, "x", up, "a.csv:2 b.csv")
	w.record(out, rows.Spec{Parents: "b", From: []string{"b.csv"}})
	w.want(out, "x", up, "a.csv:2 b.csv:2")
}

func TestOneRowWithVeryManyParents(t *testing.T) {
	w, text := newWorld(t), []byte("id\n")
	for n := range manyParents + 10 {
		text = fmt.Appendf(text, "e%d\n", n)
	}
	events := w.add("events.csv", string(text))
	total := w.add("total.csv", fmt.Sprintf("id,parents\nall,e5..e%d\n", manyParents+4), events)
	w.Secret = "pepper"
	w.record(total, rows.Spec{Parents: "parents"})
	if got := w.follow(total, "all", lineage.Query{Count: true}).Counts["row"]; got != manyParents {
		t.Errorf("it has %d parents", got)
	}
	cut := w.follow(total, "all", lineage.Query{Limit: 3})
	if len(cut.Nodes) != 4 || !cut.Truncated || !cut.Nodes[0].More || cut.Nodes[1].Row != w.Shown("e5") || cut.Nodes[1].Row[0] != '~' {
		t.Errorf("%v", cut.Nodes)
	}
	last := fmt.Sprint("e", manyParents+4)
	w.want(events, w.Shown(last), down, "total.csv:"+w.Shown("all"))
	w.Secret = ""
	w.want(events, last, down, "total.csv:all")
	w.record(total, rows.Spec{Parents: "parents"})
	w.want(events, last, down, "total.csv:all")
	w.want(events, fmt.Sprint("e", manyParents+5), down, "")
	if _, err := w.Follow(t.Context(), []rows.Start{{Target: events, Row: []string{"e05"}}}, lineage.Query{}); !errors.Is(err, table.ErrNoRow) {
		t.Error(err)
	}
}

func TestLineageOutlivesExpiry(t *testing.T) {
	w := newWorld(t)
	a := w.add("a.csv", "id\nx\ny\n")
	b := w.add("b.csv", "id\ny\nx\n", a)
	c := w.add("c.csv", "id\nx\n", b)
	w.record(b, rows.Spec{Match: []string{"id"}})
	w.record(c, rows.Spec{Match: []string{"id"}})
	must(0, w.Repo.Expire(t.Context(), []*snapshot.Version{b.Version}, ""))
	must(0, must(w.Repo.PlanGC(t.Context(), snapshot.GCOptions{})).Apply(t.Context()))
	w.want(c, "x", up, "a.csv:x b.csv:#2")
	w.want(b, "x", down, "c.csv")
}

func TestAFileAloneInItsFolderKeepsItsName(t *testing.T) {
	w := newWorld(t)
	out := w.add("out.csv", "id,parents\nx,orders:2\ny,data:1\n", w.folder("raw/orders.csv", "id\n1\n2\n"))
	w.record(out, rows.Spec{Parents: "parents"})
	w.want(out, "x", up, "data:2")
	w.want(out, "y", up, "data:1")
}

func TestNoTableOfAFolderIsPassedOverInSilence(t *testing.T) {
	w := newWorld(t)
	data := w.folder("a.csv", "id,v\n1,a\n", "odd.csv", "id;v,w\n2;b,c\n", "raw/c.csv", "id,x\n3,c\n", "raw/d.csv", "y\n4\n", "pictures/p.jpg", "")
	out := w.add("out.csv", "id\n2\n3\n", data)
	w.record(out, rows.Spec{Match: []string{"id"}})
	w.want(out, "3", up, "data data/raw/c.csv:3")
	if notes := w.want(data, "2", down, "out.csv").Notes; !strings.Contains(strings.Join(notes, ""), "odd.csv: its separator") {
		t.Errorf("%q", notes)
	}
}

func TestAWidenedWalkCrossesLinksThatNoRunMade(t *testing.T) {
	w := newWorld(t)
	a := w.add("a.csv", "id\nx\n")
	b, c := w.add("b.csv", "id\nx\n", a), w.add("c.csv", "id\nx\n")
	w.record(c, rows.Spec{Match: []string{"id"}, From: []string{b.String()}})
	d := w.add("d.csv", "id\nx\n", c)
	w.want(a, "x", down, "b.csv c.csv d.csv")
	w.want(d, "x", up, "a.csv b.csv c.csv")
	for depth, want := range []string{1: "b.csv", 2: "b.csv c.csv", 0: "b.csv c.csv d.csv"} {
		if got := reached(w.follow(a, "x", lineage.Query{Direction: down, Depth: depth, Kinds: []string{"dataset"}})); got != want {
			t.Errorf("to depth %d: %q", depth, got)
		}
	}
}

func TestRowsReadByOtherFlagsAreNeverMixed(t *testing.T) {
	w := newWorld(t)
	a := w.add("a.csv", "id,v\nid,v\nx,1\ny,2\nz,3\n")
	b, c := w.add("b.csv", "id\nx\n", a), w.add("c.csv", "id\nx\nz\n", a)
	match := rows.Spec{Match: []string{"id"}}
	w.record(b, match)
	w.record(c, rows.Spec{Match: match.Match, Formats: map[string]table.Options{"a": {Skip: new(1)}}})
	w.want(a, "x", down, "b.csv c.csv:x")
	w.want(b, "x", up, "a.csv")
	w.record(b, match)
	w.want(a, "x", down, "b.csv:x c.csv:x")
	// An erasure numbers the rows as they are detected.
	must(0, must(w.Repo.PlanEraseRow(t.Context(), "a.csv", []string{"id"}, []string{"y"}, snapshot.RowOptions{})).Apply(t.Context(), ""))
	w.want(c, "z", up, "a.csv:#3")
}
