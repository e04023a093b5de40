package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/term"
	"lineal/lineage/ingest"
	"lineal/lineage/openlineage"
	"lineal/lineage/predictions"
	"lineal/lineage/sql"
)

func ingestCommand() *command {
	return &command{
		name: "ingest", args: "[FILE|FOLDER|-]...", most: many, summary: "take in outside lineage: events, SQL, dbt, logs and declarations",
		details: `A file holds JSON Lines, an array or one event, gzipped or not. With no file it reads
standard input. Order and repeats do not matter. A bad event is reported, the others go
in, and the exit status is 3.

SQL scripts give the lineage of tables and columns. What cannot be resolved stays at table
level, with a warning. Give the --namespace that events use for the same database.
For dbt, name the project or its target folder.
A query log is PostgreSQL's csvlog or jsonlog, or a query history in CSV or JSON.
A serving log has a line of JSON for each prediction, with its id and model.

A YAML file declares what nothing reports: assets, their sources, owners and definitions.
It replaces what it declared before. One with a mistake changes nothing.`,
		example: "lineal ingest events.jsonl.gz --env prod",
		flags: append([]cli.Flag{
			oneOf("format", "read the files as `FORMAT`: %s (default: detected)", ingest.Formats()...),
			&cli.StringFlag{Name: "env", Usage: "the environment `ENV` of the runs that state none"},
			&cli.StringFlag{Name: "namespace", Usage: "the `NS` of the tables in SQL or YAML, such as postgres://db:5432 (default: the dialect's name)"},
			remoteFlag(),
		}, sqlFlags()...),
		run: (*app).ingest,
	}
}

func sqlFlags() []cli.Flag {
	return []cli.Flag{
		suchAs("dialect", "read SQL as `DIALECT`: %s", "ansi", "postgres", "mysql", "duckdb", "spark", "hive", "snowflake", "bigquery", "tsql"),
		&cli.StringFlag{Name: "database", Usage: "the database `DB` of the tables that SQL names without one"},
		&cli.StringFlag{Name: "schema", Usage: "the `SCHEMA` of the tables that SQL names without one"},
	}
}

// dialectIn is empty if none is given.
func dialectIn(c *cli.Context) (d sql.Dialect, err error) {
	if name := c.String("dialect"); name != "" {
		if d, err = sql.ParseDialect(name); err != nil {
			return "", usageError("%v", err)
		}
	}
	return d, nil
}

// Past these, faults are only counted.
const printedFaults, listedFaults = 20, 100_000

type ingestJSON struct {
	// Accepted and Duplicates count events too.
	predictions.Tally
	Rejected []openlineage.Fault `json:"rejected"`
	Refused  int                 `json:"rejected_count"`
	Skipped  int                 `json:"skipped_facet_count"`
}

func (a *app) ingest(c *cli.Context) error {
	paths := c.Args().Slice()
	if len(paths) == 0 && term.IsTerminal(os.Stdin) {
		return usageError("ingest needs a file, or events on standard input")
	} else if len(paths) == 0 {
		paths = []string{"-"}
	}
	dialect, err := dialectIn(c)
	if err != nil {
		return err
	}
	asker, err := a.asker(c)
	if err != nil {
		return err
	}
	var root string
	if a.found != nil {
		root = a.found.Root()
	}
	doc, warned := ingestJSON{Rejected: []openlineage.Fault{}}, 0
	read, done := a.notices.Progress("ingesting", 0)
	r, err := ingest.Files(a.ctx, asker.Repo, paths, ingest.Options{
		Format: c.String("format"), Dialect: dialect, Namespace: c.String("namespace"), Database: c.String("database"), Schema: c.String("schema"),
		Env: c.String("env"), Root: root, Stdin: os.Stdin, Progress: read,
		Reject: func(f openlineage.Fault) {
			if doc.Refused++; doc.Refused <= printedFaults {
				a.notices.Line("%s %s", a.notices.Paint(term.Red, "rejected:"), f)
			}
			if doc.Refused <= listedFaults {
				doc.Rejected = append(doc.Rejected, f)
			}
		},
		Warn: func(f openlineage.Fault) {
			if warned++; warned <= printedFaults {
				a.warn(f.String())
			}
		},
	})
	done()
	doc.Tally, doc.Skipped = r.Predictions, r.FacetsPassedOver
	doc.Accepted, doc.Duplicates = doc.Accepted+r.Events.Accepted, doc.Duplicates+r.Events.Duplicates
	if warned > printedFaults {
		a.warn(fmt.Sprintf("%d more like those are not shown; ingest fewer files at a time to see them", warned-printedFaults))
	}
	switch {
	case errors.Is(err, ingest.ErrNoSQL):
		return usageError("--namespace, --database and --schema are for SQL, and none was found; give --format if there is some")
	case err != nil && doc.Accepted > 0:
		a.notices.Line("%s went in first, and would count as duplicates next time", accepted(r))
		return err
	case err != nil:
		return err
	case doc.Accepted+doc.Duplicates+doc.Erased+doc.Refused == 0:
		a.warn("the input is empty, so nothing was ingested")
	}
	a.warnOfIngested(r)
	return noUnless(doc.Refused == 0, a.answer(doc, func() {
		a.out.Line("%s accepted, %s, %d rejected", accepted(r), count(doc.Duplicates, "duplicate"), doc.Refused)
		switch {
		case doc.Refused == 0:
		case doc.Refused > printedFaults:
			a.hint("only the first %d are shown; --json lists more", printedFaults)
		case slices.Contains(r.Files[ingest.Declarations], doc.Rejected[0].File):
			a.hint("a file of declarations with a mistake changes nothing; mend it and ingest it again")
		case slices.Contains(r.Files[ingest.OpenLineage], doc.Rejected[0].File) && doc.Accepted+doc.Duplicates == 0 && !c.IsSet("format"):
			a.hint("it shows no other format, so it was read as OpenLineage events; mend those, or give --format")
		default:
			a.hint("mend those and ingest the file again; the rest will count as duplicates")
		}
	}))
}

func accepted(r ingest.Report) string {
	events, served := count(r.Events.Accepted, "event"), count(r.Predictions.Accepted, "prediction")
	if r.Files[ingest.Predictions] == nil {
		return events
	} else if len(r.Files) == 1 {
		return served
	}
	return events + " and " + served
}

func (a *app) warnOfIngested(r ingest.Report) {
	if len(r.PassedOver) > 0 {
		a.warn(fmt.Sprintf("passed over %s of no known format, such as %s; name those to read them", count(len(r.PassedOver), "file"), r.PassedOver[0]))
	}
	warn := func(n int, format string) {
		if n > 0 {
			a.warn(fmt.Sprintf(format, count(n, "prediction")))
		}
	}
	warn(r.Predictions.Assumed, "the model of %s is assumed, since its ref could mean another version; log a version's id to be sure")
	warn(r.Predictions.Early, "the time of %s is before the model's version was made; see whether the log names the right model, and its clock is right")
	warn(r.Predictions.UnknownParent, "%s gave a parent that names no version; write each as DATASET@VERSION:KEY")
	warn(r.Predictions.Erased, "left out %s whose id was erased")
}
