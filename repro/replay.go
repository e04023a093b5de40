package repro

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"lineal/lineage"
	"lineal/objstore"
	"lineal/repro/internal/redact"
	"lineal/repro/internal/sandbox"
	"lineal/snapshot"
)

// A Sandbox is a means of keeping a replay away from today's files.
type Sandbox = sandbox.Level

// The sandboxes, strongest first.
const (
	// Namespaces shows the recorded files at the recorded paths.
	Namespaces = sandbox.Namespaces
	// Landlock only refuses access to today's.
	Landlock  = sandbox.Landlock
	NoSandbox = sandbox.None
)

// ReplayOptions steer a replay. The zero value works.
type ReplayOptions struct {
	// To is an empty or new folder to replay in. Without it a temporary one is
	// used, and is kept only if the replay is not identical.
	To string
	// Sandbox is the strongest one to try. Network lets the command out of it.
	Sandbox Sandbox
	Network bool
	// Force replays code that names the workspace by its absolute path, where that
	// cannot be remapped.
	Force bool
	// KeepEnv uses the present environment, however it differs.
	KeepEnv bool
	// Tolerance, if positive, is how far numbers may differ in equivalent outputs.
	Tolerance float64
	// Repeat is how many times to replay, if more than once.
	Repeat int
	// Deep first replays the runs that made the inputs, and theirs in turn.
	Deep bool
	// Unrecorded leaves the repository as it is.
	Unrecorded bool
	// Approve is called for each run before anything is run. Its error stops that.
	Approve func(r *Run, in Sandbox) error
	// Progress is told of each long step.
	Progress func(string)
	Console
}

// An Outcome is the result of a replay.
type Outcome struct {
	// Run is the replay, if it was recorded, and Replays the run that it repeated.
	Run      snapshot.ID `json:"run,omitzero"`
	Replays  snapshot.ID `json:"replays"`
	Job      string      `json:"job"`
	Verdict  Verdict     `json:"verdict"`
	ExitCode int         `json:"exit_code"`
	Outputs  []Judgement `json:"outputs"`
	Drift    []Drift     `json:"drift"`
	Sandbox  Sandbox     `json:"sandbox"`
	// Environment is where one that was rebuilt lies.
	Environment string `json:"rebuilt_environment,omitempty"`
	// Reasons says what may explain a verdict other than Identical, the likeliest first.
	Reasons  []string          `json:"reasons"`
	Metrics  map[string]Metric `json:"metrics"`
	Warnings []string          `json:"warnings"`
	// Noise is set by Repeat.
	Noise *Noise `json:"noise,omitempty"`
	// Steps are the earlier runs of a Deep replay, in order. Departs is the first run,
	// of those and this one, that was neither identical nor equivalent.
	Steps   []*Outcome  `json:"steps,omitempty"`
	Departs snapshot.ID `json:"departs,omitzero"`
	// Dir is where the replay's files are, if they were kept.
	Dir string `json:"dir,omitempty"`
	// Redacted is as in a [Manifest].
	Redacted bool `json:"redacted,omitempty"`
	// Interrupted is set if a signal stopped the command.
	Interrupted bool `json:"interrupted,omitempty"`

	// facts are the Reasons that are sure, and guesses the rest.
	facts, guesses []string
}

// Replay rebuilds a run's code, inputs and environment in a fresh folder, runs its
// command there, and judges the outputs. It records that as a run, or warns that it
// could not, and changes what no name points to.
func Replay(ctx context.Context, repo *snapshot.Repository, of *Run, opts ReplayOptions) (*Outcome, error) {
	chain := []*Run{of}
	var err error
	if opts.Deep {
		if chain, err = ancestry(ctx, repo, of); err != nil {
			return nil, err
		}
	}
	if opts.To != "" { // so that nobody is asked to approve in vain
		if _, _, err := emptyFolder(repo, opts.To); err != nil {
			return nil, err
		}
	}
	if err := opts.prepare(repo, chain); err != nil {
		return nil, err
	}
	return replayChain(ctx, repo, chain, opts)
}

