package audit

import (
	"encoding/json"
	"testing"
)

func TestLoggedValuesAgreeWithCellsInAnySpelling(t *testing.T) {
	for _, c := range []struct {
		logged any
		cell   *string
		want   bool
	}{
		{json.Number("52000.0"), new("52000"), true},
		{json.Number("0.10000000149"), new("0.1"), true},
		{json.Number("52001"), new("52000"), false},
		{json.Number("0"), nil, false},
		{"Infinity", new("1"), false},
		{"NaN", nil, true},
		{nil, new(""), true},
		{nil, new("x"), false},
		{true, new("True"), true},
		{true, new("0"), false},
		{"2026-11-01T09:30:00Z", new("2026-11-01T10:30:00+01:00"), true},
		{"Leeds", new("York"), false},
		{[]any{}, new("[1]"), true},
	} {
		if agrees(c.logged, c.cell) != c.want {
			t.Errorf("%v and %s: want %v", c.logged, must(json.Marshal(c.cell)), c.want)
		}
	}
}
