package numeric

import (
	"math"
	"testing"
)

func TestSpreadOf(t *testing.T) {
	got := SpreadOf([]float64{3, 1, 2})
	reach := 9.925 * math.Sqrt(4.0/3)
	if got.Min != 1 || got.Max != 3 || !Close(got.Mean, 2, 1e-12) || !Close(got.Deviation, 1, 1e-12) ||
		!Close(got.Low, 2-reach, 1e-12) || !Close(got.High, 2+reach, 1e-12) {
		t.Errorf("got %+v", got)
	}
	if got := SpreadOf([]float64{0.1, 0.1, 0.1}); got != (Spread{0.1, 0.1, 0.1, 0, 0.1, 0.1}) {
		t.Errorf("equal samples: got %+v", got)
	}
	for _, samples := range [][]float64{nil, {1, math.NaN()}, {1, math.Inf(1)}} {
		if got := SpreadOf(samples); !math.IsNaN(got.Low) || !math.IsNaN(got.High) {
			t.Errorf("%v: got %+v", samples, got)
		}
	}
}

func TestStudentBeyondTheTable(t *testing.T) {
	for freedom, want := range map[int]float64{11: 3.106, 20: 2.845, 120: 2.617} {
		if got := student(freedom); !Close(got, want, 0.001) {
			t.Errorf("%d: got %v, want %v", freedom, got, want)
		}
	}
}
