package main

import (
	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/term"
)

func remoteCommand() *command {
	return &command{
		name: "remote", args: "[add NAME URL | remove REMOTE | list]", most: 3, summary: "add, remove or list remotes",
		details: "A remote is a folder or s3://bucket/prefix. Endpoint, region and keys come from\nthe AWS_* variables and ~/.aws, and keys are never written to the workspace.\nThe default remote is origin, or else the first.",
		example: "lineal remote add origin s3://bucket/project",
		run:     (*app).remote,
	}
}

func (a *app) remote(c *cli.Context) error {
	verb := c.Args().First()
	if n, ok := map[string]int{"": 0, "list": 1, "add": 3, "remove": 2}[verb]; !ok || n != c.NArg() {
		return usageError("remote takes add NAME URL, remove REMOTE, or list")
	}
	w, err := a.workspace()
	switch {
	case err != nil:
	case verb == "add":
		_, err = w.AddRemote(a.ctx, c.Args().Get(1), c.Args().Get(2))
	case verb == "remove":
		err = w.RemoveRemote(c.Args().Get(1))
	}
	if err != nil {
		return err
	}
	remotes, err := w.Remotes()
	if err != nil {
		return err
	}
	var table term.Table
	for _, r := range remotes {
		table.Add(a.out.Paint(term.Bold, r.Name), r.URL)
	}
	return a.answer(object{"remotes": list(remotes)}, func() { a.out.Table(table) })
}
