package numeric

import (
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func FuzzCompare(f *testing.F) {
	for _, p := range slices.Concat(near, apart) {
		f.Add(p.a, p.b)
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		for _, name := range []string{"a.json", "a.csv", "a.npy", "a.csv.gz", "log"} {
			got, back := compare(t, name, a, b, 0.1), compare(t, name, b, a, 0.1)
			if got.Within != back.Within || got.Within && (got.Largest != back.Largest || got.Numbers != back.Numbers) {
				t.Fatalf("%s: %+v one way, %+v the other", name, got, back)
			}
			if got.Within != (got.Other == "" && got.Largest <= 0.1) || math.IsNaN(got.Largest) || got.Largest > 2 {
				t.Fatalf("%s: %+v contradicts itself", name, got)
			}
			if same := compare(t, name, a, a, 0); !same.Within && !strings.HasPrefix(same.Other, "cannot be compared") {
				t.Fatalf("%s: differs from itself: %+v", name, same)
			}
		}
		var x, y any
		if json.Unmarshal([]byte(a), &x) == nil && json.Unmarshal([]byte(b), &y) == nil {
			if compare(t, "a.json", a, b, 0).Within && !reflect.DeepEqual(x, y) {
				t.Fatalf("%v is within 0 of %v", x, y)
			}
		}
	})
}
