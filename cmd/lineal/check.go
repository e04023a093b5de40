package main

import (
	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/question"
	"lineal/cmd/lineal/internal/term"
)

func checkCommand() *command {
	return &command{
		name: "check", summary: "look for faults in the lineage itself",
		details: `It finds jobs that stopped reporting, names that say nothing of where they are,
critical assets with no upstream or downstream, likely duplicates, retired assets that
are still read, sensitive columns that flow to untagged places, events from the future,
and models that are trained on their own predictions. Against declarations, it finds
assets that are late, edges that never ran or that nobody declared, and models whose
features have been redefined. It exits 3 if there are any.`,
		example: "lineal check --rule stopped,retired --stale 2d",
		flags: []cli.Flag{
			someOf("rule", "apply only a `RULE`: %s", question.RuleNames()...),
			&cli.StringFlag{Name: "stale", Usage: "a job has stopped after an `AGE` of silence, such as 2d (default: three of its usual gaps)"},
			limitFlag("findings of each rule", question.ListLimit),
			remoteFlag(),
		},
		run: (*app).check,
	}
}

func (a *app) check(c *cli.Context) error {
	opts, err := question.ParseCheck(a.parameters(c))
	if err != nil {
		return asFlag(err)
	}
	asker, err := a.asker(c)
	if err != nil {
		return err
	}
	r, err := asker.Check(a.ctx, opts)
	if err != nil {
		return err
	}
	return noUnless(len(r.Findings) == 0, a.answer(r, func() {
		for _, f := range r.Findings {
			a.out.Line("%s %s\n  %s", a.out.Paint(term.Yellow, string(f.Rule)+":"), f.Problem, a.out.Paint(term.Dim, f.Remedy))
		}
		total := 0
		for _, n := range r.Totals {
			total += n
		}
		a.out.Line("%s in %s, %s and %s", count(total, "finding"), count(r.Census.Datasets, "asset"), count(r.Census.Jobs, "job"), count(r.Census.Runs, "run"))
		if r.Truncated {
			a.hint("only %d of each rule are listed; --limit 0 gives all", opts.Limit)
		}
	}))
}
