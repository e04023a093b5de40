package repro

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"lineal/lineage"
	"lineal/snapshot"
)

// maxChain bounds the runs of a deep replay.
const maxChain = 1000

// ancestry returns the runs that lead to one, each after those that it depends on.
func ancestry(ctx context.Context, repo *snapshot.Repository, last *Run) (chain []*Run, err error) {
	seen := map[snapshot.ID]bool{last.ID: true}
	var visit func(r *Run) error
	visit = func(r *Run) error {
		for _, in := range r.used() {
			makers, err := makersOf(ctx, repo, in.Version)
			if err != nil {
				return err
			}
			for _, id := range slices.Backward(makers) {
				if seen[id] {
					continue
				}
				if seen[id] = true; len(seen) > maxChain {
					return fmt.Errorf("more than %d runs lead to %s; replay them in parts", maxChain, last)
				}
				maker, err := Load(ctx, repo, id)
				if err != nil {
					return err
				}
				if maker.Status != lineage.Succeeded || !maker.Replays.IsZero() {
					repo.Options().Warn(fmt.Sprintf("%s is taken as it was recorded, since %s did not succeed or was a replay", in.Dataset, maker))
				} else if err := visit(maker); err != nil {
					return err
				}
			}
		}
		chain = append(chain, r)
		return nil
	}
	return chain, visit(last)
}

// makersOf returns, newest first, the run that made a version and those whose files it
// only added to.
func makersOf(ctx context.Context, repo *snapshot.Repository, id snapshot.ID) (runs []snapshot.ID, err error) {
	for len(runs) <= maxChain {
		v, err := repo.Version(ctx, id)
		if err != nil || v.Run.IsZero() {
			return runs, err
		}
		if runs = append(runs, v.Run); !v.Extends || len(v.Parents) == 0 {
			break
		}
		id = v.Parents[0]
	}
	return runs, nil
}

// replayChain replays each run on what the replays before it made. It stops at one that
// fails, since what follows would have nothing to read.
func replayChain(ctx context.Context, repo *snapshot.Repository, chain []*Run, opts ReplayOptions) (*Outcome, error) {
	var steps []*Outcome
	var swaps []swap
	var departs snapshot.ID
	for i, of := range chain {
		t, isLast := trial{ReplayOptions: opts}, i == len(chain)-1
		var enough []Verdict
		if !isLast { // an earlier step is repeated only if it departs
			t.To, enough = "", []Verdict{Identical, Equivalent}
		}
		for _, in := range of.Inputs {
			makers, _ := makersOf(ctx, repo, in.Version) // building the stage reports a failure
			for _, one := range swaps {
				switch {
				case one.out.Dataset != in.Dataset || !slices.Contains(makers, one.run):
				case in.Ref != "":
					repo.Options().Warn(fmt.Sprintf("%s reads %s from the store, and so gets it as it was recorded, not as its replay made it", of, in.Ref))
				default:
					t.swaps = append(t.swaps, one)
				}
			}
		}
		if len(chain) > 1 {
			opts.Progress(fmt.Sprintf("step %d of %d: %s", i+1, len(chain), of))
		}
		o, s, err := replayTimes(ctx, repo, of, t, enough...)
		if err != nil {
			return nil, err
		}
		opts.Unrecorded = opts.Unrecorded || o.Run.IsZero() && len(t.swaps) == 0 // the store refused it
		if o.Verdict == Identical && t.To == "" {
			s.remove()
		} else {
			o.Dir, swaps = s.Root, append(swaps, s.swapsFor(o)...)
		}
		if departs.IsZero() && o.Verdict != Identical && o.Verdict != Equivalent && opts.Deep {
			departs = of.ID
		}
		if isLast {
			o.Steps, o.Departs = steps, departs
			return o, nil
		}
		if steps = append(steps, o); o.Verdict == Failed || slices.ContainsFunc(o.Outputs, func(j Judgement) bool { return j.Verdict == Missing && !j.Log }) {
			last := chain[len(chain)-1]
			return &Outcome{
				Replays: last.ID, Job: last.Job, Verdict: Failed, ExitCode: o.ExitCode, Sandbox: o.Sandbox, Steps: steps, Departs: departs, Interrupted: o.Interrupted,
				Outputs: []Judgement{}, Drift: []Drift{}, Metrics: map[string]Metric{}, Warnings: []string{},
				Reasons: []string{fmt.Sprintf("it was not run, since the replay of %s did not make its outputs", of)},
			}, nil
		}
	}
	return nil, errors.New("there is no run to replay")
}
