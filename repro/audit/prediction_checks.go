package audit

import (
	"bytes"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"lineal/repro/audit/internal/words"
	"lineal/snapshot"
)

// clockSkew is how far the clocks of a trainer and a server may differ.
const clockSkew = time.Minute

// checkServed notes where a logged prediction cannot be squared with the records. Model is the one
// that it names.
func (r *inquiry) checkServed(p *Prediction, model *snapshot.Version) {
	// One that was committed may have been in use long before.
	if !p.Time.IsZero() && !model.Run.IsZero() && p.Time.Before(model.Time.Add(-clockSkew)) {
		r.gapAt(p.Version, Inconsistent, "the prediction is dated %s, before %s was made on %s", words.When(p.Time), p.Models[0], words.When(model.Time))
	}
	var features map[string]any
	decoder := json.NewDecoder(bytes.NewReader(p.Features))
	if decoder.UseNumber(); decoder.Decode(&features) != nil {
		return // they have no names to go by
	}
	differ := make([][]string, len(p.Sources))
	for _, name := range slices.Sorted(maps.Keys(features)) {
		var having []int
		for i, source := range p.Sources {
			if _, ok := source.Values[name]; ok {
				having = append(having, i)
			}
		}
		// A column of several rows may have been summed, or the like.
		if len(having) == 1 && !agrees(features[name], p.Sources[having[0]].Values[name]) {
			differ[having[0]] = append(differ[having[0]], name)
		}
	}
	for i, names := range differ {
		if names != nil {
			r.gapAt(p.Version, Inconsistent, "the logged features differ from %s in %s", p.Sources[i].Node, words.Some(names, ", "))
		}
	}
}

// agrees reports whether a logged value can be that of a cell, which is nil for null. Numbers may
// have passed through 32 bits. A list or an object is not compared.
func agrees(logged any, cell *string) bool {
	var text, stored string
	switch value := logged.(type) {
	case nil:
	case string:
		text = value
	case json.Number:
		text = value.String()
	case bool:
		text = strconv.FormatBool(value)
	default:
		return true
	}
	if cell != nil {
		stored = *cell
	}
	a, isNumber := numberIn(text)
	if b, ok := numberIn(stored); ok && isNumber {
		return a == b || math.IsNaN(a) && math.IsNaN(b) || math.Abs(a-b) <= 1e-6*min(math.Abs(a), math.Abs(b))
	}
	at, isTime := snapshot.ParseTime(text)
	if other, ok := snapshot.ParseTime(stored); ok && isTime {
		return at.Equal(other)
	}
	return strings.TrimSpace(text) == strings.TrimSpace(stored)
}

// numberIn takes truth values for 0 and 1, and nothing for NaN.
func numberIn(text string) (float64, bool) {
	switch text = strings.ToLower(strings.TrimSpace(text)); text {
	case "false":
		return 0, true
	case "true":
		return 1, true
	case "":
		return math.NaN(), true
	}
	n, err := strconv.ParseFloat(text, 64)
	return n, err == nil
}
