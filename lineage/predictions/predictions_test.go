package predictions_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"lineal/lineage"
	"lineal/lineage/predictions"
	"lineal/snapshot"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func day(n int) time.Time { return time.Date(2026, 1, n, 0, 0, 0, 0, time.UTC) }

func TestRefsAreBoundAsOfTheirTime(t *testing.T) {
	ctx, now := t.Context(), day(2)
	w := must(snapshot.Init(ctx, t.TempDir(), snapshot.Options{Now: func() time.Time { return now }}))
	defer w.Close()
	var models []*snapshot.Version
	for i := range 2 {
		must(0, os.WriteFile(filepath.Join(w.Root(), "m"), fmt.Append(nil, i), 0o666))
		models = append(models, must(w.Commit(ctx, "m", snapshot.CommitOptions{Tag: fmt.Sprint("v", i), Kind: "model"})).Version)
		must(0, w.SetRef(ctx, snapshot.RefChange{Dataset: "m", Name: "prod", Tag: true, Version: models[i].ID, Force: true}))
		now = day(10)
	}
	cases := []struct {
		ref     string
		day     int
		model   int
		assumed bool
	}{
		{"m", 5, 0, true}, {"m", 11, 1, true}, {"m@latest", 5, 0, true}, {"m@prod", 5, 0, true}, {"m@prod", 11, 1, true},
		{"m@v0", 11, 0, false}, {models[1].ID.String(), 11, 1, false}, {models[0].Root.ID.String(), 11, 0, false},
	}
	text := "{\n" + strings.Repeat("x", 3<<20) + "\n" + `{"id":"early","model":"m","time":"2026-01-01"}` + "\n" + `{"model":"m"}` + "\n"
	for i, c := range cases {
		text += fmt.Sprintf(`{"id": %d, "model": %q, "time": %q, "output": ["<\u2028>", NaN, -Infinity, "\" NaN"], "parents": ["m@v1:a:b", "nowhere:c"]}`+"\n", i, c.ref, day(c.day).Format(time.RFC3339))
	}
	var rejected []int
	in := predictions.Intake{Log: predictions.Log{Repo: w.Repository, Graph: lineage.Open(w.Repository)}, Reject: func(line int, _ string) { rejected = append(rejected, line) }}
	for range 2 {
		must(0, in.Read(ctx, strings.NewReader(text)))
	}
	again := &predictions.Post{Lines: []byte(text), Reject: in.Reject}
	must(in.Append(ctx, []*predictions.Post{again}))
	if in.Accepted != len(cases) || again.Accepted != len(cases) || in.Duplicates != len(cases) || fmt.Sprint(rejected[:5]) != "[1 2 3 4 1]" {
		t.Errorf("%+v, and rejected %v", in.Tally, rejected)
	}
	for i, c := range cases {
		found, unread, err := in.Find(ctx, fmt.Sprint(i))
		if err != nil || unread != nil || len(found) != 1 {
			t.Fatal(found, unread, err)
		}
		s := found[0]
		if s.Model.Version != models[c.model].ID || s.Model.Assumed != c.assumed || s.Parents[0].Key != "a:b" || s.Parents[0].Version != models[1].ID || s.Parents[1].Key != "nowhere:c" {
			t.Errorf("%+v: got %+v", c, s)
		}
		if !strings.Contains(string(s.Logged), `,"NaN","-Infinity","\" NaN"]`) {
			t.Errorf("%s", s.Logged)
		}
	}

	// The same line is another prediction once its ref means another model.
	for _, model := range models {
		now = now.Add(time.Hour)
		must(0, w.SetRef(ctx, snapshot.RefChange{Dataset: "m", Name: "prod", Tag: true, Version: model.ID, Force: true}))
		must(in.Append(ctx, []*predictions.Post{{Lines: []byte(`{"id":"timeless","model":"m@prod"}`)}}))
	}
	if found, _, err := in.Find(ctx, "timeless"); len(found) != 2 {
		t.Error(found, err)
	}
}

func TestALoopAmongOutsideAssets(t *testing.T) {
	w := must(snapshot.Init(t.Context(), t.TempDir(), snapshot.Options{}))
	defer w.Close()
	g := lineage.Open(w.Repository)
	step := func(job, from, to, kind string) int {
		name := func(text string) lineage.Name { return lineage.Name{Namespace: "s3://b", Name: text} }
		must(0, g.Append(t.Context(), []lineage.Event{{Fact: &lineage.Fact{
			Time: day(1), Evidence: lineage.Reported, Job: name(job), Run: lineage.RunIDOf(job), State: lineage.StateComplete,
			Inputs: []lineage.Use{{Name: name(from)}}, Outputs: []lineage.Use{{Name: name(to), Facets: &lineage.Facets{Kind: kind}}},
		}}}))
		return len(must(predictions.Check(t.Context(), g)))
	}
	if got := fmt.Sprint(step("train", "labels", "ranker", "model"), step("score", "ranker", "scores", "predictions"),
		step("distil", "scores", "student", "model"), step("label", "scores", "labels", "dataset")); got != "0 0 0 1" {
		t.Errorf("the findings after each step: %s", got)
	}
}
