package table

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"slices"
	"strings"
	"time"

	"lineal/snapshot/internal/scalar"
	"lineal/snapshot/table/internal/sketch"
)

// A Profile sums up a table.
type Profile struct {
	Rows    int64     `json:"rows"`
	Files   int       `json:"files"`
	Columns []*Column `json:"columns"`
}

// A Column sums up the values of one column.
type Column struct {
	Name  string `json:"name"`
	Type  Type   `json:"type"`
	Nulls int64  `json:"nulls"`
	// Distinct counts values as they are written, and Top lists the commonest that repeat.
	Distinct int64       `json:"distinct"`
	Top      []Frequency `json:"top"`

	// These are for numbers and times, and leave out the NotFinite ones.
	Min       Figure            `json:"min,omitempty"`
	Max       Figure            `json:"max,omitempty"`
	Mean      *float64          `json:"mean,omitempty"`
	Deviation *float64          `json:"stddev,omitempty"`
	Quantiles map[string]Figure `json:"quantiles,omitempty"`
	// Histogram has bins of one width from Min to Max.
	Histogram []int64 `json:"histogram,omitempty"`
	NotFinite int64   `json:"not_finite,omitempty"`

	// Odd is the first of the few values, if any, that keep the column from being numbers or times.
	Odd *Odd `json:"odd,omitempty"`
	// Estimated names, as in JSON, those of Distinct, Top, Quantiles and Histogram that
	// are not exact. An estimated count in Top is never too high.
	Estimated []string `json:"estimated"`
}

// A Frequency is how often a value comes. A long value is cut, and ends with "…".
type Frequency struct {
	Value string `json:"value"`
	Count int64  `json:"count"`
}

// An Odd is a value of text, and how many there are.
type Odd struct {
	Frequency
	Row int64 `json:"row_number"`
}

// A Figure is a number with all its digits, or a time. In JSON a number has no quotes.
type Figure string

// MarshalJSON is that of a json.Marshaler.
func (f Figure) MarshalJSON() ([]byte, error) {
	if json.Valid([]byte(f)) {
		return []byte(f), nil
	}
	if x, _, ok := scalar.Number([]byte(f)); ok { // such as .5
		return json.Marshal(x)
	}
	return json.Marshal(string(f))
}

// UnmarshalJSON is that of a json.Unmarshaler.
func (f *Figure) UnmarshalJSON(data []byte) error {
	*f = Figure(strings.Trim(string(data), `"`))
	return nil
}

// ProfileOf reads a table once. The profile of a stored one is cached on this host.
func ProfileOf(ctx context.Context, s Source, opts Options) (*Profile, error) {
	var saved struct {
		Profile
		Notes []note
	}
	t, name := &Table{source: s, opts: opts}, ""
	if s.repo != nil && s.target.Available() == nil {
		name = t.cacheName("profile", s.target.Node.ID, "")
		if data, ok := s.repo.Recall(name); ok && json.Unmarshal(data, &saved) == nil {
			for _, n := range saved.Notes {
				t.note(n)
			}
			return &saved.Profile, nil
		}
	}
	t, err := Open(ctx, s, opts)
	if err != nil {
		return nil, err
	}
	summaries, rows, err := t.summaries(ctx)
	if err != nil {
		return nil, err
	}
	saved.Profile, saved.Notes = Profile{Rows: rows, Files: len(t.parts), Columns: []*Column{}}, t.notes
	for _, s := range summaries {
		saved.Columns = append(saved.Columns, s.Column)
	}
	if data, err := json.Marshal(saved); err == nil && name != "" {
		s.repo.Remember(name, data)
	}
	return &saved.Profile, nil
}

// A summary is a Column, and what it takes to compare that with another.
type summary struct {
	*Column
	kind kind
	// counts has every value that is not null, unless it is nil.
	counts []sketch.Count
	spread sketch.Spread
	// sampled is set if spread lacks some numbers.
	sampled bool
}

