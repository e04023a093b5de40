package metrics

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

var samples = map[string]string{
	"JSON":         `{"accuracy": "0.93", "loss": 1e-3, "note": "v7", "done": true, "curve": [1, {"x": 2}]}`,
	"JSON Lines":   "{\"accuracy\": 0.5, \"loss\": 9, \"old\": 1}\n\n{\"accuracy\": 0.93, \"loss\": 1e-3, \"old\": null}\n",
	"history":      `[{"accuracy": 0.5}, {"accuracy": 0.93, "loss": 1e-3}]`,
	"pairs":        "# results\naccuracy: 0.93 # held out\nloss = 1e-3\nmodel: tree\n",
	"columns":      "accuracy,loss\n0.5,9\n0.93,1e-3\n",
	"indexed":      ",accuracy,loss\n0,0.93,1e-3\n",
	"rows":         "metric,value\naccuracy,0.93\nloss,1e-3\n",
	"long":         "value,step,Metric\n9,1,loss\n0.93,2,accuracy\n1e-3,2,loss\n",
	"units":        "accuracy,loss\n%,nats\n0.93,1e-3\n",
	"bare rows":    "accuracy\t0.93\nloss\t1e-3\n",
	"spreadsheet":  "Results of the run;\n;\naccuracy;loss\n0,93;1e-3\n;\n",
	"title":        "Results 2026\n\n\"accuracy\", \"loss\"\n0.93, 1e-3\n",
	"dated title":  "Exported: 2026\naccuracy,loss\n0.93,1e-3\n",
	"named models": "model,accuracy,loss\ntree,0.93,1e-3\n",
}

func TestEveryFormReadsAlike(t *testing.T) {
	want := values{"accuracy": "0.93", "loss": "1e-3"}
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	for name, text := range samples {
		wide, _ := utf16.String(text)
		for _, form := range []string{text, "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n"), wide} {
			if got, err := Decode([]byte(form)); err != nil || !maps.Equal(got, want) {
				t.Errorf("%s: %q gave %v, %v", name, form, got, err)
			}
		}
	}
}

func TestValuesAreKeptExactly(t *testing.T) {
	for text, want := range map[string]string{
		`{"a": NaN, "b": {"c": -Infinity, "NaN": 12345678901234567890}}`: `{"a":"NaN","b.NaN":12345678901234567890,"b.c":"-Infinity"}`,
		"val:\n  f1: .5\n  auc: nan\ntest: inf\n":                        `{"test":"Infinity","val.auc":"NaN","val.f1":0.5}`,
		"0.25\n":         `{"value":0.25}`,
		"pr\xe9cision=1": `{"précision":1}`,
		"loss\n3\n2\n":   `{"loss":2}`,
	} {
		all, err := Decode([]byte(text))
		if got, _ := json.Marshal(all); err != nil || string(got) != want {
			t.Errorf("%q gave %s, %v", text, got, err)
		}
	}
}

func TestWhatCannotBeReadIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"":                                "no named number",
		"{\"a\": 1,\n\"b\": ":             "line 2",
		`{"a": 1} x`:                      "line 1",
		strings.Repeat(`{"a":`, 100):      "levels deep",
		"\x00\x01":                        "not text",
		strings.Repeat(" ", maxSize+1):    "above the limit",
		strings.Repeat("n", 2000) + ": 1": "above the limit",
		"a,b\n1,\"1,234\"\n":              "two ways",
		"a,b\n0,93,0,5\n":                 "line 2",
	} {
		if got, err := Decode([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gave %v, %v", text, got, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range samples {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		all, _ := Decode(data)
		encoded, err := json.Marshal(all)
		var back values
		if err != nil || json.Unmarshal(encoded, &back) != nil || len(back) > len(all) {
			t.Fatalf("%v does not survive JSON: %v", all, err)
		}
	})
}
