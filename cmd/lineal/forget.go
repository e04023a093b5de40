package main

import (
	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/term"
	"lineal/snapshot"
)

func forgetCommand() *command {
	return &command{
		name: "forget", args: "DATASET...", least: 1, most: many, summary: "stop tracking datasets, and keep their files and history",
		details: "The path leaves status, lineal.lock and .gitignore, here and in each clone that\npulls, until it is committed again or a run stores it. A folder stands for all\nthe datasets in it that have no tag. To free their space, use lineal expire.",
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
	var outputs []string
	for _, dataset := range datasets {
		if head, err := w.Head(a.ctx, dataset); err == nil && !head.Version.Run.IsZero() && !head.Version.Expired {
			outputs = append(outputs, dataset)
		}
		if status, err := w.Status(a.ctx, dataset); err == nil && status.State == snapshot.Modified {
			a.warn(dataset + " has changes that no version holds, and git no longer ignores it, so git clean would delete them")
		}
	}
	if outputs != nil {
		a.warn("status and update will no longer know when a run's output is stale, until you run its command again: " + firstFew(outputs))
	}
	return a.answer(object{"datasets": datasets}, func() {
		for _, dataset := range datasets {
			a.out.Line("forgot %s", a.out.Paint(term.Bold, dataset))
		}
		a.hint("the files stay, and git no longer ignores them; the history stays too, and is pushed, unless you lineal erase it")
	})
}
