package table

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lineal/snapshot"
)

const (
	firstCommit  = "_delta_log/00000000000000000000.json"
	secondCommit = "_delta_log/00000000000000000001.json"
)

// deltaIn writes a table of two commits, each with one file in the given partition.
func deltaIn(t *testing.T, dir, first, second string) string {
	const schema = `{"fields":[{"name":"id","type":"long"},{"name":"release","type":"string"}]}`
	add := func(name, rows, partition string) string {
		writeIn(t, dir, name, rows)
		return fmt.Sprintf(`{"add":{"path":%q,"size":%d,"partitionValues":{"release":%q}}}`, name, len(rows), partition)
	}
	writeIn(t, dir, firstCommit, add("a.jsonl", "{\"id\":1}\n{\"id\":2}\n", first)+fmt.Sprintf(`{"protocol":{"minReaderVersion":1}}
		{"metaData":{"format":{"provider":"parquet"},"partitionColumns":["release"],"schemaString":%q}}`, schema))
	writeIn(t, dir, secondCommit, add("b.jsonl", "{\"id\":3}\n", second))
	return dir
}

func TestTextPartitionsStayText(t *testing.T) {
	old, now := at(deltaIn(t, t.TempDir(), "1.1", "NA")), at(deltaIn(t, t.TempDir(), "1.10", ""))
	if d := must(Compare(t.Context(), old, now, DiffOptions{Key: []string{"id"}})); d.Rows.Changed != 3 {
		t.Errorf("the rows are %+v, want 3 changed", d.Rows)
	}
}

func TestAFolderAboveATableWarns(t *testing.T) {
	dir, warnings := t.TempDir(), ""
	deltaIn(t, filepath.Join(dir, "orders"), "x", "y")
	must(Open(t.Context(), at(dir), Options{Warn: func(text string) { warnings += text }}))
	if !strings.Contains(warnings, "orders: "+readPlainly) {
		t.Errorf("the warnings are %q", warnings)
	}
}

func TestErasureLeavesNoTableThatMisleads(t *testing.T) {
	ctx, warnings := t.Context(), ""
	w := must(snapshot.Init(ctx, t.TempDir(), snapshot.Options{MatchRows: MatchRows, Warn: func(text string) { warnings += text }}))
	defer w.Close()
	source, dir := deltaIn(t, t.TempDir(), "x", "y"), filepath.Join(w.Root(), "t")
	v := must(w.Import(ctx, source, dir, snapshot.ImportOptions{})).Version
	part := func(path string) *snapshot.Target {
		target := &snapshot.Target{Version: v, Path: path}
		must(0, w.Lookup(ctx, target))
		return target
	}
	leavesOut := func(plan *snapshot.Erasure, path string) {
		t.Helper()
		if !plan.Holders[0].InTable {
			t.Error("the plan does not know of the table")
		}
		must(0, plan.Apply(ctx, ""))
		must(w.Restore(ctx, []*snapshot.Target{snapshot.Whole(v)}, snapshot.RestoreOptions{}))
		staged := t.TempDir()
		must(0, w.Extract(ctx, v.Root, "t", staged, ""))
		for _, copied := range []string{dir, staged} {
			must(os.Stat(filepath.Join(copied, "b.jsonl")))
			if _, err := os.Stat(filepath.Join(copied, path)); err == nil {
				t.Errorf("%s was restored", path)
			}
		}
		if st := must(w.Status(ctx, "t")); st.State != snapshot.Redacted {
			t.Errorf("the state is %s", st.State)
		}
	}

	leavesOut(must(w.PlanEraseRow(ctx, "t", []string{"id"}, []string{"1"}, snapshot.RowOptions{})), "a.jsonl")
	if got := must(lines(t, Stored(w.Repository, snapshot.Whole(v)), Options{})); strings.Join(got, " ") != "id|release 2|x 3|y" {
		t.Errorf("the stored rows are %q", got)
	}
	if _, err := w.Restore(ctx, []*snapshot.Target{part("a.jsonl")}, snapshot.RestoreOptions{}); !errors.Is(err, snapshot.ErrErased) {
		t.Errorf("a restore into the table gave %v", err)
	}
	aside := filepath.Join(t.TempDir(), "a")
	must(w.Restore(ctx, []*snapshot.Target{part("a.jsonl")}, snapshot.RestoreOptions{To: aside}))
	if got := string(must(os.ReadFile(aside))); got != "{\"id\":2}\n" {
		t.Errorf("the other rows are %q", got)
	}
	if must(w.Import(ctx, source, dir, snapshot.ImportOptions{})); !strings.Contains(warnings, "leaves out a.jsonl") {
		t.Errorf("a second import warned %q", warnings)
	}

	// Without its last commit, the log would open as the version before.
	leavesOut(must(w.PlanErase(ctx, snapshot.Item{Path: secondCommit, Node: part(secondCommit).Node})), firstCommit)
}
