package main

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"lineal/snapshot"
)

func importCommand() *command {
	return &command{
		name: "import", args: "URL PATH", least: 2, most: 2, summary: "version an s3:// prefix or an https:// file, or another tool's history",
		details: "The files are put at PATH, and the source shows upstream in lineal trace.\nA second import reads only what changed.\n\n" + historyDetails,
		example: "lineal import s3://lake/exports/2009 data/raw --tag v1\nlineal import dvc ../old-project\nlineal import mlflow https://mlflow.example.com",
		flags:   slices.Concat(versionFlags(), []cli.Flag{&cli.BoolFlag{Name: "no-files", Usage: "store the version, and write nothing at PATH"}}, historyFlags()),
		run: func(a *app, c *cli.Context) error {
			if err := checkImportFlags(c); err != nil {
				return err
			} else if isTool(c.Args().First()) {
				return a.importHistory(c)
			}
			if err := oneOf("kind", c.String("kind"), snapshot.Kinds()...); err != nil {
				return err
			}
			if to := c.Args().Get(1); strings.HasSuffix(to, "/") && strings.HasPrefix(c.Args().First(), "http") {
				return usageError("PATH is the file's own name, as in %sdata.csv", to)
			}
			w, err := a.workspace()
			if err != nil {
				return err
			}
			return a.committed(w.Import(a.ctx, c.Args().Get(0), c.Args().Get(1), snapshot.ImportOptions{
				Message: c.String("message"), Tag: c.String("tag"), Kind: c.String("kind"), NoFiles: c.Bool("no-files"),
			}))
		},
	}
}
