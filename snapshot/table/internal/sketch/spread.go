package sketch

import (
	"cmp"
	"math"
	"slices"
)

// A Point is a number, and how often it came.
type Point struct {
	X     float64
	Count int64
}

// A Spread is the distribution of some numbers.
type Spread struct {
	points []Point
	total  int64
}

// NewSpread sorts the points, and keeps them.
func NewSpread(points []Point) Spread {
	slices.SortFunc(points, func(a, b Point) int { return cmp.Compare(a.X, b.X) })
	s := Spread{points: points}
	for _, p := range points {
		s.total += p.Count
	}
	return s
}

// Total counts the numbers.
func (s Spread) Total() int64 { return s.total }

// Quantile returns the least number that at least a percentage are not above.
func (s Spread) Quantile(percent int64) float64 {
	var seen int64
	for _, p := range s.points {
		if seen += p.Count; 100*seen >= percent*s.total {
			return p.X
		}
	}
	return math.NaN()
}

// Histogram shares out count numbers among equal bins from least to most.
func (s Spread) Histogram(bins int, least, most float64, count int64) []int64 {
	counts := make([]int64, bins)
	for _, p := range s.points {
		bin := 0
		if span := most/2 - least/2; span > 0 {
			bin = int((p.X/2 - least/2) / span * float64(bins))
		}
		counts[max(0, min(bin, bins-1))] += p.Count
	}
	for i, n := range counts {
		counts[i] = int64(math.Round(float64(n) * float64(count) / float64(s.total)))
	}
	return counts
}

// Distance is the Kolmogorov-Smirnov statistic: the greatest gap between the shares
// of s and of other that lie at or below some number.
func (s Spread) Distance(other Spread) (gap float64) {
	var seen, otherSeen int64
	for a, b := s.points, other.points; len(a) > 0 && len(b) > 0; {
		x := min(a[0].X, b[0].X)
		for ; len(a) > 0 && a[0].X == x; a = a[1:] {
			seen += a[0].Count
		}
		for ; len(b) > 0 && b[0].X == x; b = b[1:] {
			otherSeen += b[0].Count
		}
		gap = max(gap, math.Abs(float64(seen)/float64(s.total)-float64(otherSeen)/float64(other.total)))
	}
	return gap
}
