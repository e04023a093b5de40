package sketch

import (
	"math"
	"math/bits"
)

// A hyperLogLog has a power of two of registers. With m of them, its standard error
// is about 1/√m.
type hyperLogLog []uint8

func (h hyperLogLog) add(hash uint64) {
	mask := uint64(len(h) - 1)
	if rank := uint8(bits.LeadingZeros64(hash|mask) + 1); rank > h[hash&mask] {
		h[hash&mask] = rank
	}
}

// count uses Ertl's estimator, which needs no correction for small counts. That for
// counts near 2^64 is left out.
func (h hyperLogLog) count() int64 {
	var sum, empty float64
	for _, rank := range h {
		if rank == 0 {
			empty++
		} else {
			sum += 1 / float64(uint64(1)<<rank)
		}
	}
	m := float64(len(h))
	if empty == m {
		return 0
	}
	x := empty / m
	sigma := x
	for weight := 1.0; x > 1e-20; weight *= 2 {
		x *= x
		sigma += x * weight
	}
	return int64(math.Round(m * m / (2 * math.Ln2) / (sum + m*sigma)))
}
