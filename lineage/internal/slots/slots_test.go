package slots

import (
	"math/rand/v2"
	"testing"
)

func TestMapEqualsTheBuiltInOne(t *testing.T) {
	var m Map[int]
	want, random := map[uint32]int{}, rand.New(rand.NewPCG(1, 2))
	for i := range 50_000 {
		key := random.Uint32N(1000) << random.IntN(20)
		got, found := m.Get(key)
		if value, ok := want[key]; got != value || found != ok || m.used != len(want) {
			t.Fatalf("key %d has %d, %t among %d, not %d, %t among %d", key, got, found, m.used, value, ok, len(want))
		}
		m.Set(key, i)
		want[key] = i
	}
}
