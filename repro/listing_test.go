package repro

import (
	"slices"
	"testing"
)

func FuzzListing(f *testing.F) {
	f.Add([]byte("read   a b\x00code 3 " + "ab00000000000000000000000000000000000000000000000000000000000000 x\x00"))
	f.Add([]byte("code 3 zz x\x00read\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		files, err := parseListing(data)
		if err != nil {
			return
		}
		for i := range files {
			if files[i].ID.IsZero() {
				files[i].Size = 0
			}
		}
		if again, err := parseListing(encodeListing(files)); err != nil || !slices.Equal(files, again) {
			t.Errorf("%v came back as %v, %v", files, again, err)
		}
	})
}

func TestOnlyTimesAreLeftOutOfAShape(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"outputs/2026-11-01/09-30-00/m.pt", "outputs/2027-01-12/23-59-59/m.pt", true},
		{"model_20261101_093000.pt", "model_20270112_235959.pt", true},
		{"runs/Nov01_09-30-00_host", "runs/Jan12_23-59-59_host", true},
		{"run-1793525400", "run-1799999999", true},
		{"2026-11-01T09:30:00.123.json", "2026-11-02T10:00:00.9.json", true},
		{"epoch1.pt", "epoch2.pt", false},
		{"checkpoint-1000", "checkpoint-2000", false},
		{"a-20261101.csv", "b-20261101.csv", false},
	} {
		if (shape(c.a) == shape(c.b)) != c.same {
			t.Errorf("%q and %q have the shapes %q and %q", c.a, c.b, shape(c.a), shape(c.b))
		}
	}
}
