package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// tenfold runs lineal once at ten times the scale, and the floor if it was chosen,
// which shows how much of the growth is the machine's. The larger size may not fit
// in the page cache, so both start every step with their files out of it.
func (b *bench) tenfold(ctx context.Context) error {
	var sized [2]results
	chosen := slices.DeleteFunc(slices.Clone(b.tools), func(t *tool) bool { return t.name != lineal && t.name != floor })
	for i, factor := range []float64{1, 10} {
		opts := *b.opts
		opts.scale, opts.steps = factor*opts.scale, slices.DeleteFunc(slices.Clone(opts.steps), func(step string) bool { return strings.HasPrefix(step, "far-") })
		if opts.json = ""; factor > 1 {
			opts.repeats = 1
		}
		other := &bench{opts: &opts, dir: b.dir, programs: b.programs, tools: chosen, cold: true, digests: map[version]digest{}, report: newReport(&opts)}
		other.run(ctx)
		sized[i], b.report.Failures = other.report.Results, append(b.report.Failures, other.report.Failures...)
	}
	for _, large := range sized[1] {
		small := sized[0].find(large.Workload, large.Step, lineal)
		if large.Tool != lineal || small == nil || !slices.Contains(stepNames(), large.Step) {
			continue
		}
		text := "at ten times the size, within 12x"
		if was, is := sized[0].find(large.Workload, large.Step, floor), sized[1].find(large.Workload, large.Step, floor); was != nil && is != nil {
			text += fmt.Sprintf(" (the floor: %sx)", figure(is.spread(seconds).median/was.spread(seconds).median))
		}
		b.bound(large.Workload, large.Step, text, large.spread(seconds).median, small.spread(seconds).median, 12, "s")
	}
	for _, name := range b.opts.workloads {
		if v, ok := judgeMemory(sized[1], name); ok {
			v.Target = "at ten times the size, " + v.Target
			b.report.Checks = append(b.report.Checks, v)
		}
	}
	return ctx.Err()
}