func clip(text []byte) string {
	if len(text) < sketch.Clip {
		return string(text)
	}
	return strings.ToValidUTF8(string(text[:sketch.Clip-1]), "") + "…"
}

func (y *tally) summary(name string) summary {
	const topValues = 5
	k := y.kind()
	c := &Column{Name: name, Type: types[k], Nulls: y.counts[null], Top: []Frequency{}, Estimated: []string{}}
	s := summary{Column: c, kind: k, counts: slices.AppendSeq([]sketch.Count{}, y.values.Counts())}
	present := -y.counts[null]
	for _, n := range y.counts {
		present += n
	}
	if k != plainText && y.counts[marker] > 0 {
		c.Nulls, present = c.Nulls+y.counts[marker], present-y.counts[marker]
		s.counts = slices.DeleteFunc(s.counts, func(v sketch.Count) bool {
			k, _, _ := y.classify(field, v.Text)
			return k == marker
		})
	}
	top := slices.DeleteFunc(slices.Clone(s.counts), func(v sketch.Count) bool { return v.Count <= max(1, y.values.Slack()) })
	slices.SortFunc(top, func(a, b sketch.Count) int {
		if a.Count != b.Count {
			return cmp.Compare(b.Count, a.Count)
		}
		return slices.Compare(a.Text, b.Text)
	})
	for _, v := range top[:min(len(top), topValues)] {
		c.Top = append(c.Top, Frequency{clip(v.Text), v.Count})
	}
	if c.Distinct = int64(len(s.counts)); !y.values.Exact() {
		c.Distinct, c.Estimated, s.counts = min(present, y.values.Distinct()), append(c.Estimated, "distinct", "top"), nil
	}
	if odd := y.counts[plainText]; k == plainText && odd > 0 && 2*odd < y.numbers.Count {
		c.Odd = &Odd{Frequency{y.odd, odd}, y.oddRow}
	}
	if k >= integer && k <= timestamp {
		y.describeNumbers(&s)
	}
	return s
}

func (y *tally) describeNumbers(s *summary) {
	if s.NotFinite = y.notFinite; y.numbers.Count == 0 {
		return
	}
	points, whole := y.numbers.Sample()
	if !whole && s.counts != nil && !y.clipped {
		var counted []sketch.Point
		for _, v := range s.counts {
			if k, x, _ := y.classify(field, v.Text); k.family() == s.kind.family() && isFinite(x) {
				counted = append(counted, sketch.Point{X: x, Count: v.Count})
			}
		}
		if sketch.NewSpread(counted).Total() == y.numbers.Count {
			points, whole = counted, true
		}
	}
	s.spread, s.sampled, s.Min, s.Max = sketch.NewSpread(points), !whole, Figure(y.least.text), Figure(y.most.text)
	if s.sampled || max(-y.least.x, y.most.x) >= 1<<53 {
		s.Estimated = append(s.Estimated, "quantiles", "histogram")
	}
	if s.kind.family() == number {
		s.Mean, s.Deviation = finite(y.numbers.Mean()), finite(y.numbers.Deviation())
	}
	s.Quantiles = map[string]Figure{}
	for name, percent := range map[string]int64{"p05": 5, "p25": 25, "p50": 50, "p75": 75, "p95": 95} {
		s.Quantiles[name] = figureOf(s.kind, s.spread.Quantile(percent))
	}
	bins := 12.0
	if s.kind == integer {
		bins = min(bins, y.most.x-y.least.x+1)
	}
	s.Histogram = s.spread.Histogram(int(bins), y.least.x, y.most.x, y.numbers.Count)
}

func finite(x float64) *float64 {
	if !isFinite(x) {
		return nil
	}
	return &x
}

func figureOf(k kind, x float64) Figure {
	switch at := time.UnixMicro(int64(math.Round(x * 1e6))).UTC(); k {
	case date:
		return Figure(at.Format(time.DateOnly))
	case timestamp:
		return Figure(at.Format(time.RFC3339Nano))
	}
	return Figure(appendFloat(nil, x, 64))
}
