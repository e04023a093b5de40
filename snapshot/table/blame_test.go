package table

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"lineal/snapshot"
)

func TestBlameCreditsTheBranchAndNotTheMerge(t *testing.T) {
	ctx, w := t.Context(), workspace(t)
	save := func(name, content string) *snapshot.Version {
		writeIn(t, w.Root(), "data/"+name, "shop,id,v\n"+content)
		return must(w.Commit(ctx, "data", snapshot.CommitOptions{Key: []string{"shop", "id"}})).Version
	}
	switchTo := func(ref string) {
		must(w.Restore(ctx, []*snapshot.Target{must(w.Resolve(ctx, ref))}, snapshot.RestoreOptions{}))
	}
	first := save("a.csv", "x,1,old\ny,1,other\n")
	if err := w.SetRef(ctx, snapshot.RefChange{Dataset: "data", Name: "fix", Version: first.ID}); err != nil {
		t.Fatal(err)
	}
	switchTo("data@fix")
	fixed := save("a.csv", "y,1,other\nx,1,new\n")
	switchTo("data@main")
	unrelated := save("b.csv", "z,1,more\n")
	merged := must(w.Merge(ctx, "data@fix", snapshot.Neither, "")).Version
	check := func(want ...string) {
		t.Helper()
		var got []string
		for _, e := range must(Blame(ctx, w.Repository, snapshot.Whole(merged), nil, []string{"x", "1"}, Options{})) {
			got = append(got, fmt.Sprint(e.Version, e.Change, e.Doubt != ""))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q, want %q", got, want)
		}
	}
	check(fmt.Sprint(fixed, "changed", false), fmt.Sprint(first, "added", false))
	if _, err := Blame(ctx, w.Repository, snapshot.Whole(merged), nil, []string{"x,01"}, Options{}); !errors.Is(err, ErrNoRow) {
		t.Errorf("another key: %v", err)
	}
	if err := w.Expire(ctx, []*snapshot.Version{first}, ""); err != nil {
		t.Fatal(err)
	}
	check(fmt.Sprint(unrelated, "added", true), fmt.Sprint(fixed, "added", true), fmt.Sprint(first, "unknown", true))
}

func TestBlameDoesNotTakeAnErasureForARemoval(t *testing.T) {
	for _, dataset := range []string{"data", "data/a.csv"} {
		ctx, w := t.Context(), workspace(t)
		writeIn(t, w.Root(), "data/b.csv", "id,v\n2,other\n")
		var last *snapshot.Version
		for _, value := range []string{"old", "secret", "new"} {
			writeIn(t, w.Root(), "data/a.csv", "id,v\n1,"+value+"\n")
			last = must(w.Commit(ctx, dataset, snapshot.CommitOptions{Key: []string{"id"}})).Version
		}
		erased := must(w.Resolve(ctx, "data/a.csv@latest~1"))
		if err := must(w.PlanErase(ctx, snapshot.Item{Node: erased.Node})).Apply(ctx, ""); err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, e := range must(Blame(ctx, w.Repository, snapshot.Whole(last), nil, []string{"1"}, Options{})) {
			got = append(got, fmt.Sprint(e.Change, " ", e.Doubt != ""))
		}
		if !slices.Equal(got, []string{"changed true", "unknown true", "added false"}) {
			t.Errorf("%s: %q", dataset, got)
		}
	}
}
