package question

import (
	"context"
	"slices"

	"lineal/lineage"
	"lineal/lineage/predictions"
)

// Check answers check: the graph's own rules, and that on feedback loops.
func (a Asker) Check(ctx context.Context, opts lineage.CheckOptions) (*lineage.Checkup, error) {
	r, err := a.Graph.Check(ctx, opts)
	if err != nil || len(opts.Rules) > 0 && !slices.Contains(opts.Rules, predictions.Rule) {
		return r, err
	}
	loops, err := predictions.Check(ctx, a.Graph)
	if len(loops) > 0 {
		r.Totals[predictions.Rule] = len(loops)
	}
	if opts.Limit > 0 && len(loops) > opts.Limit {
		loops, r.Truncated = loops[:opts.Limit], true
	}
	r.Findings = append(r.Findings, loops...)
	return r, err
}
