package lineage_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"lineal/lineage"
	"lineal/snapshot"
)

func runFact(job string, at int, inputs []string, outputs ...string) *lineage.Fact {
	f := &lineage.Fact{
		Time: time.Unix(epoch+int64(at), 0), Evidence: lineage.Reported, State: lineage.StateComplete,
		Job: lineage.Name{Namespace: "jobs", Name: job}, Run: lineage.RunIDOf(fmt.Sprint(job, "/", at)),
	}
	for _, name := range inputs {
		f.Inputs = append(f.Inputs, lineage.Use{Name: assetName(name)})
	}
	for _, name := range outputs {
		f.Outputs = append(f.Outputs, lineage.Use{Name: assetName(name)})
	}
	return f
}

func TestHubsAndWideJobsGrowInSteps(t *testing.T) {
	x := newWorld(t, snapshot.Options{})
	var all []string
	for step := range 3 {
		var facts []*lineage.Fact
		for i := range 300 {
			all = append(all, fmt.Sprint("t", 300*step+i))
			facts = append(facts, runFact("make "+all[len(all)-1], 1, []string{"hub"}, all[len(all)-1]))
		}
		x.ingest(append(facts, runFact("gather", 2+step, all, "sum"))...)
	}
	if got := x.explore("hub", lineage.Query{Direction: lineage.Downstream, Count: true}).Counts; got["dataset"] != 901 || got["job"] != 901 {
		t.Errorf("downstream of the hub are %v", got)
	}
	if r := x.explore("sum", lineage.Query{Depth: 1}); len(r.Nodes) != 902 || r.Edges[1].Count != 3 {
		t.Errorf("got %d nodes, and the edge %+v", len(r.Nodes), r.Edges[1])
	}
	r := must(x.graph().Search(x.ctx, "t1", lineage.Query{Limit: 3, Kinds: []string{"dataset"}}))
	if fmt.Sprint(label(r.Nodes[0]), label(r.Nodes[1]), label(r.Nodes[2])) != "t1t10t11" || !r.Truncated {
		t.Errorf("got %v", r.Nodes)
	}
}

func TestLostFactsAreReportedAndIndexedOnceTheyAreBack(t *testing.T) {
	var warnings []string
	x := newWorld(t, snapshot.Options{Warn: func(text string) { warnings = append(warnings, text) }})
	x.ingest(runFact("first", 1, []string{"a"}, "b"))
	pack := must(filepath.Glob(filepath.Join(x.w.Root(), ".lineal/store/packs/m*")))[0]
	x.ingest(runFact("second", 2, []string{"b"}, "c"))
	must(0, os.Remove(filepath.Join(x.w.Root(), ".lineal/cache/platform.db")))
	for i, move := range [][2]string{{pack, pack + ".away"}, {pack + ".away", pack}} {
		must(0, x.w.Close())
		must(0, os.Rename(move[0], move[1]))
		x.w, warnings = must(snapshot.Find(x.ctx, x.w.Root(), x.w.Options())), nil
		if r := x.explore("c", lineage.Query{}); len(r.Nodes) != 3+2*i || len(warnings) != 1-i || r.Incomplete != (i == 0) {
			t.Errorf("got %s, and the warnings %q", r.AppendJSON(nil), warnings)
		}
	}
	x.w.Close()
}

func TestPrivateTextsAreInNoIndexAndNoFact(t *testing.T) {
	x, f := newWorld(t, snapshot.Options{}), runFact("load", 1, nil, "a")
	f.JobFacets = &lineage.Facets{SQL: &lineage.SQL{Query: "select 'hunter2'"}}
	x.ingest(f)
	g := x.graph()
	d := must(g.Describe(x.ctx, must(g.Locate(x.ctx, lineage.Name{Name: "load"})), time.Time{}))
	seen := slices.Concat(must(json.Marshal(d)), must(os.ReadFile(filepath.Join(x.w.Root(), ".lineal/cache/platform.db"))))
	for r := range x.w.Records(x.ctx, "facts") {
		var b struct{ Facts snapshot.ID }
		if err := json.Unmarshal(r.Body, &b); err != nil {
			t.Fatal(err)
		}
		seen = append(seen, must(x.w.ReadFile(x.ctx, b.Facts, 1<<20))...)
	}
	if bytes.Contains(seen, []byte("hunter2")) || !d.Withheld {
		t.Error("the SQL is not kept apart")
	}
	if must(0, g.Reveal(x.ctx, d)); d.Facets.SQL.Query != "select 'hunter2'" || d.Withheld {
		t.Errorf("got %+v", d.Facets.SQL)
	}
}

func TestALargeBatchOutlivesEvictionAndComesWithAClone(t *testing.T) {
	x, remote := newWorld(t, snapshot.Options{}), filepath.Join(t.TempDir(), "remote")
	var facts []*lineage.Fact
	for i := range 1500 {
		facts = append(facts, runFact(fmt.Sprint(strings.Repeat("j", 200), i), 1, []string{"hub"}))
	}
	x.ingest(facts...)
	must(x.w.AddRemote(x.ctx, "origin", remote))
	must(x.w.Push(x.ctx, snapshot.SyncOptions{}))
	must(0, must(x.w.PlanGC(x.ctx, snapshot.GCOptions{Evict: must(x.w.Remote(x.ctx, "origin"))})).Apply(x.ctx))
	clone := must(snapshot.Clone(x.ctx, remote, t.TempDir(), snapshot.Options{}))
	defer clone.Close()
	must(0, os.RemoveAll(remote))
	must(0, os.Remove(filepath.Join(x.w.Root(), ".lineal/cache/platform.db")))
	for _, w := range []*snapshot.Workspace{x.w, clone} {
		x.w = w
		if got := x.explore("hub", lineage.Query{Direction: lineage.Downstream, Count: true}).Counts; got["job"] != 1500 || !must(w.Verify(x.ctx)).Sound() {
			t.Errorf("got %v", got)
		}
	}
}
