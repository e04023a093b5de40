package main

import (
	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/term"
)

func forgetCommand() *command {
	return &command{
		name: "forget", args: "DATASET...", least: 1, most: many, summary: "stop tracking datasets, and keep their files and history",
		details: "The path leaves status, lineal.lock and .gitignore, here and in each clone that\npulls, until it is committed again or a run stores it. A folder stands for all\nthe datasets in it. To free their space, use lineal expire.",
		example: "lineal forget train.py\nlineal forget results && lineal commit results",
		flags:   []cli.Flag{messageFlag()},
		run:     (*app).forget,
	}
}

func (a *app) forget(c *cli.Context) error {
	w, err := a.workspace()
	if err != nil {
		return err
	}
	datasets, err := w.Forget(a.ctx, c.Args().Slice(), c.String("message"))
	if err != nil {
		return err
	}
	return a.answer(object{"datasets": datasets}, func() {
		for _, dataset := range datasets {
			a.out.Line("forgot %s", a.out.Paint(term.Bold, dataset))
		}
		a.hint("the files stay, and git no longer ignores them; lineal log DATASET still has the history")
	})
}
