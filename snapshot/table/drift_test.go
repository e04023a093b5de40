package table

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lineal/snapshot"
)

// drawn returns a table of numbers, of few and of many words, of ids, and of rare values.
func drawn(t *testing.T, random *rand.Rand, rows int, move float64) *Table {
	var text strings.Builder
	text.WriteString("number,few,many,id,rare\n")
	for range rows {
		rare := ""
		if random.IntN(20) == 0 {
			rare = fmt.Sprint(random.Float64())
		}
		fmt.Fprintf(&text, "%f,w%d,w%d,w%x,%s\n", random.NormFloat64()+move, int(3*random.Float64()+move), int(50*random.ExpFloat64()), random.Uint64(), rare)
	}
	path := filepath.Join(t.TempDir(), "drawn.csv")
	if err := os.WriteFile(path, []byte(text.String()), 0o666); err != nil {
		t.Fatal(err)
	}
	file, err := snapshot.SourceAt(path, "")
	if err != nil {
		t.Fatal(err)
	}
	opened, err := Open(t.Context(), OnDisk(file, ""), Options{})
	if err != nil {
		t.Fatal(err)
	}
	return opened
}

func TestDriftIsAboveNoiseOnlyWhereValuesMoved(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	beyond := func(oldRows, newRows int, move float64) (names []string) {
		_, drifts, err := Drifts(t.Context(), drawn(t, random, oldRows, 0), drawn(t, random, newRows, move), 0.001)
		if err != nil {
			t.Fatal(err)
		}
		for _, d := range drifts {
			if d.Shift != nil && *d.Shift > d.Noise {
				names = append(names, d.Name)
			}
		}
		return names
	}
	for range 100 {
		oldRows, newRows := 10<<random.IntN(7), 10<<random.IntN(7)
		if names := beyond(oldRows, newRows, 0); names != nil {
			t.Errorf("%v drifted between %d and %d rows of one distribution", names, oldRows, newRows)
		}
	}
	if names := beyond(2000, 1000, 0.6); fmt.Sprint(names) != "[number few]" {
		t.Errorf("%v drifted, want number and few", names)
	}
}
