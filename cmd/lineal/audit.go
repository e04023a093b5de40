package main

import (
	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/question"
	"lineal/lineage/rows"
	"lineal/repro/audit"
	"lineal/repro/audit/bundle"
)

func auditCommand() *command {
	return &command{
		name: "audit", args: "[FILE|REF|RUN]", most: 1, summary: "show the evidence behind a model or a prediction",
		details: `A file is found by its bytes, under any name. The answer has the run that made it,
everything upstream, and the gaps. --row adds the rows behind a table's row, or the
rows with that key that are behind a model. The exit status is 3 if a rule of
--require or --forbid-tag fails. An encrypted key's passphrase is asked for, or is
taken from ` + passphraseVariable + `.`,
		example: "lineal audit renamed.json --html audit.html --require reproduced --forbid-tag pii",
		flags: append(startFlags(),
			&cli.StringFlag{Name: "prediction", Usage: "audit each prediction that has this `ID`"},
			&cli.BoolFlag{Name: "profile", Usage: "read the data, for profiles and the overlap of training and evaluation data"},
			&cli.StringFlag{Name: "html", Usage: "also write the report, with profiles, as one page in `FILE`"},
			&cli.StringFlag{Name: "bundle", Usage: "also write the report and its records to `FILE`, signed"},
			&cli.StringFlag{Name: "sign", Usage: "sign the bundle with the private SSH or PEM key in the file `KEY`"},
			&cli.BoolFlag{Name: "with-data", Usage: "put the code and data that the runs read in the bundle too, for lineal repro"},
			&cli.BoolFlag{Name: "allow-erased", Usage: "let that data go even if it still has a row that was erased"},
			someOf("require", "fail unless the `RULES` hold: %s", audit.Requirements()...),
			repeated("forbid-tag", "", "fail if it or anything upstream has the `TAG`, a name or KEY=VALUE"),
			remoteFlag()),
		run: (*app).audit,
	}
}

// An audited is a report, and how to give it.
type audited struct {
	*audit.Report
	doc   any
	print func()
}

func (a *app) audit(c *cli.Context) error {
	row, err := question.ParseRow(a.parameters(c))
	if err != nil {
		return asFlag(err)
	}
	policy, err := audit.NewPolicy(c.StringSlice("require"), c.StringSlice("forbid-tag"))
	switch isPrediction := c.IsSet("prediction"); {
	case err != nil:
		return usageError("%v", err)
	case !c.Args().Present() && !isPrediction:
		return usageError("audit needs a file, a ref, a run or --prediction ID")
	case isPrediction && (c.Args().Present() || row.Values != nil || c.String("prediction") == ""):
		return usageError("--prediction takes an id, and no other name or --row")
	case bundle.Is(c.Args().First()):
		return usageError("%s is a bundle; check it with lineal verify --bundle %[1]s --key PUB, and read the report.html in it", c.Args().First())
	}
	files, err := a.auditFilesOf(c)
	if err != nil {
		return err
	}
	asker, err := a.asker(c)
	if err != nil {
		return err
	}
	r, err := a.gather(c, asker.Rows(), row)
	if err == nil && (c.Bool("profile") || files.page+files.bundle != "") {
		err = r.AddTables(a.ctx)
	}
	if err == nil {
		err = r.Judge(a.ctx, policy)
	}
	if err != nil {
		return err
	}
	if err := a.writeAuditFiles(files, asker.Repo, r.Report); err != nil {
		return err
	}
	err = a.answer(r.doc, func() {
		if r.print(); r.Gate != nil {
			a.printGate(r.Gate)
		}
	})
	if err == nil && r.Gate != nil && !r.Gate.Passed {
		return exitStatus(exitNo)
	}
	return err
}

func (a *app) gather(c *cli.Context, l rows.Lineage, row question.Row) (*audited, error) {
	name := c.Args().First()
	switch {
	case c.IsSet("prediction"):
		r, err := audit.OfPrediction(a.ctx, l, c.String("prediction"))
		if err != nil {
			return nil, err
		}
		return &audited{r, r, func() { a.printPredictions(r) }}, nil
	case row.Values != nil:
		r, err := audit.OfRow(a.ctx, l, name, row.Key, row.Values)
		if err != nil {
			return nil, err
		}
		return &audited{r.Report, r, func() { a.printRowAudit(name, r) }}, nil
	}
	r, err := audit.OfName(a.ctx, l, name)
	return &audited{r, r, func() { a.printAudit(name, r) }}, err
}