// prepare settles on a sandbox, and has each run approved.
func (opts *ReplayOptions) prepare(repo *snapshot.Repository, runs []*Run) error {
	if opts.Progress == nil {
		opts.Progress = func(string) {}
	}
	wanted := opts.Sandbox
	var why string
	if opts.Sandbox, why = sandbox.Best(wanted); why != "" && opts.Sandbox != wanted {
		repo.Options().Warn(fmt.Sprintf("the sandbox is %s: %s", opts.Sandbox, why))
	}
	for _, r := range runs {
		if err := r.checkReplayable(); err != nil {
			return err
		}
		if opts.Approve != nil {
			if err := opts.Approve(r, opts.Sandbox); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Run) checkReplayable() error {
	if err := r.checkReported(); err != nil {
		return err
	}
	switch {
	case r.Status == lineage.Unfinished:
		return fmt.Errorf("%s has not finished, so it has no result to compare with", r)
	case len(r.Command) == 0 || r.ExitCode == nil:
		return fmt.Errorf("%w: the manifest of %s has no command or no exit status", snapshot.ErrDamaged, r)
	case r.block() != nil && r.block().NoCode:
		return fmt.Errorf("%s cannot be replayed: its code was typed or piped into Python, and was not captured", r)
	case r.Status == lineage.Succeeded && len(r.Unstored) > 0 && !slices.ContainsFunc(r.Outputs, func(out Output) bool { return !slices.Contains(r.Unstored, out.key("")) }):
		return fmt.Errorf("%s stored no file of its outputs, so a replay has nothing to compare with: %s", r, strings.Join(r.Warnings, "; "))
	}
	_, err := r.checkSecrets()
	return err
}

// A trial is one execution of a replay.
type trial struct {
	ReplayOptions
	// swaps put other files in the place of some inputs. Such a replay is not recorded,
	// since it is no test of the record.
	swaps []swap
	// patches do the same for files of the code, by path.
	patches map[string]snapshot.Node
	// again is set if only the verdict is to be stored.
	again bool
}

// replayOnce returns the stage too, whose files the caller must keep or remove.
func replayOnce(ctx context.Context, repo *snapshot.Repository, of *Run, t trial) (_ *Outcome, _ *stage, err error) {
	r := &Run{Job: of.Job, Code: of.Code, Replays: of.ID, Manifest: Manifest{
		Command: of.Command, Exact: of.Exact, Params: of.Params, Given: of.Given, Variables: of.Variables, Named: of.Named,
		Dir: of.Dir, Git: of.Git, Inputs: slices.Clone(of.Inputs), MetricsFiles: of.MetricsFiles, Sandbox: t.Sandbox,
	}}
	for i, in := range r.Inputs {
		r.Inputs[i] = Input{Dataset: in.Dataset, Version: in.Version, Source: in.Source, Ref: in.Ref}
	}
	e, err := newExecution(repo, r, redact.New(os.Environ(), slices.Concat(of.Declared.Secrets, redact.Needs(of.Command...), cmp.Or(of.block(), &Block{}).Secrets)))
	if err != nil {
		return nil, nil, err
	}
	defer e.close()
	s, err := newStage(e, of, t)
	if err != nil {
		return nil, nil, err
	}
	defer func() {
		if s.prompter.close(); err != nil {
			s.remove()
		}
	}()
	command, err := s.build(ctx)
	if err = errors.Join(err, context.Cause(ctx)); err != nil {
		return nil, nil, err
	}
	ctx, stop := e.execute(ctx, command, s.console)
	defer stop()
	s.strike()
	o := &Outcome{Replays: of.ID, Job: of.Job, Sandbox: t.Sandbox, Environment: s.rebuilt}
	if err := s.judge(ctx, o); err != nil {
		return nil, nil, err
	}
	if len(t.swaps) == 0 && !t.Unrecorded {
		switch err := s.record(ctx, o); {
		case err == nil:
			o.Run = r.ID
		case errors.Is(err, objstore.ErrDenied) || errors.Is(err, fs.ErrPermission):
			e.warn("the replay was not recorded, since you may only read %s", repo)
		default:
			e.warn("the replay was not recorded in %s: %v", repo, err)
		}
	}
	r.fill()
	o.Drift, o.Metrics, o.Warnings = append([]Drift{}, r.Drift...), r.Metrics, r.Warnings
	o.Redacted = r.Redacted
	return o, s, nil
}

// record adds the replay in one entry. Only an output that differs is stored, so
// that a model's bytes keep leading to the one run that made them.
func (s *stage) record(ctx context.Context, o *Outcome) error {
	roots := map[int]snapshot.Node{}
	return s.repo.Update(ctx, "repro", func(tx *snapshot.Tx) error {
		for i, j := range o.Outputs[:len(s.of.Outputs)] {
			place := s.find(s.of.Outputs[i].key(""))
			if j.Verdict == Identical || j.Log || place == "" || s.again {
				continue
			}
			source, err := s.sourceAt(place)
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
		if err := s.addStart(ctx, tx, s.present); err != nil {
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
			s.Outputs = append(s.Outputs, Output{Dataset: v.Dataset, Version: v.ID, Source: was.Source, Paths: was.Paths})
		}
		return s.addEnd(ctx, tx, lineage.End{}, snapshot.Record{})
	})
}
