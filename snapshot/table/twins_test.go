package table

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

// edited returns two versions of rows, in which a few keys repeat and one value is odd.
func edited(random *rand.Rand, count int) (old, new []string) {
	row := func(id int) string {
		return fmt.Sprintf("%d,%d,\"%s\n%d\"\n", id, random.IntN(50), strings.Repeat("x", 150), random.IntN(5))
	}
	for id := range count {
		old = append(old, row(id-id%1000/999))
	}
	old[count/2] = "-1,odd,\n"
	new = slices.Clone(old)
	for range 3 {
		at := random.IntN(count / 3)
		new[at+count/2+1] = row(at + count/2)
		new = slices.Insert(new, at, old[random.IntN(count)], row(count+at))
		new = slices.Delete(new, at/2, at/2+random.IntN(300))
	}
	return old, append(new, row(-2))
}

func TestTwinsChangeNoAnswer(t *testing.T) {
	const header = "id,n,text\n"
	for seed := range uint64(3) {
		old, new := edited(rand.New(rand.NewPCG(seed, 1)), 8000)
		text := header + strings.Join(new, "")
		a, b := written(t, "a.csv", header+strings.Join(old, "")), written(t, "b.csv", text)
		// With another separator, no block has a twin.
		unlike := written(t, "b.csv", strings.ReplaceAll(text, ",", "|"))
		for _, key := range [][]string{{"id"}, {"n"}, nil} {
			var answers []string
			for _, now := range []Source{b, unlike} {
				d := must(Compare(t.Context(), a, now, DiffOptions{Key: key, Samples: 1000}))
				for _, m := range d.Moves {
					// Sums depend on their order in the last digits, and which of equal rows is shown on the pairing.
					m.Old.Mean, m.Old.Deviation, m.New.Mean, m.New.Deviation = nil, nil, nil, nil
				}
				for _, samples := range [][]Sample{d.Samples.Added, d.Samples.Removed} {
					for i := range samples {
						samples[i].OldRow, samples[i].NewRow = 0, 0
					}
					slices.SortFunc(samples, func(a, b Sample) int { return slices.Compare(must(json.Marshal(a)), must(json.Marshal(b))) })
				}
				answers = append(answers, string(must(json.MarshalIndent(d, "", " "))))
			}
			for got, want := strings.Split(answers[0], "\n"), strings.Split(answers[1], "\n"); len(got) > 0; got, want = got[1:], want[1:] {
				if got[0] != want[0] {
					t.Fatalf("seed %d, key %q: %s, want %s", seed, key, got[:min(9, len(got))], want[:min(9, len(want))])
				}
			}
		}
	}
}

func TestMostBlocksOfAnEditedTableAreTwins(t *testing.T) {
	const count = 40_000
	old, new := edited(rand.New(rand.NewPCG(1, 2)), count)
	var passes []*pass
	for side, rows := range [][]string{old, new} {
		table := must(Open(t.Context(), written(t, "a.csv", "id,n,text\n"+strings.Join(rows, "")), Options{}))
		passes = append(passes, &pass{table: table, side: side})
	}
	var shared atomic.Int64
	must(0, scan(t.Context(), passes, 2, abreast(passes, true), func(b *Batch) error {
		if b.twin != nil {
			if shared.Add(int64(b.Len)); !slices.Equal(old[b.First-1:][:b.Len], new[b.twin.First-1:][:b.Len]) {
				t.Errorf("the rows from %d and from %d differ", b.First, b.twin.First)
			}
		}
		return nil
	}))
	if shared.Load() < count*3/4 {
		t.Errorf("only %d rows were in twins", shared.Load())
	}
}
