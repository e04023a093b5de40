package repro

import (
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/zeebo/blake3"

	"lineal/lineage"
	"lineal/snapshot"
)

// A Verdict says how a replay, or one of its outputs, compares with the record.
type Verdict string

// The verdicts.
const (
	// Identical means that every byte is the same.
	Identical Verdict = "identical"
	Different Verdict = "different"
	// Failed is a replay whose command failed or was stopped.
	Failed Verdict = "failed"
	// Missing is an output that the replay did not make.
	Missing Verdict = "missing"
)

// A Judgement is the verdict on one output.
type Judgement struct {
	Dataset string `json:"dataset"`
	// Version is the recorded one, or zero if only the replay made the output.
	Version snapshot.ID `json:"version,omitzero"`
	Verdict Verdict     `json:"verdict"`
	// Paths has the first of the Count paths in a folder that differ.
	Paths []string `json:"paths,omitempty"`
	Count int      `json:"count,omitempty"`
}

const maxJudgedPaths = 20

func (s *stage) judge(ctx context.Context, o *Outcome) error {
	o.Verdict, o.ExitCode, o.Outputs, o.Reasons = Identical, *s.ExitCode, []Judgement{}, []string{}
	for _, out := range s.of.Outputs {
		j, err := s.judgeOutput(ctx, out)
		if err != nil {
			return fmt.Errorf("compare %s: %w", out.Dataset, err)
		}
		if o.Outputs = append(o.Outputs, j); j.Verdict != Identical {
			o.Verdict = Different
		}
	}
	for _, name := range s.extras() {
		o.Outputs, o.Verdict = append(o.Outputs, Judgement{Dataset: name, Verdict: Different}), Different
	}
	s.readMetrics(s.Root, func(name string) bool { _, err := os.Stat(at(s.Root, name)); return err == nil })
	if len(s.of.Unstored) > 0 {
		s.warn("not compared, since the recorded run stored no file of them: %s", some(s.of.Unstored))
	} else if len(s.of.Outputs) == 0 {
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
		o.Reasons = s.explain(ctx, o)
	}
	return nil
}

func (s *stage) sameLog() bool {
	hash := blake3.New()
	_, err := io.Copy(hash, io.NewSectionReader(s.log, 0, 1<<62))
	return err == nil && snapshot.ID(hash.Sum(nil)) == s.of.Log
}

// judgeOutput compares what the recorded run wrote. It needs only the version's
// tree, and so works on an output that has expired or was never fetched.
func (s *stage) judgeOutput(ctx context.Context, out Output) (Judgement, error) {
	j := Judgement{Dataset: out.Dataset, Version: out.Version, Verdict: Identical}
	for _, inner := range out.Paths {
		name := path.Join(out.Dataset, inner)
		was, err := s.repo.Resolve(ctx, out.Version.String()+":"+inner)
		if err != nil {
			return j, err
		}
		source, err := snapshot.SourceAt(s.Root, name)
		if err != nil {
			return j, err
		}
		if _, err := os.Stat(source.Path); err != nil {
			j.Verdict = Missing
			continue
		}
		changes, err := s.repo.DiffDisk(ctx, was.Node, source, "")
		if err != nil {
			return j, err
		}
		gone, written := goneAndWritten(changes)
		gone = slices.DeleteFunc(gone, func(p string) bool { return !out.wrote(path.Join(inner, p)) })
		for _, p := range slices.Concat(written, gone) {
			if j.Verdict == Identical {
				j.Verdict = Different
			}
			if p = strings.TrimPrefix(path.Join(inner, p), "/"); p != "" {
				if j.Count++; j.Count <= maxJudgedPaths {
					j.Paths = append(j.Paths, p)
				}
			}
		}
	}
	return j, nil
}
