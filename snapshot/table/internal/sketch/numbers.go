package sketch

import (
	"math"
	"slices"
)

// Numbers has the exact mean and deviation of finite numbers, and a uniform sample
// of them that depends only on their positions.
type Numbers struct {
	// Limit bounds the sample.
	Limit int
	Count int64

	// The sums are of differences from origin, which keeps large numbers precise.
	origin, sum, squares float64
	// The sample has each number whose lot begins with level zero bits.
	level  uint
	sample []drawn
}

type drawn struct {
	x   float64
	lot uint64
}

// Add takes a number, and a position that no other has.
func (n *Numbers) Add(x float64, position int64) {
	if n.Count++; n.Count == 1 {
		n.origin = x
	}
	d := x - n.origin
	n.sum += d
	n.squares += d * d
	lot := uint64(position) * 0x9E3779B97F4A7C15
	if lot = (lot ^ lot>>32) * 0xD6E8FEB86659FD93; lot <= math.MaxUint64>>n.level {
		if n.sample = append(n.sample, drawn{x, lot}); len(n.sample) > n.Limit {
			n.thin()
		}
	}
}

func (n *Numbers) thin() {
	for ; ; n.level++ {
		n.sample = slices.DeleteFunc(n.sample, func(d drawn) bool { return d.lot > math.MaxUint64>>n.level })
		if len(n.sample) <= n.Limit {
			return
		}
	}
}

// Merge takes in the numbers of other.
func (n *Numbers) Merge(other *Numbers) {
	if other.Count == 0 {
		return
	}
	if n.Count == 0 {
		n.origin = other.origin
	}
	d, count := other.origin-n.origin, float64(other.Count)
	n.squares += other.squares + 2*d*other.sum + count*d*d
	n.sum += other.sum + count*d
	n.Count += other.Count
	n.level, n.sample = max(n.level, other.level), append(n.sample, other.sample...)
	n.thin()
}

// Mean is NaN if there are no numbers.
func (n *Numbers) Mean() float64 { return n.origin + n.sum/float64(n.Count) }

// Deviation is the sample standard deviation, or NaN of fewer than two numbers.
func (n *Numbers) Deviation() float64 {
	if n.Count < 2 {
		return math.NaN()
	}
	return math.Sqrt(max(0, n.squares-n.sum*n.sum/float64(n.Count)) / float64(n.Count-1))
}

// Sample returns the sample, and whether that has every number.
func (n *Numbers) Sample() (points []Point, whole bool) {
	for _, d := range n.sample {
		points = append(points, Point{d.x, 1})
	}
	return points, n.level == 0
}
