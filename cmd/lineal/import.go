package main

import (
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"lineal/snapshot"
)

func importCommand() *command {
	return &command{
		name: "import", args: "URL PATH | dvc PATH | mlflow URL|PATH", least: 2, most: 2, summary: "version data from a URL, or bring in DVC's or MLflow's history",
		details: "URL is an s3:// prefix, an https:// file, or a table. The files are put at PATH, and\nthe source shows upstream in lineal trace. A second import reads only what changed.\n\n" + tableDetails + historyDetails,
		example: "lineal import s3://lake/exports/2009 data/raw --tag v1\nlineal import s3://lake/orders data/orders --delta-version 12\nlineal import dvc ../old-project\nlineal import mlflow https://mlflow.example.com",
		flags:   slices.Concat(versionFlags(), []cli.Flag{&cli.BoolFlag{Name: "no-files", Usage: "store the version, and write nothing at PATH"}}, lakeFlags(), historyFlags()),
		run: func(a *app, c *cli.Context) error {
			if err := checkImportFlags(c); err != nil {
				return err
			} else if isTool(c.Args().First()) {
				return a.importHistory(c)
			}
			if to := c.Args().Get(1); strings.HasSuffix(to, "/") && strings.HasPrefix(c.Args().First(), "http") {
				return usageError("PATH is the file's own name, as in %sdata.csv", to)
			}
			opts := snapshot.ImportOptions{Message: c.String("message"), Tag: c.String("tag"), Kind: c.String("kind"), NoFiles: c.Bool("no-files")}
			if err := chooseTableVersion(c, &opts); err != nil {
				return err
			}
			w, err := a.workspace()
			if err != nil {
				return err
			}
			commit, err := w.Import(a.ctx, c.Args().Get(0), c.Args().Get(1), opts)
			return a.committed(c, commit, err)
		},
	}
}

const tableDetails = `Of a Delta or Iceberg table, on S3 or on disk, it takes the live files of one version and
the metadata that opens them. URL may be that of an Iceberg metadata file.

`

func lakeFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "delta-version", Usage: "take version `N` of a Delta table, not the newest"},
		&cli.StringFlag{Name: "iceberg-snapshot", Usage: "take the snapshot `ID` of an Iceberg table, not the current one"},
		&cli.BoolFlag{Name: "plain", Usage: "take every file, even if URL is a table"},
	}
}

func chooseTableVersion(c *cli.Context, opts *snapshot.ImportOptions) error {
	opts.Plain = c.Bool("plain")
	chosen := opts.Plain
	for flag, into := range map[string]**int64{"delta-version": &opts.DeltaVersion, "iceberg-snapshot": &opts.IcebergSnapshot} {
		if !c.IsSet(flag) {
			continue
		}
		n, err := strconv.ParseInt(c.String(flag), 10, 64)
		if err != nil {
			return usageError("--%s takes a whole number", flag)
		} else if chosen {
			return usageError("give only one of --delta-version, --iceberg-snapshot and --plain")
		}
		*into, chosen = &n, true
	}
	return nil
}
