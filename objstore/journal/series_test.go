package journal

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
)

const seriesLength = 1500

func seriesKey(n uint32) string { return string((&Series{letter: 'm'}).key(n)) }

// newSeries returns settings with a series of several shelves, which has gaps, between
// other keys.
func newSeries(t *testing.T) *settings {
	s, random := newSettings(t), rand.New(rand.NewPCG(3, 4))
	for round := range 3 {
		records := []string{"a=first", "z=last"}
		for n := range uint32(seriesLength) {
			if key := seriesKey(n); strings.ContainsAny(key, "=\n") {
				continue
			} else if round == 0 || random.IntN(10) == 0 {
				records = append(records, fmt.Sprintf("%s=%0*d", key, 1+random.IntN(1200), round))
			} else if random.IntN(100) == 0 {
				records = append(records, key)
			}
		}
		s.add(t, records...)
		check(t, s.projection().Update(t.Context()))
	}
	return s
}

func (s *settings) askSeries(t *testing.T, p *Projection) {
	t.Helper()
	check(t, p.Update(t.Context()))
	check(t, p.View(t.Context(), func(tx *Tx) (err error) {
		series, judged := tx.Series('m'), 0
		judge := func(n uint32, got []byte) {
			judged++
			if want, ok := s.want[seriesKey(n)]; string(got) != want || ok != (got != nil) {
				err = fmt.Errorf("number %d has %.20q, not %.20q", n, got, want)
			}
		}
		for _, i := range rand.New(rand.NewPCG(5, 6)).Perm(seriesLength + 500) {
			n := uint32(i)
			judge(n, series.Get(n))
			series.GetEach([]uint32{n, n + 300, n << 20}, judge)
		}
		if err == nil && judged != 4*(seriesLength+500) {
			return fmt.Errorf("only %d values came", judged)
		}
		return err
	}))
}

func TestSeriesEqualsAMap(t *testing.T) {
	s := newSeries(t)
	p, taken := s.counted()
	if s.askSeries(t, p); *taken != 0 {
		t.Fatal("a sound file was rebuilt")
	}
}

func TestSeriesSurvivesDamage(t *testing.T) {
	s, random := newSeries(t), rand.New(rand.NewPCG(7, 8))
	sound, err := os.ReadFile(s.path)
	check(t, err)
	size := os.Getpagesize()
	for id := 2; id < len(sound)/size; id++ {
		p := page(sound[id*size:][:size])
		tries := map[uint16]int{branchPage: 5, leafPage: max(0, 1-id%80)}[p.kind()]
		for i := 0; i < tries && uint64At(p, 0) == uint64(id); i++ {
			file := bytes.Clone(sound)
			file[id*size+random.IntN(min(pageHeaderSize+p.count()*(itemSize+seriesKeySize), size))] ^= 1 << random.IntN(8)
			check(t, os.WriteFile(s.path, file, 0o666))
			s.askSeries(t, s.projection())
		}
	}
}
