package lineage

import (
	"testing"
	"time"
)

// FuzzDecodeFacts checks that whatever decodes is written again as the same facts.
func FuzzDecodeFacts(f *testing.F) {
	a, b := Use{Name: Name{"s3://lake", "a"}}, Use{Name: Name{"s3://lake", "b"}, Facets: &Facets{Version: "7", Schema: []Field{{Name: "id"}}}}
	seed := encodeFacts([]*Fact{
		{Time: time.Unix(9, 1), Evidence: Reported, Job: Name{"jobs", "j"}, Run: RunIDOf("r"), State: StateFail, Inputs: []Use{a, b}, Outputs: []Use{a}, Unread: [12]byte{1}},
		{Time: time.Unix(3, 0), Evidence: Declared, Env: "prod", Outputs: []Use{b}},
	})
	if facts, err := decodeFacts(seed); len(facts) != 2 {
		f.Fatal(err)
	}
	for i := range seed {
		changed := append([]byte{}, seed...)
		changed[i] += 3
		f.Add(changed)
		f.Add(seed[:i+1])
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		facts, err := decodeFacts(data)
		if err != nil {
			return
		}
		again, err := decodeFacts(encodeFacts(facts))
		if err != nil || len(again) != len(facts) {
			t.Fatalf("%d facts became %d: %v", len(facts), len(again), err)
		}
		for i := range facts {
			if facts[i].key() != again[i].key() {
				t.Errorf("%+v became %+v", facts[i], again[i])
			}
		}
	})
}
