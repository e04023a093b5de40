package audit

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"lineal/lineage"
	"lineal/repro"
	"lineal/repro/audit/internal/words"
	"lineal/repro/internal/observe"
	"lineal/snapshot"
)

// A Replay is what the replays of a run have shown. The latest counts.
type Replay struct {
	// Verdict is Never, or that of the latest replay that was not interrupted, nor failed for
	// want of erased data. For a group it is that of the first process which is not confirmed.
	Verdict repro.Verdict `json:"verdict"`
	// Run is that replay.
	Run  snapshot.ID `json:"run,omitzero"`
	Text string      `json:"text"`
}

// Never is the verdict on a run that has no replay.
const Never repro.Verdict = "never"

// Confirms reports whether the outputs came out the same, or within a tolerance.
func (r Replay) Confirms() bool { return r.Verdict == repro.Identical || r.Verdict == repro.Equivalent }

func (r *Run) replay() (worst Replay) {
	for _, id := range r.ids() {
		one, verdicts := Replay{Verdict: Never, Text: string(Never)}, map[repro.Verdict]int{}
		redacted := 0
		for _, repeat := range r.Repeats {
			switch {
			case repeat.Replays != id || repeat.Verdict == "" || repeat.Status == lineage.Interrupted:
			case repeat.Redacted && !(Replay{Verdict: repeat.Verdict}).Confirms():
				redacted++
			default:
				verdicts[repeat.Verdict]++
				one = Replay{repeat.Verdict, repeat.ID, string(repeat.Verdict)}
				if repeat.Within > 0 {
					one.Text += fmt.Sprintf(" within a tolerance of %g", repeat.Within)
				}
				one.Text += fmt.Sprintf(" on %s by %s", words.When(repeat.Started), repeat.Author)
			}
		}
		if len(verdicts) > 1 || verdicts[one.Verdict] > 1 {
			one.Text += "; in all,"
			for _, verdict := range slices.Sorted(maps.Keys(verdicts)) {
				one.Text += fmt.Sprintf(" %s=%d", verdict, verdicts[verdict])
			}
		}
		if redacted > 0 {
			one.Text += fmt.Sprintf(" (not counting %s that lacked erased data)", words.Count(redacted, "replay"))
		}
		if len(r.Members) > 0 {
			one.Text += ", for the process " + id.Short()
		}
		if !one.Confirms() {
			return one
		} else if worst.Verdict != repro.Equivalent {
			worst = one
		}
	}
	return worst
}

// confirmation says which replays confirm the subjects, or else why they do not. Of several
// versions with the same bytes one will do, since that shows that the bytes can be made.
func (r *Report) confirmation() (confirmed []string, doubts []Finding) {
	for _, s := range r.Subjects {
		if run := r.Run(s.Run); run == nil {
			doubts = append(doubts, Finding{Node: s.Version, Text: "no recorded run made " + r.nameOf(s)})
		} else if !run.Replay.Confirms() {
			doubts = append(doubts, run.doubt())
		} else if why := r.uncompared(s, run); why != "" {
			doubts = append(doubts, Finding{Node: s.Version, Text: why})
		} else if text := fmt.Sprintf("%s came out %s", run, run.Replay.Text); !slices.Contains(confirmed, text) {
			confirmed = append(confirmed, text)
		}
	}
	if r.Predictions == nil && confirmed != nil {
		return confirmed, nil
	} else if confirmed == nil && doubts == nil {
		doubts = []Finding{{Text: "no run is recorded behind it"}}
	}
	return confirmed, slices.Compact(doubts)
}

// uncompared says why the verdict on a run does not speak for all of a subject, or returns "".
func (r *Report) uncompared(s Subject, run *Run) string {
	for _, out := range run.Outputs {
		switch {
		case out.Version != s.Version:
		case r.isPartly(run, out):
			return fmt.Sprintf("%s wrote only a part of %s, and a replay compares only that; audit that part by its path", run, r.nameOf(s))
		case observe.IsLog(path.Join(out.Dataset, s.Path)) && (out.Observed || !slices.Contains(out.Paths, s.Path)):
			return fmt.Sprintf("%s is named like a log, and so does not count in the verdict of a replay", r.nameOf(s))
		}
	}
	return ""
}

func (r *Run) doubt() Finding {
	if r.Replay.Verdict == Never {
		return Finding{Node: r.ID, Text: fmt.Sprintf("%s was never replayed%s", r, strings.TrimPrefix(r.Replay.Text, string(Never)))}
	}
	return Finding{Node: r.ID, Text: fmt.Sprintf("the latest replay of %s has the verdict %s", r, r.Replay.Text)}
}
