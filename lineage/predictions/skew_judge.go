package predictions

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"lineal/snapshot/table"
)

// A Verdict is what was found of a feature, or of all of them.
type Verdict string

// The verdicts. Any of the first three makes the whole Skewed.
const (
	Missing Verdict = "missing"
	Retyped Verdict = "retyped"
	Shifted Verdict = "shifted"
	Skewed  Verdict = "skewed"
	Same    Verdict = "same"
	// Unjudged has values that could not be compared.
	Unjudged Verdict = "unjudged"
	// Unlogged is a column that may be a label, or a feature that is never served.
	Unlogged Verdict = "unlogged"
	// Extra is a feature that the table lacks.
	Extra Verdict = "extra"
	// Ignored is a label, an id, or what the options leave out.
	Ignored Verdict = "ignored"
)

// IsSkew reports whether the verdict is a fault.
func (v Verdict) IsSkew() bool { return v == Missing || v == Retyped || v == Shifted || v == Skewed }

// A Feature is a column of the training table, or a name in the log, or both.
type Feature struct {
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	Reason  string  `json:"reason"`
	// Shift and Noise are as in a [table.Drift], for values that were compared.
	Shift *float64 `json:"shift"`
	Noise *float64 `json:"noise"`
	// Trained and Served are nil on a side that lacks it.
	Trained *table.Column `json:"trained"`
	Served  *table.Column `json:"served"`
}

const (
	// With fewer predictions than leastPredictions, no values are compared.
	leastPredictions = 30
	// With more noise than blind, a small shift shows nothing.
	blind = 0.5
)

type judge struct {
	*Skew
	SkewOptions
	logged map[string]bool
	key    []string
	// tests counts the features, each of which is a chance of a false alarm.
	tests int
}

func (j judge) all(drifts []table.Drift) {
	counts, noisiest := map[Verdict]int{}, 0.0
	for _, d := range drifts {
		f := Feature{Name: d.Name, Trained: d.Old, Served: d.New}
		if f.Verdict, f.Reason = j.presence(d); f.Verdict == "" {
			f.Verdict, f.Reason = types(d)
		}
		if f.Verdict == "" {
			j.values(&f, d)
		}
		if counts[f.Verdict]++; f.Verdict == Same {
			noisiest = max(noisiest, d.Noise)
		}
		j.Features = append(j.Features, f)
	}
	switch {
	case counts[Missing]+counts[Retyped]+counts[Shifted] > 0:
		j.Verdict = Skewed
	case counts[Same] > 0:
		j.Verdict = Same
	default:
		j.Verdict = Unjudged
	}
	if j.Predictions < leastPredictions {
		j.note("there are too few predictions to judge a shift: %d, and it takes %d", j.Predictions, leastPredictions)
	} else if noisiest > j.Threshold {
		j.note("with %d predictions and %d rows, a shift of up to %.2f may be lost in noise", j.Predictions, j.Rows, noisiest)
	}
	if counts[Unlogged] > 0 {
		j.note("a column that is never logged may be a label or a missing feature; name the label with --label to have the others judged")
	}
}

func namedAsID(name string) bool {
	lower := strings.ToLower(name)
	stem, shouts := strings.CutSuffix(name, "ID") // as userID does, and AMOUNT_PAID too
	return lower == "id" || lower == "uuid" || lower == "" || strings.HasSuffix(lower, "_id") || strings.HasSuffix(name, "Id") || shouts && stem != strings.ToUpper(stem)
}

// isID is true of the recorded key, and of a column that is named as an id and hardly repeats.
func (j judge) isID(c *table.Column) bool {
	return slices.Contains(j.key, c.Name) || namedAsID(c.Name) && 10*c.Distinct >= 9*j.Rows
}

// presence has no verdict for a feature that both sides have about as often.
func (j judge) presence(d table.Drift) (Verdict, string) {
	switch {
	case slices.Contains(j.Labels, d.Name):
		return Ignored, "the label"
	case slices.Contains(j.Ignored, d.Name):
		return Ignored, "as asked"
	case d.Old == nil:
		return Extra, "the table has no such column"
	case j.isID(d.Old):
		return Ignored, "an id"
	case !j.logged[d.Name] && j.Labels == nil:
		return Unlogged, "in no prediction"
	}
	trained, served := d.Old.Nulls+d.Old.NotFinite, j.Predictions
	if d.New != nil {
		served = d.New.Nulls + d.New.NotFinite
	}
	was, is := float64(trained)/float64(j.Rows), float64(served)/float64(j.Predictions)
	matters := is-was >= j.Threshold || is-was >= j.Threshold/10 && is >= 2*was
	if matters && evidence(trained, j.Rows, served, j.Predictions) > math.Log(2*float64(j.tests)/falseAlarms) {
		return Missing, fmt.Sprintf("absent or null in %d of %d predictions, and in %d of %d rows", served, j.Predictions, trained, j.Rows)
	} else if served == j.Predictions || trained == j.Rows {
		return Unjudged, "one side has no values"
	}
	return "", ""
}

// evidence is the log of how much likelier two counts are with a rate each than with one for both.
func evidence(a, ofA, b, ofB int64) float64 {
	likelihood := func(n, of int64) (sum float64) {
		for _, part := range []int64{n, of - n} {
			if part > 0 {
				sum += float64(part) * math.Log(float64(part)/float64(of))
			}
		}
		return sum
	}
	return likelihood(a, ofA) + likelihood(b, ofB) - likelihood(a+b, ofA+ofB)
}

// family joins the types that JSON does not tell apart.
func family(t table.Type) table.Type {
	switch t {
	case table.Integer:
		return table.Number
	case table.Date:
		return table.Timestamp
	case table.Binary:
		return table.Text
	}
	return t
}

// types has no verdict for values that can be compared.
func types(d table.Drift) (Verdict, string) {
	was, is := family(d.Old.Type), family(d.New.Type)
	switch {
	case d.Old.Odd != nil && (is != table.Text || d.New.Odd != nil):
		return Unjudged, fmt.Sprintf("the table has text among its numbers, such as %q", d.Old.Odd.Value)
	case was == table.Text && (is == table.List || is == table.Struct):
		return Unjudged, "the table has text, which may spell what is served"
	case was != is && d.New.Odd != nil:
		return Retyped, fmt.Sprintf("%s, but served as text such as %q in %d", d.Old.Type, d.New.Odd.Value, d.New.Odd.Count)
	case was != is:
		return Retyped, fmt.Sprintf("%s, but served as %s", d.Old.Type, d.New.Type)
	case was == table.Timestamp:
		return Unjudged, "times move on"
	}
	return "", ""
}

func (j judge) values(f *Feature, d table.Drift) {
	switch f.Verdict = Unjudged; {
	case j.Predictions < leastPredictions:
		f.Reason = "too few predictions"
		return
	case d.Shift == nil || slices.Contains(d.Old.Estimated, "top") && d.Old.Min == "" || slices.Contains(d.New.Estimated, "top") && d.New.Min == "":
		f.Reason = "too many different values"
		return
	case *d.Shift > d.Noise && *d.Shift >= j.Threshold:
		f.Verdict = Shifted
	case d.Noise > blind && d.Old.Min == "":
		f.Reason = "too few rows or predictions for so many different values"
	case d.Noise > blind:
		f.Reason = "too few values"
	default:
		f.Verdict = Same
	}
	f.Shift, f.Noise = d.Shift, &d.Noise
}
