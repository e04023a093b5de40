package spill

import (
	"bytes"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
)

func TestSortsAsInMemory(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, memory := range []int{0, 2000, 100_000} {
		dir := t.TempDir()
		s := &Sorter{Memory: memory, Scratch: func() (*os.File, error) { return os.CreateTemp(dir, "") }}
		writers := []*Writer{s.Writer(), s.Writer(), s.Writer()}
		var want, got [][]byte
		for n := range 20_000 {
			record := make([]byte, rng.IntN(14)+5000*(n%4000/3999))
			for i := range record {
				record[i] = byte(rng.IntN(3) * 127)
			}
			if n%3 == 0 {
				record = append([]byte("a long shared start"), record...)
			}
			if want = append(want, record); writers[n%2].Add(record) != nil {
				t.Fatal("cannot add")
			}
		}
		for shard := range 3 {
			for record, err := range s.Sorted(t.Context(), shard, 3) {
				if got = append(got, bytes.Clone(record)); err != nil {
					t.Fatal(err)
				}
			}
		}
		slices.SortFunc(want, bytes.Compare)
		spilled := s.file != nil
		err := s.Close()
		if left, _ := os.ReadDir(dir); !slices.EqualFunc(got, want, bytes.Equal) || spilled != (memory > 0) || err != nil || len(left) > 0 {
			t.Errorf("memory %d: %d records, spilled %v, %v, left %v", memory, len(got), spilled, err, left)
		}
	}
}
