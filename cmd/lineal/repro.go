package main

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/term"
	"lineal/repro"
)

func reproCommand() *command {
	return &command{
		name: "repro", args: "RUN|FILE|REF", least: 1, most: 1, summary: "replay a run in a fresh folder, and judge the result",
		details: `A file or ref stands for the run that made it. The recorded code and inputs run in
the present environment, and each way in which that differs is listed as drift.
The exit status is 3 unless every output is identical. The command is not
sandboxed: replay only what you trust.`,
		example: "lineal repro model.json --remote s3://bucket/project",
		flags: []cli.Flag{
			&cli.StringFlag{Name: "to", Usage: "replay in the new or empty folder `DIR`, and keep it"},
			&cli.BoolFlag{Name: "yes", Aliases: []string{"y"}, Usage: "run someone else's command without asking at a terminal"},
			&cli.BoolFlag{Name: "force", Usage: "replay code that names the workspace by its absolute path"},
			remoteFlag(),
		},
		run: (*app).repro,
	}
}

func (a *app) repro(c *cli.Context) error {
	repo, err := a.repository(c)
	if err != nil {
		return err
	}
	r, err := repro.ToReplay(a.ctx, repo, c.Args().First())
	if err != nil {
		return err
	}
	a.notices.Line("replaying %s of %s: %s", r, when(r.Started), a.notices.Paint(term.Bold, term.Quote(r.Command...)))
	if atTerminal() && r.Author != repo.Options().Author() {
		if err := a.confirm(c, r.Author+" recorded this command. Run it?"); err != nil {
			return err
		}
	}
	o, err := repro.Replay(a.ctx, repo, r, repro.ReplayOptions{To: c.String("to"), Force: c.Bool("force"), Console: a.console()})
	if err != nil {
		return err
	}
	doc := struct {
		*repro.Outcome
		Run any `json:"run"`
	}{o, orNull(o.Run)}
	switch err = a.answer(doc, func() { a.printOutcome(r, o) }); {
	case err != nil || o.Verdict == repro.Identical:
		return err
	case o.Interrupted:
		return exitStatus(exitInterrupted)
	}
	return exitStatus(exitNo)
}

func (a *app) printOutcome(r *repro.Run, o *repro.Outcome) {
	f := facts{w: a.out}
	f.add("outputs", each(o.Outputs, func(j repro.Judgement) any {
		text := term.Sprintf("%s: %s", j.Dataset, a.verdict(j.Verdict))
		if j.Version.IsZero() {
			text += "; the recorded run did not make it"
		} else if j.Count > 0 {
			text += term.Sprintf(" in %s: %s", count(j.Count, "file"), strings.Join(j.Paths, ", "))
		}
		return text
	})...)
	f.add("drift", drift(o.Drift)...)
	f.add("why", each(o.Reasons, func(text string) any { return text })...)
	f.add("files", o.Dir)
	a.out.Line("the replay of %s: %s", r, a.out.Paint(term.Bold, a.verdict(o.Verdict)))
	a.out.Table(f.table)
}

func (a *app) verdict(v repro.Verdict) term.Text {
	if v == repro.Identical {
		return a.out.Paint(term.Green, v)
	}
	return a.out.Paint(term.Red, v)
}

// drift gives a line to each difference, but one to many packages that are only new.
func drift(all []repro.Drift) []any {
	const few = 5
	changes := slices.DeleteFunc(slices.Clone(all), repro.Drift.IsAddition)
	if len(all)-len(changes) <= few {
		changes = all
	}
	lines := each(changes, func(d repro.Drift) any { return d })
	if added := len(all) - len(changes); added > 0 {
		lines = append(lines, count(added, "package")+" that the run did not have; --json lists them")
	}
	return lines
}
