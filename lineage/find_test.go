package lineage_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"lineal/lineage"
	"lineal/snapshot"
)

func (x *world) commit(path string) snapshot.ID {
	return must(x.w.Commit(x.ctx, path, snapshot.CommitOptions{})).Version.ID
}

func (x *world) find(name string) (found []string) {
	for _, m := range must(lineage.Open(x.w.Repository).Find(x.ctx, name, lineage.Upstream)).Matches {
		found = append(found, m.ID.Short()+":"+m.Path)
	}
	return found
}

func TestBytesLeadToEveryVersionThatHoldsThem(t *testing.T) {
	x := newWorld(t, snapshot.Options{})
	for i := range 1500 { // several levels of pages
		x.write(fmt.Sprintf("data/wide/%04d", i), fmt.Sprint(i))
	}
	first := x.commit("data")
	x.write("data/wide/0001", "edited")
	second := x.commit("data")
	x.write("lone", "700")
	lone := x.commit("lone")
	x.write("a@b", "700")
	x.write("old", "1")

	for range 2 {
		for name, want := range map[string][]string{
			"a@b":       {lone.Short() + ":", second.Short() + ":wide/0700", first.Short() + ":wide/0700"},
			"old":       {first.Short() + ":wide/0001"},
			"data/wide": {second.Short() + ":wide"},
			"data":      {second.Short() + ":"},
		} {
			if got := x.find(name); !slices.Equal(got, want) {
				t.Errorf("%s: got %v, want %v", name, got, want)
			}
		}
		x.spoil(rand.New(rand.NewPCG(1, 1)), "files.db")
	}

	x.write("data/wide/0002", "not committed")
	for _, name := range []string{"data", "data/wide/0002"} {
		if _, err := lineage.Open(x.w.Repository).Find(x.ctx, name, lineage.Upstream); !errors.Is(err, lineage.ErrUnknownBytes) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestALostFolderIsReportedAndSearchedOnceItIsBack(t *testing.T) {
	var warnings []string
	x := newWorld(t, snapshot.Options{Warn: func(text string) { warnings = append(warnings, text) }})
	x.write("data/a", "shared")
	x.commit("data")
	pack := must(filepath.Glob(filepath.Join(x.w.Root(), ".lineal/store/packs/m*")))[0]
	x.write("lone", "shared")
	x.commit("lone")

	if err := os.Rename(pack, pack+".away"); err != nil {
		t.Fatal(err)
	}
	x.w = must(snapshot.Find(x.ctx, x.w.Root(), x.w.Options()))
	if got := x.find("lone"); len(got) != 1 || !strings.Contains(fmt.Sprint(warnings), "may lack versions") {
		t.Errorf("got %v and the warnings %q", got, warnings)
	}
	if err := errors.Join(x.w.Close(), os.Rename(pack+".away", pack)); err != nil {
		t.Fatal(err)
	}
	x.w = must(snapshot.Find(x.ctx, x.w.Root(), x.w.Options()))
	defer x.w.Close()
	if got := x.find("lone"); len(got) != 2 {
		t.Errorf("got %v", got)
	}
}

func TestAnIDPrefixOfTwoNodesIsRefused(t *testing.T) {
	x := newWorld(t, snapshot.Options{})
	x.grow(rand.New(rand.NewPCG(1, 1)), nil, 1600)
	seen := map[string]bool{}
	for id := range x.runs {
		prefix := id.String()[:4]
		if !seen[prefix] {
			seen[prefix] = true
			continue
		}
		if _, err := lineage.Open(x.w.Repository).Find(x.ctx, prefix, lineage.Upstream); !errors.Is(err, snapshot.ErrAmbiguous) {
			t.Errorf("got %v", err)
		}
		if got := x.find(id.Short()); !slices.Equal(got, []string{id.Short() + ":"}) {
			t.Errorf("got %v", got)
		}
		return
	}
	t.Fatal("no two ids begin alike")
}
