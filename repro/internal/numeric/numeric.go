// Package numeric tells whether two files differ only by small changes in their
// numbers. Start at [Compare].
package numeric

import (
	"io"
	"math"
)

// A Result says how two files differ.
type Result struct {
	Within  bool
	Numbers int
	Largest float64
	Where   string
	Other   string
}

// Comparable reports whether a file's name is that of a format that holds numbers.
func Comparable(name string) bool { return false }

// Compare reads two versions of the file called name.
func Compare(name string, recorded, replayed io.Reader, tolerance float64) (Result, error) {
	return Result{Other: "its format is unknown"}, nil
}

// Close reports whether |a-b| <= tolerance * max(1, |a|, |b|).
func Close(a, b, tolerance float64) bool {
	return a == b || math.Abs(a-b) <= tolerance*max(1, math.Abs(a), math.Abs(b))
}
