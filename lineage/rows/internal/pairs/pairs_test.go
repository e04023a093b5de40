package pairs

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestPairsComeBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, spread := range []uint64{1, 3, 1000, Max / 20_000} {
		var file bytes.Buffer
		w, want := Writer{To: &file}, map[uint64][]uint64{}
		for a := uint64(0); w.Count < 9000; a += 1 + random.Uint64N(spread) {
			for range []int{0, 1, 1, 4, 1, 2, 60, 6000}[random.IntN(7)+random.IntN(400)/399] {
				want[a] = append(want[a], random.Uint64N(min(Max, spread*30_000)))
			}
			slices.Sort(want[a])
			for _, b := range want[a] {
				if err := w.Add(a, b); err != nil {
					t.Fatal(err)
				}
			}
			if want[a] = slices.Compact(want[a]); a > Max-spread {
				break
			}
		}
		err := w.Close()
		f, openErr := Open(bytes.NewReader(file.Bytes()), int64(file.Len()))
		if err != nil || openErr != nil {
			t.Fatal(err, openErr)
		}
		for a, bs := range want {
			var got []uint64
			if err := f.Of(a, func(b uint64) bool { got = append(got, b); return true }); err != nil || !slices.Equal(got, bs) {
				t.Fatalf("spread %d, %d: got %d numbers, want %d: %v", spread, a, len(got), len(bs), err)
			}
		}
	}
}

func FuzzOpen(f *testing.F) {
	var file bytes.Buffer
	w := Writer{To: &file}
	if err := errors.Join(w.Add(1, 5), w.Add(1, 9), w.Add(7, Max), w.Close()); err != nil {
		f.Fatal(err)
	}
	for i := range file.Len() {
		damaged := bytes.Clone(file.Bytes())
		damaged[i] ^= 0xff
		f.Add(damaged)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := Open(bytes.NewReader(data), int64(len(data)))
		if err == nil {
			err = file.Of(7, func(uint64) bool { return true })
		}
		if err != nil && !errors.Is(err, ErrMalformed) {
			t.Fatal(err)
		}
	})
}
