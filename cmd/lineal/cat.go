package main

import (
	"io"

	"github.com/urfave/cli/v2"

	"lineal/repro"
)

func catCommand() *command {
	return &command{
		name: "cat", args: "REF[:PATH]", least: 1, most: 1, summary: "print a file of a version",
		details: "Only that file is fetched. With --json its bytes are in base64.",
		example: "lineal cat data/raw@v1:2009.csv | head",
		flags:   []cli.Flag{remoteFlag()},
		run: func(a *app, c *cli.Context) error {
			repo, err := a.repository(c)
			if err != nil {
				return err
			}
			t, err := repro.Resolve(a.ctx, repo, c.Args().First())
			if err != nil {
				return err
			}
			head := object{"dataset": t.Version.Dataset, "version": t.Version.ID, "path": t.Path, "id": t.Node.ID, "size": t.Node.Size}
			return a.answerBytes(head, "base64", func(w io.Writer) error { return repo.Cat(a.ctx, w, t) })
		},
	}
}
