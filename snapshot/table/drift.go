package table

import (
	"context"
	"math"
)

// A Drift is how a column differs between two tables whose rows were drawn apart, and so
// cannot be paired.
type Drift struct {
	Name string
	// Old and New are nil where that table lacks the column.
	Old, New *Column
	// Shift is as in a [Move], but NaN counts as null and numbers have single precision,
	// since the two sides are seldom written by one program.
	Shift *float64
	// Noise is the greatest Shift that two draws from one distribution are likely to have.
	Noise float64
}

// Drifts reads each table once, and returns the rows of old and the columns of both, old's
// first. If the rows of both were drawn independently from one distribution, the chance
// that any Shift is above its Noise is at most the given one.
func Drifts(ctx context.Context, old, new *Table, chance float64) (oldRows int64, drifts []Drift, err error) {
	before, oldRows, err := old.summaries(ctx)
	if err != nil {
		return 0, nil, err
	}
	after, newRows, err := new.summaries(ctx)
	if err != nil {
		return 0, nil, err
	}
	places := map[string]int{}
	for i, s := range before {
		places[s.Name], drifts = i, append(drifts, Drift{Name: s.Name, Old: s.Column})
	}
	// Each column has two chances: its values, and its share of nulls.
	surprise := math.Log(4 * float64(min(len(before), len(after))) / chance)
	for _, b := range after {
		i, shared := places[b.Name]
		if !shared {
			drifts = append(drifts, Drift{Name: b.Name, New: b.Column})
			continue
		}
		a, d := before[i], &drifts[i]
		if d.New, d.Shift = b.Column, shift(a.loosely(), b.loosely(), oldRows, newRows); d.Shift != nil {
			d.Noise = noise(a, b, oldRows, newRows, surprise)
		}
	}
	return oldRows, drifts, nil
}

func (s summary) loosely() summary {
	s.Column, s.spread, s.sampled = &Column{Nulls: s.Nulls + s.NotFinite}, s.spread.Single(), false
	return s
}

// noise is the Kolmogorov-Smirnov bound for numbers. For other values it adds that to the
// most that the mean of the total variation distance can be, which grows with their count.
func noise(a, b summary, aRows, bRows int64, surprise float64) float64 {
	values := float64(a.Distinct + b.Distinct)
	if a.spread.Total() > 0 && b.spread.Total() > 0 && a.kind.family() == b.kind.family() {
		aRows, bRows, values = a.spread.Total(), b.spread.Total(), 0
	}
	variance := 1/float64(aRows) + 1/float64(bRows)
	return min(1, math.Sqrt(surprise/2*variance)+math.Sqrt(values*variance)/2)
}
