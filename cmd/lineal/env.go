package main

import (
	"cmp"
	"fmt"
	"io"

	"github.com/urfave/cli/v2"

	"lineal/repro"
)

func envCommand() *command {
	return &command{
		name: "env", args: "RUN|FILE|REF", least: 1, most: 1, summary: "print a run's environment in a form that other tools build",
		details: "A file or ref stands for the run that made it. Warnings say what the form leaves out.",
		example: "lineal env last --format requirements",
		flags: []cli.Flag{
			oneOf("format", "write it as `FORMAT`: %s (default: conda if the run had that)", "requirements", "conda", "dockerfile"),
			remoteFlag(),
		},
		run: (*app).env,
	}
}

func (a *app) env(c *cli.Context) error {
	repo, err := a.repository(c)
	if err != nil {
		return err
	}
	r, err := repro.ToReplay(a.ctx, repo, c.Args().First())
	if err != nil {
		return err
	}
	if r.Reported != nil {
		return fmt.Errorf("%s was imported from %s, which kept no environment; look for a list of packages in its code or its model", r, r.Reported.Tool)
	}
	software, err := r.Environment(a.ctx, repo)
	if err != nil {
		return err
	}
	format := cmp.Or(c.String("format"), map[bool]string{true: "conda", false: "requirements"}[len(software.Conda) > 0])
	text, notes, err := software.Export(format)
	if err != nil {
		return err
	}
	for _, note := range notes {
		a.warn(note)
	}
	return a.answer(object{"run": r.ID, "env": r.Env, "format": format, "text": text, "warnings": list(notes), "environment": software}, func() {
		_, _ = io.WriteString(a.out.Tame(a.out), text) // the last flush reports a failure
	})
}
