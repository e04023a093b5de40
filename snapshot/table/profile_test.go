package table

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestTypes(t *testing.T) {
	for values, want := range map[string]string{
		"1 NA -3": "integer 1 -3 1", "1 .5 NaN": "number 0 .5 1", "007 8": "text 0  ", "TRUE false": "boolean 0  ", "NA DE": "text 0  ",
		"1.234,5 -2,5": "number 0 -2.5 1234.5", "1,234.5 2": "number 0 2 1234.5", "1,234 2,345": "text 0  ", "2024-02-30": "text 0  ",
		"2024-02-29 2023-01-01T10:00":             "timestamp 0 2023-01-01T10:00 2024-02-29",
		"9007199254740993002 9007199254740993001": "integer 0 9007199254740993001 9007199254740993002",
	} {
		c := must(ProfileOf(t.Context(), written(t, "a.csv", "v;w\n"+strings.ReplaceAll(values, " ", ";x\n")+";x"), Options{})).Columns[0]
		if got := fmt.Sprintf("%s %d %s %s", c.Type, c.Nulls, c.Min, c.Max); got != want {
			t.Errorf("%s: %s, want %s", values, got, want)
		}
	}
}

func TestEstimatesAreCloseAndMarked(t *testing.T) {
	const rows = 100_000
	text := []byte("id,few,late\n")
	for n := 1; n <= rows; n++ {
		text = fmt.Appendf(text, "%d,%d,v%d\n", n, n%10, min(n, rows-999))
	}
	source := commit(t, workspace(t), "a.csv", string(text))
	p := must(ProfileOf(t.Context(), source, Options{}))
	id, few, late := p.Columns[0], p.Columns[1], p.Columns[2]
	if median := decoded[float64](t, []byte(id.Quantiles["p50"])); math.Abs(median/rows-0.5) > 0.02 || math.Abs(float64(late.Distinct)/(rows-999)-1) > 0.03 ||
		!slices.Contains(id.Estimated, "quantiles") || *id.Mean != 50_000.5 || math.Abs(*id.Deviation-28_867.66) > 0.01 {
		t.Errorf("%s", must(json.Marshal(p)))
	}
	if len(few.Estimated) > 0 || few.Distinct != 10 || few.Quantiles["p75"] != "7" || few.Histogram[9] != rows/10 || late.Top[0].Value != "v99001" || late.Top[0].Count > 1000 || late.Top[0].Count < 980 {
		t.Errorf("%+v, %+v", few, late)
	}
	again := must(ProfileOf(t.Context(), source, Options{Progress: func(string, int64) (func(int64), func()) { panic("the table was read again") }}))
	if !reflect.DeepEqual(p, again) {
		t.Errorf("from the cache: %s", must(json.Marshal(again)))
	}
}
