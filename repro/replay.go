package repro

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"lineal/lineage"
	"lineal/repro/internal/child"
	"lineal/repro/internal/env"
	"lineal/snapshot"
)

// ReplayOptions steer a replay. The zero value works.
type ReplayOptions struct {
	// To is an empty or new folder to replay in. Without it a temporary one is
	// used, and is kept only if the replay is not identical.
	To string
	// Force replays code that names the workspace by its absolute path.
	Force bool
	Console
}

// An Outcome is the result of a replay.
type Outcome struct {
	// Run is the replay, if it was recorded, and Replays the run that it repeated.
	Run      snapshot.ID `json:"run,omitzero"`
	Replays  snapshot.ID `json:"replays"`
	Verdict  Verdict     `json:"verdict"`
	ExitCode int         `json:"exit_code"`
	Outputs  []Judgement `json:"outputs"`
	Drift    []Drift     `json:"drift"`
	// Reasons says what else may explain a verdict other than Identical.
	Reasons  []string          `json:"reasons"`
	Metrics  map[string]Metric `json:"metrics"`
	Warnings []string          `json:"warnings"`
	// Dir is where the replay's files are, if they were kept.
	Dir string `json:"dir,omitempty"`
	// Interrupted is set if a signal stopped the command.
	Interrupted bool `json:"interrupted,omitempty"`
}

// ToReplay returns the run that a name stands for, as in [Find]: the
// run itself, or the one that made the version. Of several, it takes the newest
// that succeeded. A replay stands for the run that it repeated.
func ToReplay(ctx context.Context, repo *snapshot.Repository, name string) (*Run, error) {
	subject, err := Find(ctx, repo, name)
	if err != nil {
		return nil, err
	}
	var makers []*Run
	for _, m := range subject.Matches {
		r, err := Maker(ctx, repo, m)
		if err != nil {
			return nil, err
		}
		if r != nil {
			makers = append(makers, r)
		}
	}
	if len(makers) == 0 {
		return nil, fmt.Errorf("no recorded run made %s, so there is nothing to replay", name)
	}
	r := makers[max(0, slices.IndexFunc(makers, func(r *Run) bool { return r.Status == lineage.Succeeded && r.Replays.IsZero() }))]
	if len(makers) > 1 {
		repo.Options().Warn(fmt.Sprintf("%d runs made these bytes; taking %s", len(makers), r))
	}
	switch {
	case r.Replays.IsZero():
		return r, nil
	case subject.Matches[0].Version != nil:
		return nil, fmt.Errorf("%s came from a replay that differed from its record; to try that again: lineal repro %s", name, r.Replays.Short())
	}
	return Load(ctx, repo, r.Replays)
}

