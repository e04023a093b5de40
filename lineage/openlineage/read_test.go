package openlineage_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"lineal/lineage"
	"lineal/lineage/openlineage"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func event(job string) string {
	return `{"eventTime":"2026-01-02T03:04:05Z","run":{"runId":"r"},"job":{"namespace":"n","name":"` + job + `"},"inputs":[{"namespace":"n","name":"{\"é"}]}`
}

func zipped(text string) string {
	var b bytes.Buffer
	z := gzip.NewWriter(&b)
	must(z.Write([]byte(text)))
	z.Close()
	return b.String()
}

func read(text string) (events []lineage.Event, faults []openlineage.Fault) {
	note := func(f openlineage.Fault) { faults = append(faults, f) }
	r := openlineage.Reader{Reject: note, Warn: note}
	in := openlineage.Unpack(strings.NewReader(text))
	if len(text) < 1000 {
		in = iotest.OneByteReader(in)
	}
	for e, err := range r.Events("f", in) {
		events = append(events, must(e, err))
	}
	return events, faults
}

func TestEveryWayOfSavingReadsAlike(t *testing.T) {
	lines, array := event("a")+"\n"+event("b")+"\n", "["+event("a")+","+event("b")+"]"
	indented := func(text, by string) string {
		var b bytes.Buffer
		must(0, json.Indent(&b, []byte(text), "", by))
		return b.String()
	}
	for name, text := range map[string]string{
		"lines": lines, "array": array, "joined": event("a") + event("b"), "gzip": zipped(lines), "two gzips": zipped(event("a")) + zipped(event("b")),
		"CRLF and blank lines": strings.ReplaceAll(lines, "\n", "\r\n\r\n"), "marks": "\ufeff" + event("a") + "\n\ufeff" + event("b"),
		"indented": indented(array, "  "), "flat": indented(array, ""), "indented objects": indented(event("a"), "\t") + "\n" + indented(event("b"), "\t"),
		"UTF-16":      must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(lines)),
		"bare UTF-16": must(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewEncoder().String(array)),
	} {
		events, faults := read(text)
		if len(events) != 2 || faults != nil || events[1].Fact.Job.Name != "b" || events[1].Fact.Inputs[0].Name.Name != `{"é` {
			t.Errorf("%s: got %d events, and %v", name, len(events), faults)
		} else if body := events[0].Body; !json.Valid(body) || bytes.Contains(body, []byte("\n")) {
			t.Errorf("%s: the body is %q", name, body)
		}
	}
}

func TestABadEventIsNamedAndSpoilsNoOther(t *testing.T) {
	change := func(old, new string) string { return strings.Replace(event("x"), old, new, 1) }
	for bad, reason := range map[string]string{
		event("x")[:40]:                   "no end",
		event("x")[:36]:                   "no end",
		"INFO starting":                   "not a JSON object",
		`{"a":}`:                          "not valid JSON",
		`{"a":1}`:                         "no job and no dataset",
		event("\xe9"):                     "not UTF-8",
		event(`\u0000`):                   "NUL",
		event(""):                         "its job has no name",
		change("2026-01-02T", "Monday"):   "eventTime",
		change("2026", "9999"):            "between 1970 and 2200",
		change(`"r"`, "7"):                "run.runId should be a string",
		change("{", `{"eventType":"OK",`): "eventType",
		change(`[{"namespace":"n"`, `[{"namespace":""`):                                              "a dataset has no namespace",
		change("{", `{"x":`+strings.Repeat("[", 300)+strings.Repeat("]", 300)+","):                   "nests",
		change("{", `{"x":"`+strings.Repeat("x", 16<<20)+`",`):                                       "larger than 16 MiB",
		change(`"name":"x"`, `"name":"x","facets":{"ownership":{"owners":"me"},"sql":{"query":""}}`): "ownership facet was passed over",
	} {
		events, faults := read(event("a") + "\n" + bad + "\n" + event("b"))
		events = slices.DeleteFunc(events, func(e lineage.Event) bool { return e.Fact.JobFacets != nil })
		if len(events) != 2 || len(faults) != 1 || faults[0].Line != 2 || !strings.Contains(faults[0].Reason, reason) {
			t.Errorf("%.60s: got %d events, and %v", bad, len(events), faults)
		}
	}
	whole := zipped(strings.Repeat(event("a")+"\n", 3))
	for _, cut := range []string{"[" + event("a") + ",", whole[:len(whole)-4]} {
		if events, faults := read(cut); len(events) == 0 || !strings.Contains(fmt.Sprint(faults), "cut short") {
			t.Errorf("got %d events, and %v", len(events), faults)
		}
	}
}

// FuzzEvents checks that whatever is accepted is emitted as an event that says the same.
func FuzzEvents(f *testing.F) {
	f.Add("[" + event("a") + ",7,\n{\n")
	f.Add(`{"eventTime":"2026-01-02 03:04","dataset":{"namespace":"n","name":"d","facets":{"tags":{"_deleted":true},"schema":{"fields":[{"name":"a","fields":[{"name":"b"}]}]}}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		events, _ := read(text)
		for _, e := range events {
			emitted := openlineage.Encode(e.Fact)
			if again, faults := read(string(emitted)); len(again) != 1 || !bytes.Equal(openlineage.Encode(again[0].Fact), emitted) {
				t.Errorf("%s does not come back: %v", emitted, faults)
			}
		}
	})
}

func TestNoCredentialReachesAFact(t *testing.T) {
	events, faults := read(`{"eventTime":"2026-01-02T03:04:05Z","producer":"https://ci/x?token=Hunter2","run":{"runId":"r","facets":{"parent":{"run":{"runId":"p"},"job":{"namespace":"https://u:Hunter2@h","name":"p"}}}},
		"job":{"namespace":"https://u:Hunter2@h","name":"j","facets":{"sourceCodeLocation":{"type":"git","url":"https://Hunter2@git/x?private_token=Hunter2"}}},
		"inputs":[{"namespace":"jdbc:sqlserver://db;password=Hunter2","name":"t"},{"namespace":"web","name":"https://u:Hunter2@h/x"}]}`)
	if len(events) != 1 || len(faults) > 0 {
		t.Fatal(faults)
	}
	if text := string(openlineage.Encode(events[0].Fact)); strings.Contains(strings.ToLower(text), "hunter2") {
		t.Error(text)
	}
}

func TestAHugeSchemaIsPassedOver(t *testing.T) {
	schema := `{"fields":[{"name":"` + strings.Repeat("n", 250) + `","fields":[` + strings.Repeat("{},", 60_000) + `{}]}]}`
	events, faults := read(`{"eventTime":"2026-01-02T03:04:05Z","dataset":{"namespace":"n","name":"t","facets":{"schema":` + schema + `}}}`)
	if len(events) != 1 || len(faults) != 1 || !strings.Contains(faults[0].Reason, "more than 50000 columns") {
		t.Errorf("%d events, and %v", len(events), faults)
	}
}
