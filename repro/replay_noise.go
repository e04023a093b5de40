package repro

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"lineal/repro/internal/numeric"
	"lineal/snapshot"
)

// Noise is how a run's results vary from one replay to the next.
type Noise struct {
	Replays int `json:"count"`
	// Steady is set if they all made the same bytes.
	Steady  bool          `json:"steady"`
	Metrics []MetricNoise `json:"ranges"`
	// Within is set if there are recorded metrics, and each lies within its noise.
	Within bool `json:"within"`
}

// A MetricNoise is how one metric varies.
type MetricNoise struct {
	Name     string `json:"name"`
	Recorded Metric `json:"recorded"`
	// Min, Max and Mean are those of the replays. Low and High bound 99% of further ones, if
	// the noise is normal.
	Min    Metric `json:"min"`
	Max    Metric `json:"max"`
	Mean   Metric `json:"mean"`
	Low    Metric `json:"low"`
	High   Metric `json:"high"`
	Within bool   `json:"within"`
}

// enoughReplays is how many make an interval that says much.
const enoughReplays = 5

// replayTimes replays a run as often as was asked, unless the first verdict is among those
// that are enough. It returns the worst outcome.
func replayTimes(ctx context.Context, repo *snapshot.Repository, of *Run, t trial, enough ...Verdict) (*Outcome, *stage, error) {
	worst, kept, err := replayOnce(ctx, repo, of, t)
	if err != nil || t.Repeat < 2 || worst.Verdict == Failed || slices.Contains(enough, worst.Verdict) {
		return worst, kept, err
	}
	t.Unrecorded = worst.Run.IsZero() // a store that refused one is not asked again
	all, pinned := []*Outcome{worst}, t.To != ""
	for t.To = ""; len(all) < t.Repeat && worst.Verdict != Failed; {
		t.Progress(fmt.Sprintf("replay %d of %d", len(all)+1, t.Repeat))
		t.again = worst.Verdict != Identical
		o, s, err := replayOnce(ctx, repo, of, t)
		if err != nil {
			kept.remove()
			return nil, nil, err
		}
		if all = append(all, o); o.Verdict.rank() <= worst.Verdict.rank() {
			s.remove()
			continue
		}
		if !pinned {
			kept.remove()
		}
		worst, kept, pinned = o, s, false
	}
	if worst.Verdict != Failed {
		worst.addNoise(of, all, len(t.swaps) > 0)
	}
	return worst, kept, nil
}

// addNoise sums up some replays, which all read the same swapped inputs if there were any.
func (o *Outcome) addNoise(of *Run, all []*Outcome, swapped bool) {
	n := &Noise{Replays: len(all), Steady: true, Metrics: []MetricNoise{}, Within: len(of.Metrics) > 0}
	for _, other := range all {
		n.Steady = n.Steady && slices.EqualFunc(o.Outputs, other.Outputs, func(a, b Judgement) bool { return a.Log && b.Log || a.digest == b.digest })
	}
	for _, name := range slices.Sorted(maps.Keys(of.Metrics)) {
		var samples []float64
		for _, other := range all {
			if value, ok := other.Metrics[name]; ok {
				samples = append(samples, value.Float())
			}
		}
		spread, was := numeric.SpreadOf(samples), of.Metrics[name].Float()
		within := len(samples) == len(all) && (was >= spread.Low && was <= spread.High || numeric.Close(was, spread.Min, 0) && numeric.Close(was, spread.Max, 0))
		n.Metrics = append(n.Metrics, MetricNoise{name, of.Metrics[name], metricOf(spread.Min), metricOf(spread.Max), metricOf(spread.Mean), metricOf(spread.Low), metricOf(spread.High), within})
		n.Within = n.Within && within
	}
	if o.Noise = n; o.Verdict == Identical {
		return
	}
	if n.Steady && swapped {
		o.Reasons = append(slices.Clone(o.facts), "the replays agree with each other, so this step adds no chance of its own; an earlier one may")
		return
	} else if n.Steady && o.Redacted {
		o.Reasons = o.facts
		return
	} else if n.Steady {
		o.Reasons = slices.Concat([]string{"the replays agree with each other and not with the record, so chance is not to blame: look at the drift, and at what was not captured"}, o.facts)
		return
	}
	o.Reasons = slices.Concat([]string{"the replays differ from each other, so the run is not deterministic"}, o.facts, o.guesses)
	if len(all) < enoughReplays && len(n.Metrics) > 0 {
		o.Reasons = append(o.Reasons, fmt.Sprintf("so few replays bound the noise only loosely; use --repeat %d or more", enoughReplays))
	}
}

func metricOf(x float64) Metric {
	switch {
	case math.IsInf(x, 1):
		return "Infinity"
	case math.IsInf(x, -1):
		return "-Infinity"
	}
	return Metric(strconv.FormatFloat(x, 'g', -1, 64))
}
