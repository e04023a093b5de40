package server

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"lineal/repro"
	"lineal/snapshot"
)

// allocations counts the objects that work allocates. Unlike time, that does not depend on the machine.
func allocations(work func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return int(after.Mallocs - before.Mallocs)
}

// metered gets a route, and says how many objects that allocated.
func (s *served) metered(route string) (text string, work int) {
	<-s.indexed
	work = allocations(func() { text = s.want(200, "/api/v1/"+route, "") })
	return text, work
}

// scaled is a size, or a tenth of it in a short test.
func scaled(size int) int {
	if testing.Short() {
		return size / 10
	}
	return size
}

func TestAPageOfAMillionFilesReadsLittle(t *testing.T) {
	w, count := newWorkspace(t), scaled(1_000_000)
	name := func(i int) string { return fmt.Sprintf("\xff%07d", i) } // not UTF-8, so only a cursor can name it in JSON
	update(t, w.Repository, func(tx *snapshot.Tx) func(*snapshot.Tx) {
		file, files := must(tx.Store(t.Context(), strings.NewReader("a"))), make(map[string]snapshot.Node, count)
		for i := range count {
			files[name(i)] = file
		}
		v := &snapshot.Version{Dataset: "images", Root: must(tx.Build(files))}
		return func(tx *snapshot.Tx) { must(0, tx.Produce(t.Context(), v)) }
	})
	s, query := start(t, w.Repository, Config{}), fmt.Sprintf("start=%%FF%07d", count-250)
	for next := count - 250; next < count; {
		text, work := s.metered("ls?node=images&" + query)
		page := decode[struct {
			Files []struct {
				Name []byte `json:"path_base64"`
			}
			Next string
			More bool
		}](text)
		for _, f := range page.Files {
			if next++; string(f.Name) != name(next-1) {
				t.Fatalf("got %q, want %q", f.Name, name(next-1))
			}
		}
		if query = "cursor=" + page.Next; work > 10_000 || len(page.Files) == 0 || (page.Next == "") != (next == count) || page.More != (next < count) {
			t.Fatalf("%d files took %d objects, and the next is %q", len(page.Files), work, page.Next)
		}
	}
}

func TestAPageOfTenThousandRunsReadsLittle(t *testing.T) {
	w, count := newWorkspace(t), scaled(10_000)
	for range count / 1000 {
		addRuns(t, w.Repository, 1000)
	}
	unaided := func(s repro.Selection) int {
		return allocations(func() {
			_, _, err := new(repro.Pager).Page(t.Context(), w.Repository, s, 0)
			must(0, err)
		})
	}
	newest, all := unaided(repro.Selection{Limit: 20}), unaided(repro.Selection{Limit: 20, Sort: "n"})
	s := start(t, w.Repository, Config{})
	page := func(query string) (runs []*repro.Run, more bool, work int) {
		text, work := s.metered("runs?limit=20&" + query)
		got := decode[struct {
			Runs []*repro.Run
			More bool
		}](text)
		return got.Runs, got.More, work
	}
	first, _, _ := page("")
	if second, more, _ := page("offset=19"); len(second) != 20 || !more || second[0].ID != first[19].ID {
		t.Errorf("the second page is %v", second)
	}
	<-s.ahead.read
	best, _, sorted := page("sort=n")
	least, more, _ := page("sort=n&reverse&where=n<1")
	if best[0].Metrics["n"] != "999" || len(least) != count/1000 || more || least[0].Metrics["n"] != "0" {
		t.Errorf("the best has %v, and the least are %v", best[0].Metrics, least)
	}
	// Once a page has been listed, even the first sort need not read each run.
	if newest > 200*all/count || sorted > all/3 {
		t.Errorf("the newest took %d objects, reading all %d, and the first sort %d", newest, all, sorted)
	}
	addRuns(t, w.Repository, 1002)
	if best, _, _ := page("sort=n"); best[0].Metrics["n"] != "1001" {
		t.Errorf("after more runs, the best has %v", best[0].Metrics)
	}
}
