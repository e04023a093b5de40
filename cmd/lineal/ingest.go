package main

import (
	"fmt"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/term"
	"lineal/lineage"
	"lineal/lineage/declared"
	"lineal/lineage/openlineage"
	"lineal/lineage/warehouse"
)

func ingestCommand() *command {
	return &command{
		name: "ingest", args: "[FILE|FOLDER|-]...", most: many, summary: "take in outside lineage: events, SQL, dbt, logs and declarations",
		details: `A file holds JSON Lines, an array or one event, gzipped or not. With no file it reads
standard input. Order and repeats do not matter. A bad event is reported, the others go
in, and the exit status is 3.` + warehouseDetails,
		example: "lineal ingest events.jsonl.gz --env prod",
		flags: append([]cli.Flag{
			oneOf("format", "read the files as `FORMAT`: %s (default: detected)", append([]string{"openlineage", "predictions", declared.Format}, warehouse.Formats()...)...),
			&cli.StringFlag{Name: "env", Usage: "the environment `E` of the runs that state none"},
			remoteFlag(),
		}, warehouseFlags()...),
		run: (*app).ingest,
	}
}

// Past these, faults are only counted.
const printedFaults, listedFaults = 20, 100_000

func (a *app) ingest(c *cli.Context) error {
	paths := c.Args().Slice()
	if len(paths) == 0 && term.IsTerminal(os.Stdin) {
		return usageError("ingest needs a file, or events on standard input")
	} else if len(paths) == 0 {
		paths = []string{"-"}
	}
	asker, err := a.asker(c)
	if err != nil {
		return err
	}
	if c.String("format") == "predictions" || !c.IsSet("format") && startsAsPredictions(paths[0]) {
		return a.ingestPredictions(asker, paths)
	}
	doc := struct {
		lineage.Tally
		Rejected []openlineage.Fault `json:"rejected"`
		Refused  int                 `json:"rejected_count"`
		Skipped  int                 `json:"facets_passed_over"`
	}{Rejected: []openlineage.Fault{}}
	reader := openlineage.Reader{Env: c.String("env"), Reject: func(f openlineage.Fault) {
		if doc.Refused++; doc.Refused <= printedFaults {
			a.notices.Line("%s %s", a.notices.Paint(term.Red, "rejected:"), f)
		}
		if doc.Refused <= listedFaults {
			doc.Rejected = append(doc.Rejected, f)
		}
	}, Warn: func(f openlineage.Fault) {
		if doc.Skipped++; doc.Skipped <= printedFaults {
			a.warn(f.String())
		}
	}}
	var others, declarations []string
	reader.Skip = func(path string) {
		if !slices.Contains(declarations, path) {
			others = append(others, path)
		}
	}
	if declarations, paths, err = declared.Find(paths, c.String("format"), reader.Skip); err != nil {
		return err
	}
	files, paths, err := findWarehouse(c, paths, declarations, reader.Skip)
	if err != nil {
		return err
	}
	read, done := a.notices.Progress("ingesting", 0)
	doc.Tally, err = asker.Graph.Ingest(a.ctx, func(yield func(lineage.Event, error) bool) {
		for e, err := range reader.Paths(paths, os.Stdin) {
			warehouse.AddColumns(e.Fact)
			if read(int64(len(e.Body))); !yield(e, err) {
				return
			}
		}
	})
	if err == nil {
		err = a.ingestWarehouse(c, asker, files, declarations, &doc.Tally, reader.Reject)
	}
	if done(); err != nil {
		if doc.Accepted > 0 {
			a.notices.Line("%s went in first, and would count as duplicates next time", count(doc.Accepted, "event"))
		}
		return err
	}
	if len(others) > 0 {
		a.warn(fmt.Sprintf("passed over %s not named as events are, such as %s; name those to read them", count(len(others), "file"), others[0]))
	}
	if doc.Accepted+doc.Duplicates+doc.Refused == 0 {
		a.warn("the input is empty, so nothing was ingested")
	}
	return noUnless(doc.Refused == 0, a.answer(doc, func() {
		a.out.Line("%s accepted, %s, %d rejected", count(doc.Accepted, "event"), count(doc.Duplicates, "duplicate"), doc.Refused)
		if doc.Refused > printedFaults {
			a.hint("only the first %d are shown; --json lists more", printedFaults)
		} else if doc.Refused > 0 && slices.Contains(declarations, doc.Rejected[0].File) {
			a.hint("a file of declarations with a mistake changes nothing; mend it and ingest it again")
		} else if doc.Refused > 0 {
			a.hint("mend those events and ingest the file again; the rest will count as duplicates")
		}
	}))
}
