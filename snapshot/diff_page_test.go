package snapshot

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
)

func part[T any](all []T, offset, limit int) []T {
	return all[min(offset, len(all)):min(offset+limit, len(all))]
}

// randomTrees stores trees of up to size files, whose few contents make many renames.
func randomTrees(t *testing.T, count, size int, prefix string) (*Repository, []Node) {
	w, err := Init(t.Context(), t.TempDir(), Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { w.Close() })
	random, roots := rand.New(rand.NewPCG(1, 2)), make([]Node, count)
	err = w.Update(t.Context(), "commit", func(tx *Tx) (err error) {
		contents := make([]Node, 12)
		for i := 0; i < len(contents) && err == nil; i++ {
			contents[i], err = tx.Store(t.Context(), strings.NewReader(strings.Repeat("x", i)))
		}
		for i := 0; i < count && err == nil; i++ {
			files := map[string]Node{}
			for range size/4 + random.IntN(size*3/4) {
				n := random.IntN(size)
				files[fmt.Sprint(prefix, n, []string{"", "/inner"}[(n+i/2)%2])] = contents[random.IntN(len(contents))]
			}
			roots[i], err = tx.Build(files)
		}
		return err
	}, func(tx *Tx) (err error) {
		for i := 0; i < count && err == nil; i++ {
			err = tx.Produce(t.Context(), &Version{Dataset: fmt.Sprint("d", i), Root: roots[i]})
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return w.Repository, roots
}

func checkPages(t *testing.T, repo *Repository, old, now Node, limit int) {
	t.Helper()
	all, err := repo.Diff(t.Context(), old, now)
	if err != nil {
		t.Fatal(err)
	}
	want := ChangeCounts{len(all.Added), len(all.Removed), len(all.Modified), len(all.Renamed)}
	for offset := 0; offset <= all.Count(); offset += limit {
		page, counts, err := repo.DiffPage(t.Context(), old, now, offset, limit)
		if err != nil || counts != want || !slices.Equal(page.Added, part(all.Added, offset, limit)) || !slices.Equal(page.Removed, part(all.Removed, offset, limit)) ||
			!slices.Equal(page.Modified, part(all.Modified, offset, limit)) || !slices.Equal(page.Renamed, part(all.Renamed, offset, limit)) {
			t.Fatalf("from %d, got %.999v of %v and %v; the whole is %.999v", offset, page, counts, err, all)
		}
	}
}

func TestPagesOfADiffAreItsParts(t *testing.T) {
	t.Parallel()
	repo, roots := randomTrees(t, 6, 60, "")
	for _, old := range roots {
		for _, now := range roots {
			checkPages(t, repo, old, now, 7)
		}
	}
}

func TestALargeDiffWaitsInAFileThatIsRemoved(t *testing.T) {
	repo, roots := randomTrees(t, 3, 20_000, strings.Repeat("n", 200))
	temp := t.TempDir()
	useTemp := func(dir string) {
		t.Setenv("TMPDIR", dir)
		t.Setenv("TMP", dir)
	}
	useTemp(temp)
	checkPages(t, repo, roots[0], roots[2], 5000)
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
	useTemp(temp + "/absent")
	if _, _, err := repo.DiffPage(t.Context(), roots[0], roots[2], 0, 1); err == nil || !strings.Contains(err.Error(), "TMPDIR") {
		t.Errorf("with no temporary folder, got %v", err)
	}
}

func TestRenamesAreTheSameInAnyNumberOfShares(t *testing.T) {
	t.Parallel()
	var paths spool
	random := rand.New(rand.NewPCG(3, 4))
	for range 500 {
		paths.add(pathRemoved+edit(random.IntN(2)), "", &Node{ID: ID{byte(1 + random.IntN(200))}, Size: 1})
	}
	whole := paths.moved(t.Context(), 500)
	if shared := paths.moved(t.Context(), 9); whole[0] == 0 || !slices.Equal(shared, whole) {
		t.Errorf("got %x, want %x", shared, whole)
	}
}
