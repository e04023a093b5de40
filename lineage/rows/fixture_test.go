package rows_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"lineal/lineage"
	"lineal/lineage/rows"
	"lineal/snapshot"
	"lineal/snapshot/table"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type world struct {
	*testing.T
	rows.Lineage
}

func newWorld(t *testing.T) *world {
	w := must(snapshot.Init(t.Context(), t.TempDir(), snapshot.Options{Cache: t.TempDir(), MatchRows: table.MatchRows}))
	t.Cleanup(func() { w.Close() })
	return &world{t, rows.Lineage{Repo: w.Repository, Graph: lineage.Open(w.Repository)}}
}

// add stores a table whose key is id. With inputs, a run makes it.
func (w *world) add(name, text string, inputs ...*snapshot.Target) *snapshot.Target {
	ctx, v := w.Context(), &snapshot.Version{Dataset: name, Key: []string{"id"}}
	must(0, w.Repo.Update(ctx, "run", nil, func(tx *snapshot.Tx) error {
		if v.Root = must(tx.Store(ctx, strings.NewReader(text))); len(inputs) > 0 {
			run, start := &snapshot.Record{Kind: lineage.KindRun}, lineage.Start{Job: "make " + name}
			for _, in := range inputs {
				start.Inputs = append(start.Inputs, in.Version.ID)
			}
			must(0, tx.Add(ctx, run, start, ""))
			v.Run = run.ID
		}
		return tx.Produce(ctx, v)
	}))
	return snapshot.Whole(v)
}

// folder commits files, given as names and texts in turn, as the dataset data.
func (w *world) folder(files ...string) *snapshot.Target {
	for pair := range slices.Chunk(files, 2) {
		name := filepath.Join(w.Repo.Workspace().Root(), "data", pair[0])
		must(0, os.MkdirAll(filepath.Dir(name), 0o777))
		must(0, os.WriteFile(name, []byte(pair[1]), 0o666))
	}
	return snapshot.Whole(must(w.Repo.Workspace().Commit(w.Context(), "data", snapshot.CommitOptions{Key: []string{"id"}})).Version)
}

func (w *world) record(t *snapshot.Target, spec rows.Spec) *rows.Outcome {
	w.Helper()
	outcome, err := w.Record(w.Context(), t, spec)
	if err != nil {
		w.Fatal(err)
	}
	return outcome
}

func (w *world) follow(t *snapshot.Target, key string, q lineage.Query) *rows.Answer {
	w.Helper()
	answer, err := w.Follow(w.Context(), []rows.Start{{Target: t, Row: []string{key}}}, q)
	if err != nil {
		w.Fatal(err)
	}
	return answer
}

// reached returns the rows as NAME:KEY and the whole versions as NAME, sorted, less the subjects.
func reached(a *rows.Answer) string {
	var all []string
	for _, n := range a.Nodes {
		if n.Depth > 0 && n.Kind != lineage.KindRun {
			all = append(all, strings.TrimSuffix(n.Name+":"+n.Row, ":"))
		}
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

func (w *world) want(t *snapshot.Target, key string, way lineage.Direction, want string) *rows.Answer {
	w.Helper()
	answer := w.follow(t, key, lineage.Query{Direction: way})
	if got := reached(answer); got != want {
		w.Errorf("row %s of %s: got %q, want %q", key, t, got, want)
	}
	return answer
}