// Replay rebuilds a run's code and inputs in a fresh folder, runs its command
// there, and judges the outputs. It records that as a run, or warns that it could
// not, and changes what no name points to.
func Replay(ctx context.Context, repo *snapshot.Repository, of *Run, opts ReplayOptions) (*Outcome, error) {
	switch {
	case of.Status == lineage.Unfinished:
		return nil, fmt.Errorf("%s has not finished, so it has no result to compare with", of)
	case of.Masked:
		return nil, fmt.Errorf("%s cannot be replayed: its command or parameters held a password, which was not stored", of)
	case len(of.Command) == 0 || of.ExitCode == nil:
		return nil, fmt.Errorf("%w: the manifest of %s has no command or no exit status", snapshot.ErrDamaged, of)
	case of.Status == lineage.Succeeded && len(of.Unstored) > 0 && !slices.ContainsFunc(of.Outputs, func(out Output) bool { return !slices.Contains(of.Unstored, out.Dataset) }):
		return nil, fmt.Errorf("%s stored no file of its outputs, so a replay has nothing to compare with: %s", of, strings.Join(of.Warnings, "; "))
	}
	recorded, err := of.Environment(ctx, repo)
	if err != nil {
		return nil, err
	}
	r := &Run{Job: of.Job, Code: of.Code, Replays: of.ID, Manifest: Manifest{
		Command: of.Command, Exact: of.Exact, Params: of.Params, Dir: of.Dir, Git: of.Git, Inputs: slices.Clone(of.Inputs), MetricsFiles: of.MetricsFiles,
	}}
	for i := range r.Inputs {
		r.Inputs[i].Committed = false
	}
	e, err := newExecution(repo, r)
	if err != nil {
		return nil, err
	}
	defer e.close()
	s, err := newStage(e, of, opts.To)
	if err != nil {
		return nil, err
	}
	outcome := &Outcome{Replays: of.ID}
	defer func() {
		if outcome.Dir == "" {
			s.remove()
		}
	}()
	command, err := s.build(ctx, opts.Force)
	if err != nil {
		return nil, err
	}
	present := s.survey(ctx, recorded, command)
	if _, err := child.Find(command.Args[0], command.Dir); err != nil || ctx.Err() != nil {
		return nil, errors.Join(context.Cause(ctx), err)
	}
	ctx, stop := e.execute(ctx, command, opts.Console)
	defer stop()
	if opts.To != "" {
		outcome.Dir = s.Root
	}
	if err := s.judge(ctx, outcome); err != nil {
		return nil, err
	}
	if outcome.Verdict != Identical {
		outcome.Dir = s.Root
	}
	if err := s.record(ctx, present, outcome); err != nil {
		e.warn("the replay was not recorded in %s: %v", repo, err)
	} else {
		outcome.Run = r.ID
	}
	r.fill()
	outcome.Drift, outcome.Metrics, outcome.Warnings = append([]Drift{}, r.Drift...), r.Metrics, r.Warnings
	return outcome, nil
}

// survey returns the environment that the command will get, and notes its drift.
func (s *stage) survey(ctx context.Context, recorded Environment, command child.Command) Environment {
	found := env.Capture(ctx, env.Query{Root: s.Root, Dir: command.Dir, Args: command.Args})
	present, machine, gaps := found.Environment, found.Machine, found.Gaps
	// Lock files come with the code, unless they were ignored; neither is drift.
	present.Locks, s.Machine = recorded.Locks, machine
	s.Drift = append(s.Drift, env.Drift(recorded, present, s.of.Machine, machine)...)
	for _, gap := range gaps {
		s.warn("%s", gap)
	}
	for _, p := range present.Packages {
		if p.Editable {
			s.warn("the package %s is an editable install, so the replay may import today's files of it and not the recorded ones", p.Name)
		}
	}
	return present
}

// record adds the replay in one entry. Only an output that differs is stored, so
// that a model's bytes keep leading to the one run that made them.
func (s *stage) record(ctx context.Context, present Environment, outcome *Outcome) error {
	roots := map[int]snapshot.Node{}
	return s.repo.Update(ctx, "repro", func(tx *snapshot.Tx) error {
		for i, j := range outcome.Outputs[:len(s.of.Outputs)] {
			source, err := snapshot.SourceAt(s.Root, j.Dataset)
			if _, missing := os.Stat(source.Path); j.Verdict == Identical || missing != nil {
				continue
			}
			if err == nil {
				roots[i], err = tx.Snapshot(ctx, source)
			}
			if err != nil {
				return err
			}
		}
		return s.storeLog(ctx, tx)
	}, func(tx *snapshot.Tx) error {
		s.Outputs = nil
		if err := s.addStart(ctx, tx, present); err != nil {
			return err
		}
		for i, was := range s.of.Outputs {
			root, differs := roots[i]
			if !differs {
				continue
			}
			v := &snapshot.Version{Dataset: was.Dataset, Root: root, Run: s.ID, Standing: snapshot.Replayed}
			if old, err := s.repo.Version(ctx, was.Version); err == nil {
				v.Kind = old.Kind
			}
			if err := tx.Produce(ctx, v); err != nil {
				return err
			}
			s.Outputs = append(s.Outputs, Output{Dataset: v.Dataset, Version: v.ID, Paths: was.Paths})
		}
		return s.addEnd(ctx, tx)
	})
}
