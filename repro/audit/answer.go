package audit

import (
	"fmt"
	"slices"
	"strings"

	"lineal/repro"
	"lineal/repro/audit/internal/words"
	"lineal/snapshot"
)

// An Answer is the short of a report.
type Answer struct {
	// Subject names what was audited, and Made says in a sentence what made it.
	Subject string `json:"subject"`
	Made    string `json:"made"`
	// Data are the repository's versions upstream, nearest first. Sources are those of them
	// that no recorded run made.
	Data    []snapshot.ID `json:"data"`
	Sources []snapshot.ID `json:"sources"`
	// Confirmed is set if a replay made it again, and Exact if that was byte for byte. Replay
	// says so in a sentence.
	Confirmed bool   `json:"confirmed"`
	Exact     bool   `json:"exact"`
	Replay    string `json:"replay"`
	// ModelOnly is set for a logged prediction. Those three then speak of its model, since no
	// replay makes the logged output.
	ModelOnly bool `json:"model_only,omitempty"`
}

func (r *Report) answer() {
	a := Answer{Data: []snapshot.ID{}, Sources: []snapshot.ID{}}
	for _, v := range r.Versions {
		if r.nodes[v.ID].Depth == 0 {
			continue
		} else if a.Data = append(a.Data, v.ID); v.Run.IsZero() {
			a.Sources = append(a.Sources, v.ID)
		}
	}
	switch {
	case r.Predictions != nil:
		a.Subject, a.Made = "prediction "+r.Predictions[0].ID, r.howPredicted()
	case len(r.Subjects) > 1:
		a.Subject = r.nameOf(r.Subjects[0])
		a.Made = fmt.Sprintf("%d versions hold these bytes, so they may have come from any of them. Of the newest: %s", len(r.Subjects), r.howMade(r.Subjects[0]))
	default:
		a.Subject, a.Made = r.nameOf(r.Subjects[0]), r.howMade(r.Subjects[0])
	}
	confirmed, doubts := r.confirmation()
	a.ModelOnly = r.Predictions != nil && r.logs[r.Predictions[0].Version]
	if a.Confirmed = doubts == nil; a.Confirmed {
		a.Exact = !slices.ContainsFunc(r.Subjects, func(s Subject) bool { return r.Run(s.Run) != nil && r.Run(s.Run).Replay.Verdict == repro.Equivalent })
		a.Replay = "A replay confirmed it: " + words.Some(confirmed, "; ") + "."
		if a.ModelOnly {
			a.Replay = "A replay confirmed the model, though not the logged output: " + words.Some(confirmed, "; ") + "."
		}
	} else {
		a.Replay = "No replay confirms it: " + words.Some(textsOf(doubts), "; ") + "."
		if confirmed != nil {
			a.Replay += " Only a part was confirmed: " + words.Some(confirmed, "; ") + "."
		}
	}
	r.Answer = a
}

func (r *Report) nameOf(s Subject) string {
	if s.Version.IsZero() {
		return r.Name(s.Run)
	}
	return strings.TrimSuffix(r.Name(s.Version)+":"+s.Path, ":")
}

func (r *Report) howMade(s Subject) string {
	run, v := r.Run(s.Run), r.Version(s.Version)
	switch {
	case run == nil && v == nil:
		return "What made it lies past the limit of the graph."
	case run == nil:
		return "It was " + v.How() + "; no recorded run made it."
	}
	var inputs []string
	for _, in := range run.Inputs {
		if inputs = append(inputs, r.Name(in.Version)); in.Earlier {
			inputs[len(inputs)-1] += " (read before the run)"
		}
	}
	for _, from := range run.Upstream {
		inputs = append(inputs, from.String())
	}
	if inputs == nil {
		inputs = []string{"no recorded dataset"}
	}
	it := "It"
	if run.Reported != nil {
		it = "As " + run.Reported.Tool + " reports, it"
	}
	if v == nil {
		return fmt.Sprintf("%s ran on %s, with %s.", it, words.Some(inputs, ", "), run.codeName())
	}
	return fmt.Sprintf("%s was made by %s from %s, with %s.", it, run, words.Some(inputs, ", "), run.codeName())
}

// Reading says how a run read an input, if it did not plainly open all of it.
func (r *Report) Reading(in repro.Input) string {
	var how []string
	if whole := r.Version(in.Version); whole != nil && !in.Listing.IsZero() && in.Read < whole.Root.Files {
		how = append(how, fmt.Sprintf("%d of its %d files were read", in.Read, whole.Root.Files))
	}
	if in.Ref != "" {
		how = append(how, "read by the ref "+in.Ref)
	}
	if in.Earlier {
		how = append(how, "read earlier in the program, so it may not have been used")
	}
	return strings.Join(how, ", ")
}

// How says where a version came from, as in "imported from URL on DATE by AUTHOR".
func (v *Version) How() string {
	how := "committed"
	if !v.Run.IsZero() {
		how = "made in run " + v.Run.Short()
	} else if v.Origin != nil {
		how = "imported from " + v.Origin.String()
	}
	if how = fmt.Sprintf("%s on %s by %s", how, words.When(v.Made), v.Author); v.Past != nil {
		how += ", as " + v.Past.Tool + " reports"
	}
	return how
}

// HasCode reports whether the records show its code. Another tool's history may not.
func (r *Run) HasCode() bool { return r.Reported == nil || r.Code.Files > 0 }

// codeName names the run's code, and its git commit if it has one.
func (r *Run) codeName() string {
	name := "code " + r.Code.ID.Short()
	if !r.HasCode() {
		name = "code that was not kept"
	}
	if r.Git == nil || r.Git.Commit == "" {
		return name
	}
	if name += " (git " + r.Git.Commit[:min(len(r.Git.Commit), 10)]; r.Git.Dirty {
		name += " with uncommitted changes"
	}
	return name + ")"
}

func textsOf(findings []Finding) (texts []string) {
	for _, f := range findings {
		texts = append(texts, f.Text)
	}
	return texts
}
