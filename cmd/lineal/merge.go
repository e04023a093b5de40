package main

import (
	"errors"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/term"
	"lineal/snapshot"
)

func mergeCommand() *command {
	return &command{
		name: "merge", args: "DATASET@BRANCH", least: 1, most: 1, summary: "join another branch into this one",
		details: `Naming the present branch ends its divergence after a pull. Text files merge by lines.
Any other change of both sides to one file is a conflict, and stops the merge unless
a side is chosen.`,
		example: "lineal merge data/raw@relabel --theirs",
		flags: []cli.Flag{
			messageFlag(),
			&cli.BoolFlag{Name: "ours", Usage: "in a conflict, keep this workspace's file"},
			&cli.BoolFlag{Name: "theirs", Usage: "in a conflict, take the other side's file"},
		},
		run: (*app).merge,
	}
}

func (a *app) merge(c *cli.Context) error {
	side := snapshot.Neither
	switch {
	case c.Bool("ours") && c.Bool("theirs"):
		return usageError("choose one of --ours and --theirs")
	case c.Bool("ours"):
		side = snapshot.Ours
	case c.Bool("theirs"):
		side = snapshot.Theirs
	}
	w, err := a.workspace()
	if err != nil {
		return err
	}
	merged, err := w.Merge(a.ctx, c.Args().First(), side, c.String("message"))
	if conflict, ok := errors.AsType[*snapshot.ConflictError](err); ok {
		_ = a.answer(object{"dataset": conflict.Dataset, "conflicts": conflict.Paths, "error": err.Error(), "hint": a.advise(err)}, func() {
			for _, path := range conflict.Paths {
				a.out.Line("%s %s", a.out.Paint(term.Red, "conflict"), path)
			}
		})
		conflict.Paths = conflict.Paths[:min(len(conflict.Paths), 3)]
	}
	if err != nil {
		return err
	}
	v, doc := merged.Version, commitJSON(merged)
	doc["conflicts"] = []string{}
	return a.answer(doc, func() {
		a.out.Line("the branch is at %s  %s", a.out.Paint(term.Bold, v), extent(v.Root))
	})
}
