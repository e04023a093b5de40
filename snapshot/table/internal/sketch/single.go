package sketch

// Single returns the spread of the same numbers in single precision.
func (s Spread) Single() Spread {
	points := make([]Point, len(s.points))
	for i, p := range s.points {
		points[i] = Point{float64(float32(p.X)), p.Count}
	}
	return NewSpread(points)
}
