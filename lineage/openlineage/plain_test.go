package openlineage

import (
	"reflect"
	"slices"
	"testing"
	"unicode/utf8"
)

var plainEvents = []string{
	`{"eventType":"START","eventTime":"t","producer":"é","schemaURL":"s","run":{"runId":"r","facets":{"a":{"b":"}\"\\"}}},` +
		`"job":{"namespace":"n","name":"j","facets":{}},"inputs":[{"namespace":"n","name":"a","inputFacets":{"c":[1]}},{}],"outputs":[]}`,
	"{ \"dataset\" : {\n\t\"name\": \"\", \"outputFacets\": {\"d\": null} }\r\n}",
}

func comparePlain(t *testing.T, text []byte) {
	got, ok := decodePlain(text)
	if !ok || !utf8.Valid(text) {
		return
	}
	var want event
	if err := decodeStrictly(text, &want); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("%s gives\n%+v, and not\n%+v, %v", text, got, want, err)
	}
}

func TestPlainEventsDecodeAsJSONDoesAfterAnyEdit(t *testing.T) {
	for _, text := range plainEvents {
		if _, ok := decodePlain([]byte(text)); !ok {
			t.Fatalf("gave up on %s", text)
		}
		for at := range len(text) {
			comparePlain(t, []byte(text[:at]))
			for _, with := range []string{"", `"`, `\`, `\n`, "\n", "\x00", ",", ":", "{", "}", "[", "]", " ", "N", "null", `"name":"x",`, `"run":{},`, `"inputFacets":{},`} {
				for cut := range 2 {
					comparePlain(t, slices.Concat([]byte(text[:at]), []byte(with), []byte(text[at+cut:])))
				}
			}
		}
	}
}

func FuzzPlainEvents(f *testing.F) {
	for _, text := range plainEvents {
		f.Add([]byte(text))
	}
	f.Fuzz(comparePlain)
}
