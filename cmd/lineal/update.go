package main

import (
	"errors"
	"maps"
	"strings"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/term"
	"lineal/lineage"
	"lineal/repro"
)

func updateCommand() *command {
	return &command{
		name: "update", args: "[DATASET...]", most: many, summary: "run again the commands whose code or inputs have changed",
		details: `It runs what status shows as stale, in order, in the workspace; with arguments,
only what those datasets need. Where a recorded run had the same code, inputs,
parameters and environment, its outputs are restored instead. Pull first to get
those of teammates.`,
		example: "lineal update model.json",
		flags: []cli.Flag{
			&cli.BoolFlag{Name: "dry-run", Usage: "show what is stale, and run nothing"},
			&cli.BoolFlag{Name: "no-reuse", Usage: "run each command even if its result is recorded"},
			&cli.BoolFlag{Name: "force", Usage: "overwrite outputs that were edited by hand"},
			yesFlag("run someone else's command"),
		},
		run: (*app).update,
	}
}

func (a *app) update(c *cli.Context) error {
	w, err := a.workspace()
	if err != nil {
		return err
	}
	opts := repro.UpdateOptions{Datasets: c.Args().Slice(), Force: c.Bool("force"), NoReuse: c.Bool("no-reuse"), Console: a.console()}
	events := a.announce(w, &opts.Console)
	defer events.Close()
	opts.Done = func(u *repro.Updated) {
		if a.printUpdated(u); u.By != nil && !u.Reused {
			events.Tell(a.ctx, u.By.ID)
		}
	}
	opts.Approve = func(step *repro.Step) error { return a.approve(c, w.Repository, "updating", step.Run, false) }
	for i, name := range opts.Datasets {
		if opts.Datasets[i], err = w.Dataset(a.ctx, name); err != nil {
			if t, unknown := w.Resolve(a.ctx, name); unknown == nil {
				return usageError("update takes whole datasets, such as %s; to go on from another version, restore that first", t.Version.Dataset)
			}
			return err
		}
	}
	plan, err := repro.PlanUpdate(a.ctx, w, opts)
	if err != nil {
		return err
	}
	if c.Bool("dry-run") || len(plan.Steps) == 0 {
		return a.answer(object{"steps": list(each(plan.Steps, stepJSON)), "missing": list(plan.Missing), "applied": false}, func() {
			for _, step := range plan.Steps {
				a.printStep(step)
			}
			if a.printMissing(plan); len(plan.Steps)+len(plan.Missing) == 0 {
				a.out.Line("nothing is stale")
			}
		})
	}
	done, err := plan.Apply(a.ctx)
	if len(done) == 0 {
		return err
	}
	err = errors.Join(err, a.answer(object{"steps": each(done, updatedJSON), "missing": list(plan.Missing), "applied": true}, func() { a.printMissing(plan) }))
	last := done[len(done)-1].By
	switch {
	case last == nil || last.ExitCode == nil:
		return err
	case last.Status == lineage.Interrupted && err == nil:
		return exitStatus(exitInterrupted)
	}
	return withStatusOf(last, err)
}

func stepJSON(step *repro.Step) object {
	outputs := each(step.Outputs, func(dataset string) object { return object{"dataset": dataset} })
	params := map[string]string{}
	maps.Copy(params, step.Run.Params)
	return object{"run": step.Run.ID, "job": step.Run.Job, "params": params, "outputs": list(outputs), "reasons": list(step.Reasons)}
}

func updatedJSON(u *repro.Updated) object {
	doc := stepJSON(u.Step)
	if doc["action"], doc["by"] = "current", nil; u.By != nil {
		doc["action"], doc["by"] = map[bool]string{true: "reused", false: "ran"}[u.Reused], u.By.ID
	}
	return doc
}

func (a *app) printStep(step *repro.Step) {
	a.out.Line("%s %s, made by %s %s", a.out.Paint(term.Yellow, "stale:"), a.out.Paint(term.Bold, strings.Join(step.Outputs, ", ")), step.Run, pairs(step.Run.Params))
	for _, reason := range step.Reasons {
		a.out.Line("  %s", reason)
	}
}

func (a *app) printMissing(plan *repro.Update) {
	for _, dataset := range plan.Missing {
		a.out.Line("%s %s lacks what its run made; to bring that back: lineal restore %s", a.out.Paint(term.Red, "missing:"), a.out.Paint(term.Bold, dataset), term.Quote(dataset))
	}
}

func (a *app) printUpdated(u *repro.Updated) {
	switch outputs := strings.Join(u.Outputs, ", "); {
	case u.By == nil:
		a.notices.Line("%s: current, since its inputs came out the same", outputs)
	case u.Reused:
		a.notices.Line("%s: restored from %s of %s by %s, which had the same code, inputs and environment", outputs, u.By, when(u.By.Started), u.By.Author)
	default:
		a.printRun(u.By)
	}
}
