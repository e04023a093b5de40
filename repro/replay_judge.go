package repro

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zeebo/blake3"

	"lineal/lineage"
	"lineal/repro/internal/observe"
	"lineal/repro/internal/slash"
	"lineal/snapshot"
)

// A Verdict says how a replay, or one of its outputs, compares with the record.
type Verdict string

// The verdicts.
const (
	// Identical means that every byte is the same.
	Identical Verdict = "identical"
	// Equivalent means that only numbers differ, and by no more than the tolerance.
	Equivalent Verdict = "equivalent"
	Different  Verdict = "different"
	// Failed is a replay whose command failed or was stopped.
	Failed Verdict = "failed"
	// Missing is an output that the replay did not make.
	Missing Verdict = "missing"
)

func (v Verdict) rank() int {
	return slices.Index([]Verdict{Identical, Equivalent, Different, Missing, Failed}, v)
}

func worse(a, b Verdict) Verdict {
	if b.rank() > a.rank() {
		return b
	}
	return a
}

// A Judgement is the verdict on one output.
type Judgement struct {
	Dataset string `json:"dataset"`
	// Version is the recorded one. It is zero if the output was recorded only by its
	// hash, or if it is Extra: only the replay made it.
	Version snapshot.ID `json:"version,omitzero"`
	Extra   bool        `json:"extra,omitempty"`
	Verdict Verdict     `json:"verdict"`
	// As is the name with another time stamp under which the replay made it.
	As string `json:"as,omitempty"`
	// Paths has the first of the Count paths in a folder that differ.
	Paths []string `json:"paths,omitempty"`
	Count int      `json:"files,omitempty"`
	// Detail tells how its numbers differ, and Tolerance is the least that accepts them.
	// That is left out of a Different one unless rounding could explain it.
	Detail    string  `json:"detail,omitempty"`
	Tolerance float64 `json:"tolerance,omitempty"`
	// Log is set if only logs differ. They hold the time of day, and so do not count.
	Log bool `json:"log,omitempty"`

	// digest is the same for two replays that made the same bytes.
	digest snapshot.ID
	// beyond is set by a difference that no tolerance accepts.
	beyond bool
	// uncompared are the files that differ, and whose recorded numbers are not to be had.
	uncompared []string
}

const (
	maxJudgedPaths = 20
	// maxRounding is the largest difference that passes for one of rounding.
	maxRounding = 1e-3
)

func (s *stage) judge(ctx context.Context, o *Outcome) error {
	o.Verdict, o.ExitCode, o.Outputs, o.Reasons = Identical, *s.ExitCode, []Judgement{}, []string{}
	s.wrote, s.Redacted = s.baseline.Since(ctx, nil, s.console.files()), s.lacksErased(ctx)
	for _, key := range slices.Sorted(slices.Values(s.outputKeys())) {
		s.find(key)
	}
	for _, out := range s.of.Outputs {
		j, err := s.judgeOutput(ctx, out)
		if o.Outputs = append(o.Outputs, j); err != nil {
			return fmt.Errorf("compare %s: %w", out.Dataset, err)
		}
	}
	logged := s.judgeLogged()
	o.Outputs = slices.Concat(o.Outputs, s.judgeHashed(ctx), s.extras(), logged)
	onlyLogs := !slices.ContainsFunc(s.outputKeys(), func(key string) bool { return !observe.IsLog(key) })
	for i, j := range o.Outputs {
		if o.Outputs[i].Log = j.Log && !onlyLogs; !o.Outputs[i].Log {
			o.Verdict = worse(o.Verdict, j.Verdict)
		}
	}
	if o.Verdict == Missing {
		o.Verdict = Different
	}
	s.readMetrics(s.find)
	if len(s.of.Unstored) > 0 {
		s.warn("not compared, since the recorded run stored no file of them: %s", slash.Some(s.of.Unstored))
	} else if len(s.before)+len(s.of.Outputs)+len(logged) == 0 {
		if s.warn("the run has no outputs, so what it printed was compared"); !s.sameLog() {
			o.Verdict = Different
		}
	}
	switch o.Interrupted = s.Status == lineage.Interrupted; {
	case s.Status != lineage.Succeeded || s.missedBlock():
		o.Verdict = Failed
	case s.of.Status != lineage.Succeeded:
		o.Verdict = Different
	}
	if err := s.checkGrounds(o); err != nil {
		return err
	}
	if o.Verdict == Equivalent {
		if s.Within = s.Tolerance; s.Tolerance >= 1 {
			s.warn("a tolerance of %g accepts almost any two numbers, so this verdict says only that the outputs have the same shape", s.Tolerance)
		}
	}
	if s.Verdict = o.Verdict; o.Verdict != Identical {
		s.suspectPaths()
		s.explain(ctx, o)
	}
	return context.Cause(ctx)
}

// checkGrounds refuses a verdict that rests on bytes which the store lacks.
func (s *stage) checkGrounds(o *Outcome) error {
	if len(s.blind) > 0 && o.Verdict.rank() > Equivalent.rank() && !o.Interrupted {
		return fmt.Errorf("%s cannot be judged: its replay did not match the record, but had zeros in place of %s, which the command may read; replay it from the repository that the bundle came from", s.of, strings.Join(s.blind, " and "))
	}
	var uncompared []string
	for i, j := range o.Outputs {
		if j.uncompared != nil {
			o.Outputs[i].Verdict, uncompared = worse(j.Verdict, Different), append(uncompared, j.uncompared...)
		}
	}
	if uncompared != nil && o.Verdict == Equivalent {
		return fmt.Errorf("%s cannot be judged within a tolerance: its replay made other bytes for %s, and the recorded ones were left out, expired or lost; replay it from a repository that has them, or without --tolerance", s.of, slash.Some(uncompared))
	}
	return nil
}

