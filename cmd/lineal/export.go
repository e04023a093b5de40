package main

import (
	"cmp"
	"encoding/json"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/question"
	"lineal/lineage"
	"lineal/lineage/openlineage"
	"lineal/lineage/prov"
	"lineal/repro/audit/cyclonedx"
)

func exportCommand() *command {
	return &command{
		name: "export", args: "[FILE|REF|RUN|NAME]", most: 1, summary: "write the lineage as OpenLineage, W3C PROV or CycloneDX",
		details: `With a name, it writes only that and what is upstream. openlineage is JSON Lines that
pass the published schemas, with own runs and versions too; under --json they are the list
"events". raw is every ingested event as it came. cyclonedx is the bill of materials of a
model or a prediction: its datasets, runs and packages.`,
		example: "lineal export --format prov-json model.json",
		flags: []cli.Flag{
			oneOf("format", "write it as `FORMAT`: %s (default: openlineage)", "openlineage", "prov-json", "cyclonedx", "raw"),
			&cli.StringFlag{Name: "prediction", Usage: "write the bill of materials of the prediction with this `ID`"},
			&cli.BoolFlag{Name: "send", Usage: "only send to $OPENLINEAGE_URL the events that runs could not"},
			namespaceFlag(), remoteFlag(),
		},
		run: (*app).export,
	}
}

func (a *app) export(c *cli.Context) error {
	format := cmp.Or(c.String("format"), "openlineage")
	switch {
	case c.Bool("send") && (c.NArg() > 0 || format != "openlineage" || c.IsSet("remote")):
		return usageError("--send sends what waits in this workspace, and takes no name, format or remote")
	case c.IsSet("prediction") && format != "cyclonedx":
		return usageError("--prediction is only for --format cyclonedx")
	case format == "cyclonedx":
		return a.exportBill(c)
	case c.Bool("send"):
		return a.sendWaiting()
	case format == "raw" && (c.NArg() > 0 || a.json):
		return usageError("--format raw writes every event as JSON Lines, and takes no name and no --json")
	}
	asker, err := a.asker(c)
	var part *lineage.Result
	if err == nil && c.NArg() > 0 {
		part, err = asker.Walk(a.ctx, nameIn(c), lineage.Query{})
	}
	switch {
	case err != nil:
		return err
	case format == "raw":
		return asker.Graph.WriteBodies(a.ctx, a.out.Tame(a.out))
	case format == "prov-json":
		err := prov.Write(a.ctx, a.out, asker.Repo, part)
		a.answered = err == nil
		return err
	}
	events := func(yield func(json.RawMessage, error) bool) {
		for f, err := range asker.Graph.Facts(a.ctx, part) {
			if err != nil {
				yield(nil, err)
			}
			if err != nil || !yield(openlineage.Encode(f), nil) {
				return
			}
		}
	}
	return answerList(a, object{}, "events", events, func(e json.RawMessage) { _, _ = a.out.Write(append(e, '\n')) })
}

func (a *app) exportBill(c *cli.Context) error {
	if c.Args().Present() == c.IsSet("prediction") || c.IsSet("namespace") {
		return usageError("--format cyclonedx takes either a file, a ref or a run of this repository, or --prediction ID")
	}
	asker, err := a.asker(c)
	if err != nil {
		return err
	}
	r, err := a.gather(c, asker.Rows(), question.Row{})
	if err != nil {
		return err
	}
	bill, err := json.MarshalIndent(cyclonedx.Of(r.Report, asker.Repo.Options().Now()), "", "  ")
	if a.answered = err == nil; err == nil {
		_, err = a.out.Tame(a.out).Write(append(bill, '\n'))
	}
	return err
}

func (a *app) sendWaiting() error {
	w, err := a.workspace()
	if err != nil {
		return err
	}
	sent, err := openlineage.SendWaiting(a.ctx, w)
	if err != nil {
		return err
	}
	return a.answer(object{"sent": sent}, func() { a.out.Line("sent %s", count(sent, "event")) })
}
