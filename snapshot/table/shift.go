package table

import (
	"math"
	"strings"
)

// A Move is how the distribution of one column differs between two tables.
type Move struct {
	Name string `json:"name"`
	// Changed counts the changed rows in which this column is one that differs.
	Changed int64 `json:"changed"`
	// Shift runs from 0, for the same distribution, to 1, for two with nothing in common.
	// It is the Kolmogorov-Smirnov distance of numbers and times and the total variation
	// distance of other values, or the change in the share of nulls or of NaN if that is
	// more. It is 0 where it is within the noise of a sample, and nil for text with too
	// many values to count.
	Shift *float64 `json:"shift"`
	Old   *Column  `json:"old"`
	New   *Column  `json:"new"`
}

// score ranks moves by their shift, and then by the rows that changed.
func (m Move) score(rows int64) float64 {
	score := float64(m.Changed) / float64(max(1, rows)) / 1e6
	if m.Shift != nil {
		score += *m.Shift
	}
	return score
}

func shift(old, new summary, oldRows, newRows int64) *float64 {
	if oldRows == 0 || newRows == 0 {
		return nil
	}
	gap := func(a, b int64) float64 { return math.Abs(float64(a)/float64(oldRows) - float64(b)/float64(newRows)) }
	least := max(gap(old.Nulls, new.Nulls), gap(old.NotFinite, new.NotFinite))
	switch {
	case old.spread.Total() > 0 && new.spread.Total() > 0 && old.kind.family() == new.kind.family():
		// Chance gives samples a greater distance than this one time in a thousand.
		var variance float64
		for _, s := range []summary{old, new} {
			if s.sampled {
				variance += 1 / float64(s.spread.Total())
			}
		}
		if d := old.spread.Distance(new.spread); d > 1.95*math.Sqrt(variance) {
			least = max(least, d)
		}
	case old.counts != nil && new.counts != nil:
		counts := map[uint64][2]int64{}
		for side, s := range []summary{old, new} {
			spell := spelling{family: s.kind.family()}
			for _, v := range s.counts {
				if len(v.Text) == 0 {
					continue
				}
				if s.kind == boolean || spell.family == structure && !strings.HasSuffix(clip(v.Text), "…") {
					v.Hash = hashOf(spell.append(nil, s.kind, v.Text))
				}
				both := counts[v.Hash]
				both[side] += v.Count
				counts[v.Hash] = both
			}
		}
		// What is left is null or empty, which only some formats tell apart.
		left, sum := [2]int64{oldRows, newRows}, 0.0
		for _, both := range counts {
			sum, left[0], left[1] = sum+gap(both[0], both[1]), left[0]-both[0], left[1]-both[1]
		}
		least = (sum + gap(left[0], left[1])) / 2
	case least == 0:
		return nil
	}
	least = math.Round(least*1e9) / 1e9 // the order of a sum must not show
	return &least
}