func (s *stage) sameLog() bool {
	if s.of.block() != nil {
		return s.prompter.printed() == s.of.Log
	}
	hash := blake3.New()
	_, err := io.Copy(hash, io.NewSectionReader(s.log, 0, 1<<62))
	return err == nil && snapshot.ID(hash.Sum(nil)) == s.of.Log
}

// sourceAt returns a place of the replay, with the rules that hold there.
func (s *stage) sourceAt(place string) (snapshot.Source, error) {
	if key, onStage := s.keyOf(place); onStage {
		return snapshot.SourceAt(s.Root, key)
	}
	return snapshot.SourceAt(place, "")
}

// judgeOutput compares what the recorded run wrote. For equal bytes it needs only the
// version's tree, and so works on an output that has expired or was never fetched.
func (s *stage) judgeOutput(ctx context.Context, out Output) (Judgement, error) {
	j := Judgement{Dataset: out.Dataset, Version: out.Version, Verdict: Identical}
	v, err := s.repo.Version(ctx, out.Version)
	if err != nil {
		return j, err
	}
	logs := Identical
	for _, top := range out.Paths {
		// A log that was declared as an output counts.
		isLog := func(inner string) bool { return observe.IsLog(out.key(inner)) && (out.Observed || inner != top) }
		was := &snapshot.Target{Version: v, Path: top}
		if err := s.repo.Lookup(ctx, was); err != nil {
			return j, err
		}
		entry := s.findEntry(out.key(top))
		place, pairings := entry, []pairing{{wasRecorded: true, wasReplayed: true}}
		if was.Node.Type != snapshot.Link {
			place = s.follow(entry)
		}
		if place == "" && isLog(top) {
			logs = Missing
			continue
		} else if place == "" {
			j.Verdict, j.beyond = Missing, true
			continue
		} else if s.pairs[out.key(top)] != "" {
			j.As, _ = s.keyOf(entry)
		}
		if was.Node.Type != snapshot.Link {
			if pairings, err = s.differences(ctx, was, out, place); err != nil {
				return j, err
			}
		}
		for _, p := range pairings {
			inner := path.Join(top, cmp.Or(p.recorded, p.replayed))
			if isLog(inner) {
				logs = worse(logs, Different)
			} else if verdict := s.judgeFile(ctx, &j, v, out.key(inner), inner, slash.At(place, p.replayed), p); verdict != Identical {
				if j.Verdict = worse(j.Verdict, verdict); inner != "" {
					if j.Count++; j.Count <= maxJudgedPaths {
						j.Paths = append(j.Paths, inner)
					}
				}
			}
		}
	}
	if j.Verdict == Identical && logs != Identical {
		j.Verdict, j.Log = logs, true
	}
	if j.beyond || j.Verdict == Different && (j.Tolerance > maxRounding || s.Redacted) {
		j.Tolerance = 0
	}
	return j, nil
}

// judgeHashed judges the outputs that were not stored. Of many, it tells the worst.
func (s *stage) judgeHashed(ctx context.Context) (all []Judgement) {
	for _, f := range withUse(s.files, HashedOutput) {
		j := Judgement{Dataset: f.Path, Verdict: Missing}
		if place := s.find(f.Path); place != "" {
			now, _ := observe.HashFile(ctx, s.repo, place) // one that cannot be read differs
			if j.Verdict, j.digest = Different, now.ID; now.ID == f.ID {
				j.Verdict = Identical
			}
		}
		j.Log = j.Verdict != Identical && observe.IsLog(f.Path)
		all = append(all, j)
	}
	weight := func(j Judgement) int {
		if j.Log {
			return 0
		}
		return j.Verdict.rank()
	}
	slices.SortStableFunc(all, func(a, b Judgement) int { return weight(b) - weight(a) })
	return all[:min(len(all), maxDatasets)]
}

// extras returns what the replay made and the recorded run is known not to have.
func (s *stage) extras() (all []Judgement) {
	made := map[string]bool{}
	for _, key := range s.outputKeys() {
		for _, place := range []string{s.findEntry(key), s.find(key)} {
			if key, onStage := s.keyOf(place); onStage {
				made[key] = true
			}
		}
	}
	for _, key := range s.of.Unstored {
		made[key] = true
	}
	rules := observe.NewRules(s.Root)
	for _, key := range slices.Sorted(maps.Keys(s.wrote.Written)) {
		f := s.wrote.Written[key]
		if _, recorded := slash.Enclosing(made, key); recorded || f.Litter || !f.Stamp.Mode.IsRegular() || observe.IsLog(key) || len(all) == maxJudgedPaths {
			continue
		}
		if b := s.of.block(); b != nil && (b.Number == 0 || observe.IsProgram(key)) {
			continue // the program's other runs made it, or the record would have passed over it
		}
		matches := slices.ContainsFunc(s.of.Patterns, func(text string) bool { return pattern{text: text}.covers(key) })
		if (matches || s.of.sawAll() || s.of.Watch == Scanned) && !s.props[filepath.ToSlash(f.Real)] && !rules.Ignores(key) {
			all = append(all, Judgement{Dataset: key, Verdict: Different, Extra: true})
		}
	}
	return all
}
