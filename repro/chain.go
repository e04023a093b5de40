package repro

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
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

// A swap puts what an earlier step's replay made in the place of what its run made.
type swap struct {
	run snapshot.ID
	out Output
	// inner is a path in the output, and from where the replay left it.
	inner, from string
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

func (s *stage) swapsFor(o *Outcome) (swaps []swap) {
	for i, out := range s.of.Outputs {
		for _, inner := range out.Paths {
			if from := s.find(out.key(inner)); from != "" && from == s.findEntry(out.key(inner)) && o.Outputs[i].Verdict != Identical && !o.Outputs[i].Log {
				swaps = append(swaps, swap{s.of.ID, out, inner, from})
			}
		}
	}
	return swaps
}

// applySwaps copies over an input that has been put in place at a key.
func (s *stage) applySwaps(in Input, key string) error {
	for _, one := range s.swaps {
		if one.out.Dataset != in.Dataset {
			continue
		}
		if err := copyOver(one.from, s.place(key), one.inner, one.out.Covers(one.inner)); err != nil {
			return fmt.Errorf("pass on %s: %w", path.Join(in.Dataset, one.inner), err)
		}
	}
	return nil
}

// copyOver copies a file or folder to a path in top, and follows no link out of top's
// folder. If whole is set, nothing that was there remains.
func copyOver(from, top, inner string, whole bool) error {
	root, err := os.OpenRoot(filepath.Dir(top))
	if err != nil {
		return err
	}
	defer root.Close()
	to := filepath.Join(filepath.Base(top), filepath.FromSlash(inner))
	if whole {
		if err := root.RemoveAll(to); err != nil {
			return err
		}
	}
	return filepath.WalkDir(from, func(name string, entry os.DirEntry, err error) error {
		if err != nil {
			return err
		}
		target := filepath.Join(to, name[len(from):])
		if entry.IsDir() {
			return root.MkdirAll(target, 0o777)
		}
		_ = root.Remove(target) // making it reports a failure
		if link, notLink := os.Readlink(name); notLink == nil {
			return root.Symlink(link, target)
		}
		return copyFile(name, root, target)
	})
}

func copyFile(from string, root *os.Root, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	target, err := root.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = target.ReadFrom(source)
	return errors.Join(err, target.Close())
}
