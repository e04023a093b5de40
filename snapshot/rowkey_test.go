package snapshot_test

import (
	"testing"

	"lineal/snapshot"
)

func TestKeysAreTheSameNearOrOther(t *testing.T) {
	for want, pairs := range map[snapshot.Likeness][][2]string{
		snapshot.SameKey: {{"2", "2.0"}, {"-20", "-20.00"}, {"0", "0.0"}, {"", ""}, {"2024-01-31", "2024-01-31 00:00:00"}, {"2024-01-31T09:00:00Z", "2024-01-31 10:00:00+01:00"}},
		snapshot.NearKey: {
			{"007", "7"}, {"007", "7.0"}, {"1.1", "1.10"}, {"1000", "1e3"}, {"2", "2,0"}, {"+4930", "4930"}, {"C1", " c1 "}, {"ZOË", "zoë"},
		},
		snapshot.OtherKey: {{"2", "20"}, {"2", "2.01"}, {"v1", "v1.0"}, {"0", ""}, {"1234567890123456789", "1234567890123456788"}, {"2024-01-31", "2024-01-31 00:00:01"}},
	} {
		for _, pair := range pairs {
			for i := range pair {
				if got := snapshot.MatchKey(pair[i : i+1]).Compare(func(int) []byte { return []byte(pair[1-i]) }); got != want {
					t.Errorf("%q with %q: %d, want %d", pair[i], pair[1-i], got, want)
				}
			}
		}
	}
}
