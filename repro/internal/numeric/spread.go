package numeric

import (
	"math"
	"slices"
)

// A Spread describes repeated measurements of one number.
type Spread struct {
	Min, Max, Mean float64
	Deviation      float64 // the sample's standard deviation
	// Low and High bound the 99% prediction interval for one more sample, if the
	// noise is normal.
	Low, High float64
}

// SpreadOf describes samples. If they are all equal, as a single one is, the
// interval is that value alone. Otherwise a NaN or an infinity among them makes
// the interval NaN, which holds nothing, and so does having no samples.
func SpreadOf(samples []float64) Spread {
	if len(samples) == 0 {
		nan := math.NaN()
		return Spread{nan, nan, nan, nan, nan, nan}
	}
	if x := samples[0]; !slices.ContainsFunc(samples, func(y float64) bool { return !Close(x, y, 0) }) {
		return Spread{Min: x, Max: x, Mean: x, Low: x, High: x}
	}
	s := Spread{Min: slices.Min(samples), Max: slices.Max(samples)}
	n := float64(len(samples))
	for _, x := range samples {
		s.Mean += (x - s.Min) / n
	}
	s.Mean += s.Min
	for _, x := range samples {
		s.Deviation = math.Hypot(s.Deviation, x-s.Mean)
	}
	s.Deviation /= math.Sqrt(n - 1)
	reach := student(len(samples)-1) * s.Deviation * math.Sqrt(1+1/n)
	if math.IsInf(reach, 0) {
		reach = math.NaN()
	}
	s.Low, s.High = s.Mean-reach, s.Mean+reach
	return s
}

// student returns the 99.5th percentile of Student's t, to within 0.1%.
func student(freedom int) float64 {
	table := [...]float64{63.657, 9.925, 5.841, 4.604, 4.032, 3.707, 3.499, 3.355, 3.250, 3.169}
	if freedom <= len(table) {
		return table[freedom-1]
	}
	// Fisher's expansion about the same percentile of the normal distribution.
	v := float64(freedom)
	return 2.5758 + (4.9165+(8.8348+12.144/v)/v)/v
}
