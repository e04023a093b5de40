package repro

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"lineal/snapshot"
)

// Isolate replays A to measure its noise, opts.Repeat times or else thrice, and then once
// for each cause with only that as it is in B. It orders the causes by their effects.
// None of the replays is recorded.
func (c *Comparison) Isolate(ctx context.Context, repo *snapshot.Repository, opts ReplayOptions) error {
	if len(c.A.Metrics) == 0 {
		return fmt.Errorf("%s recorded no metrics, so there is no effect to measure", c.A)
	}
	opts.To, opts.Deep = "", false
	if err := opts.prepare(repo, []*Run{c.A, c.B}); err != nil {
		return err
	}
	if opts.Repeat < 2 {
		opts.Repeat = 3
	}
	opts.Progress(fmt.Sprintf("replaying %s %d times, to measure its noise", c.A, opts.Repeat))
	opts.Unrecorded = true
	base, s, err := replayTimes(ctx, repo, c.A, trial{ReplayOptions: opts})
	if err != nil {
		return err
	}
	if s.remove(); base.Interrupted {
		return context.Canceled
	} else if base.Verdict == Failed {
		return fmt.Errorf("the replay of %s failed: %s", c.A, strings.Join(base.facts, "; "))
	}
	if c.Noise = base.Noise; !c.Noise.Within {
		c.warn("replays of %s do not give its recorded metrics; effects are measured from the replays", c.A)
	}
	for i, cause := range c.Causes {
		if cause.swap == nil {
			cause.Unmeasured = "it cannot be swapped alone"
			continue
		}
		opts.Progress(fmt.Sprintf("swap %d of %d: %s", i+1, len(c.Causes), cause.Name))
		if err := c.measure(ctx, repo, cause, trial{ReplayOptions: opts}); err != nil {
			return err
		}
	}
	sortCauses(c.Causes)
	return nil
}

func (c *Comparison) measure(ctx context.Context, repo *snapshot.Repository, cause *Cause, t trial) error {
	hybrid := *c.A
	hybrid.Inputs = slices.Clone(hybrid.Inputs)
	cause.swap(&hybrid, &t)
	o, s, err := replayOnce(ctx, repo, &hybrid, t)
	if err != nil {
		cause.Unmeasured = err.Error()
		return context.Cause(ctx)
	}
	switch s.remove(); {
	case o.Interrupted:
		return context.Canceled
	case o.Verdict == Failed:
		cause.Unmeasured = "with only this swapped, " + strings.Join(o.facts[:min(len(o.facts), 2)], "; ")
		return nil
	case cause.Name == "software" && slices.ContainsFunc(o.Drift, func(d Drift) bool { return d.Kind != "machine" && d.Kind != "lock" && !d.IsAddition() }):
		cause.Unmeasured = "that software could not be had here"
		return nil
	}
	guess := cause.weight
	defer func() {
		if cause.hidden && cause.Significant == nil {
			cause.Effect, cause.weight, cause.Unmeasured = nil, guess, "what remains of it has no effect, and what was erased cannot be replayed"
		}
	}()
	cause.Effect, cause.weight = map[string]float64{}, -1
	for _, m := range c.Noise.Metrics {
		value, ok := o.Metrics[m.Name]
		effect := value.Float() - m.Mean.Float()
		if !ok || math.IsNaN(effect) || math.IsInf(effect, 0) {
			if value != m.Mean {
				cause.Details = append(cause.Details, fmt.Sprintf("with only this swapped, %s is %q", m.Name, value))
				cause.Significant, cause.weight = append(cause.Significant, m.Name), max(cause.weight, 2)
			}
			continue
		}
		if cause.Effect[m.Name] = effect; value.Float() >= m.Low.Float() && value.Float() <= m.High.Float() {
			continue
		}
		// The weight grows with the share of the whole change that this one explains.
		share := 0.0
		if whole := c.B.Metrics[m.Name].Float() - m.Recorded.Float(); whole != 0 && !math.IsNaN(whole) {
			share = max(0, min(1, effect/whole))
		}
		cause.Significant, cause.weight = append(cause.Significant, m.Name), max(cause.weight, 1)+share
	}
	return nil
}
