package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/inspect"
	"lineal/cmd/lineal/internal/term"
	"lineal/repro"
)

func whyCommand() *command {
	return &command{
		name: "why", args: "A B", least: 2, most: 2, summary: "say what made two runs or models differ",
		details: `A and B are runs, or files or refs that stand for the runs that made them. It lists
each difference in data, code, parameters and environment, the likeliest cause
first. That order is a guess unless --isolate measures it.`,
		example: "lineal why model.json@latest~1 model.json@latest --isolate",
		flags: append([]cli.Flag{
			&cli.BoolFlag{Name: "isolate", Usage: "replay A with one thing swapped at a time, and measure each effect"},
			&cli.IntFlag{Name: "repeat", Usage: "measure the noise of A by `N` replays (default: 3)"},
		}, replayFlags()...),
		run: (*app).why,
	}
}

func (a *app) why(c *cli.Context) error {
	for _, flag := range []string{"repeat", "keep-env", "network", "force"} {
		if c.IsSet(flag) && !c.Bool("isolate") {
			return usageError("--%s is for --isolate", flag)
		}
	}
	repo, opts, err := a.replayOptions(c, a.repository)
	if err != nil {
		return err
	}
	var runs [2]*repro.Run
	for i := range runs {
		if runs[i], err = repro.ToReplay(a.ctx, repo, c.Args().Get(i)); err != nil {
			return err
		}
	}
	opts.Approve = func(r *repro.Run, in repro.Sandbox) error {
		return a.approve(c, repo, map[bool]string{true: "replaying", false: "swapping in parts of"}[r.ID == runs[0].ID], r, in != repro.NoSandbox)
	}
	found, err := repro.Why(a.ctx, repo, runs[0], runs[1])
	if opts.Stdout = opts.Stderr; err == nil && c.Bool("isolate") {
		err = found.Isolate(a.ctx, repo, opts)
	}
	if err != nil {
		return err
	}
	return a.answer(inspect.ComparisonOf(found), func() { a.printComparison(found) })
}

func (a *app) printComparison(c *repro.Comparison) {
	a.out.Line("from %s to %s", a.out.Paint(term.Bold, c.A), a.out.Paint(term.Bold, c.B))
	for _, m := range c.Metrics {
		a.out.Line("  %s: %s", m.Name, change(brief(m.Was), brief(m.Now)))
	}
	if c.A.ID == c.B.ID {
		a.out.Line("\nThey are the same run.")
	} else if len(c.Causes) == 0 {
		a.out.Line("\nNothing that went into them differs. If their results do, the run is not deterministic: lineal repro %s --repeat 5", c.A.ID.Short())
	}
	for _, cause := range c.Causes {
		a.out.Line("")
		a.printCause(cause, "")
	}
	if c.Noise != nil {
		a.out.Line("\nnoise: %v", noise(c.Noise)[0])
	}
	for _, text := range c.Warnings {
		a.out.Flush()
		a.warn(text)
	}
}

func change(was, now string) string { return cmp.Or(was, "none") + " -> " + cmp.Or(now, "none") }

// shownLines bounds what is printed of one cause.
const shownLines = 40

func (a *app) printCause(c *repro.Cause, indent string) {
	a.out.Line("%s%s %s: %s", indent, a.out.Paint(term.Yellow, c.Factor), a.out.Paint(term.Bold, c.Name), change(c.Was, c.Now))
	indent += "  "
	for _, name := range slices.Sorted(maps.Keys(c.Effect)) {
		text := term.Sprintf("%s %s", name, fmt.Sprintf("%+.4g", c.Effect[name]))
		if slices.Contains(c.Significant, name) {
			a.out.Line("%seffect: %s", indent, a.out.Paint(term.Bold, text))
		} else {
			a.out.Line("%seffect: %s, within the noise", indent, text)
		}
	}
	if c.Unmeasured != "" {
		a.out.Line("%snot measured: %s", indent, c.Unmeasured)
	}
	if len(c.Columns) > 0 {
		a.out.Line("%scolumns: %s", indent, strings.Join(c.Columns, ", "))
	}
	lines := slices.Concat(c.Details, slices.Collect(strings.Lines(c.Diff)))
	for _, line := range lines[:min(len(lines), shownLines)] {
		a.out.Line("%s%s", indent, strings.ReplaceAll(firstLine(line), "\t", "    "))
	}
	if len(lines) > shownLines {
		a.out.Line("%s%s more; --json has them", indent, count(len(lines)-shownLines, "line"))
	}
	if len(c.Upstream) > 0 {
		a.out.Line("%smade by %s, whose runs differ in:", indent, c.Job)
	}
	for _, upstream := range c.Upstream {
		a.printCause(upstream, indent+"  ")
	}
}
