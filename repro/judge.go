package repro

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zeebo/blake3"

	"lineal/lineage"
	"lineal/repro/internal/numeric"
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
	Count int      `json:"count,omitempty"`
	// Detail tells how its numbers differ, and Tolerance is the least that accepts them.
	Detail    string  `json:"detail,omitempty"`
	Tolerance float64 `json:"tolerance,omitempty"`
	// Log is set if only logs differ. They hold the time of day, and so do not count.
	Log bool `json:"log,omitempty"`

	// digest is the same for two replays that made the same bytes.
	digest snapshot.ID
	// beyond is set by a difference that no tolerance accepts.
	beyond bool
}

const maxJudgedPaths = 20

func (s *stage) judge(ctx context.Context, o *Outcome) error {
	o.Verdict, o.ExitCode, o.Outputs, o.Reasons = Identical, *s.ExitCode, []Judgement{}, []string{}
	s.wrote = s.baseline.Since(ctx, nil, s.console.files())
	for _, key := range slices.Sorted(slices.Values(s.outputKeys())) {
		s.find(key)
	}
	for _, out := range s.of.Outputs {
		j, err := s.judgeOutput(ctx, out)
		if o.Outputs = append(o.Outputs, j); err != nil {
			return fmt.Errorf("compare %s: %w", out.Dataset, err)
		}
	}
	o.Outputs = slices.Concat(o.Outputs, s.judgeHashed(ctx), s.extras())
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
	} else if len(s.before) == 0 && len(s.of.Outputs) == 0 {
		if s.warn("the run has no outputs, so what it printed was compared"); !s.sameLog() {
			o.Verdict = Different
		}
	}
	switch o.Interrupted = s.Status == lineage.Interrupted; {
	case s.Status != lineage.Succeeded:
		o.Verdict = Failed
	case s.of.Status != lineage.Succeeded:
		o.Verdict = Different
	}
	if s.Verdict = o.Verdict; o.Verdict != Identical {
		s.explain(ctx, o)
	}
	return context.Cause(ctx)
}

func (s *stage) sameLog() bool {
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
		place := s.find(out.key(top))
		if place == "" && isLog(top) {
			logs = Missing
			continue
		} else if place == "" {
			j.Verdict, j.beyond = Missing, true
			continue
		} else if place != s.place(out.key(top)) {
			j.As, _ = s.keyOf(place)
		}
		pairings, err := s.differences(ctx, v, out, top, place)
		if err != nil {
			return j, err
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
	if j.beyond {
		j.Tolerance = 0
	}
	return j, nil
}

// differences returns the files that are not the same in a part of an output and at a place.
func (s *stage) differences(ctx context.Context, v *snapshot.Version, out Output, top, place string) ([]pairing, error) {
	was := &snapshot.Target{Version: v, Path: top}
	source, err := s.sourceAt(place)
	if err = cmp.Or(err, s.repo.Lookup(ctx, was)); err != nil {
		return nil, err
	}
	changes, err := s.repo.DiffDisk(ctx, was.Node, source, "")
	if err != nil {
		return nil, err
	}
	gone, added := changes.Removed, changes.Added
	for _, rename := range changes.Renamed {
		gone, added = append(gone, rename.From), append(added, rename.To)
	}
	isLitter := func(inner string) bool { return inner != "" && observe.IsLitter(inner, nil) }
	gone = slices.DeleteFunc(gone, func(inner string) bool { return isLitter(inner) || !out.wrote(path.Join(top, inner)) })
	added = slices.DeleteFunc(added, func(inner string) bool {
		key := out.key(path.Join(top, inner))
		_, written := s.wrote.Written[key]
		return isLitter(inner) || strings.HasSuffix(inner, "/") && slices.Contains(s.of.Folders, key) || !written && slices.Contains(s.files, File{Path: key, Use: present})
	})
	all := pairUp(gone, added)
	for _, inner := range slices.DeleteFunc(changes.Modified, isLitter) {
		all = append(all, pairing{inner, inner, true, true})
	}
	return all, nil
}

// judgeFile compares one file, and adds what it finds to the judgement of its output.
func (s *stage) judgeFile(ctx context.Context, j *Judgement, v *snapshot.Version, key, inner, place string, p pairing) Verdict {
	was := &snapshot.Target{Version: v, Path: inner}
	var now snapshot.Node
	if info, err := os.Lstat(place); p.wasReplayed && err == nil && info.Mode().IsRegular() {
		now, _ = observe.HashFile(ctx, s.repo, place) // one that cannot be read differs
	}
	both := p.wasRecorded && !now.ID.IsZero() && s.repo.Lookup(ctx, was) == nil && was.Node.Type == now.Type
	if both && was.Node.ID == now.ID {
		return Identical
	}
	j.digest = blake3.Sum256(slices.Concat(j.digest[:], now.ID[:], []byte(shape(inner))))
	comparable := numeric.Comparable(key) || slices.Contains(s.of.MetricsFiles, key)
	if !both || !comparable || s.Tolerance <= 0 && j.Count >= maxJudgedPaths {
		j.beyond = true
		return Different
	}
	result, err := s.compareNumbers(ctx, was, key, place)
	switch {
	case err != nil:
		j.beyond, j.Detail = true, "its numbers were not compared: "+err.Error()
	case result.Other != "":
		j.beyond, j.Detail = true, result.Other
	case !j.beyond && result.Largest >= j.Tolerance:
		j.Tolerance, j.Detail = result.Largest, cmp.Or(result.Where, "only its formatting differs")
	}
	if err == nil && result.Within && s.Tolerance > 0 {
		return Equivalent
	}
	return Different
}

func (s *stage) compareNumbers(ctx context.Context, was *snapshot.Target, key, place string) (numeric.Result, error) {
	replayed, err := os.Open(place)
	if err != nil {
		return numeric.Result{}, err
	}
	defer replayed.Close()
	recorded, w := io.Pipe()
	done := make(chan struct{})
	go func() { w.CloseWithError(s.repo.Cat(ctx, w, was)); close(done) }()
	defer func() { recorded.Close(); <-done }()
	return numeric.Compare(key, recorded, replayed, max(s.Tolerance, 0))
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
		if key, onStage := s.keyOf(s.find(key)); onStage {
			made[key] = true
		}
	}
	for _, key := range s.of.Unstored {
		made[key] = true
	}
	rules, _ := snapshot.SourceAt(s.Root, "")
	for _, key := range slices.Sorted(maps.Keys(s.wrote.Written)) {
		f := s.wrote.Written[key]
		if _, recorded := slash.Enclosing(made, key); recorded || f.Litter || !f.Stamp.Mode.IsRegular() || observe.IsLog(key) || len(all) == maxJudgedPaths {
			continue
		}
		matches := slices.ContainsFunc(s.of.Patterns, func(text string) bool { return pattern{text: text}.covers(key) })
		if (matches || s.of.sawAll() || s.of.Watch == Scanned) && !s.props[filepath.ToSlash(f.Real)] && !rules.Ignores(key) {
			all = append(all, Judgement{Dataset: key, Verdict: Different, Extra: true})
		}
	}
	return all
}
