package main

import (
	"slices"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/term"
	"lineal/repro/adopt"
)

const historyDetails = `lineal import dvc PATH brings every version and stage in a DVC project's git history.
lineal import mlflow URL|PATH brings the runs and models of a server or an mlruns folder.
Both write no file here, and add only what is new. The exit status is 1 if something
could not be brought; the rest is kept, and another try finishes the job.`

func historyFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "prefix", Usage: "dvc, mlflow: put the datasets under `FOLDER`"},
		repeated("from", "", "dvc: read what the cache lacks from a `SOURCE`: a remote of DVC's, a folder or a URL (default: all its remotes)"),
		&cli.StringFlag{Name: "artifacts", Usage: "mlflow: also read artifacts from under the local `DIR`"},
	}
}

func isTool(name string) bool { return name == "dvc" || name == "mlflow" }

// checkImportFlags refuses a flag that belongs to another kind of import.
func checkImportFlags(c *cli.Context) error {
	own := map[string][]string{"dvc": {"prefix", "from"}, "mlflow": {"prefix", "artifacts"}}
	tool := c.Args().First()
	for _, f := range c.App.Flags {
		name := f.Names()[0]
		forTools := slices.Contains(own["dvc"], name) || slices.Contains(own["mlflow"], name)
		if c.IsSet(name) && name != "json" && name != "C" && (isTool(tool) || forTools) && !slices.Contains(own[tool], name) {
			return usageError("--%s is for another kind of import", name)
		}
	}
	return nil
}

func (a *app) importHistory(c *cli.Context) error {
	w, err := a.workspace()
	if err != nil {
		return err
	}
	var r *adopt.Result
	if source := c.Args().Get(1); c.Args().First() == "dvc" {
		r, err = adopt.DVC(a.ctx, w, source, adopt.DVCOptions{From: c.StringSlice("from"), Prefix: c.String("prefix")})
	} else {
		r, err = adopt.MLflow(a.ctx, w, source, adopt.MLflowOptions{Prefix: c.String("prefix"), Artifacts: c.String("artifacts")})
	}
	if err == nil {
		err = a.answer(r, func() { a.printImported(r) })
	}
	if err != nil || len(r.Missing) == 0 {
		return err
	}
	a.hint("the rest is imported; once those can be read, the same command brings them")
	return exitStatus(exitFailure)
}

func (a *app) printImported(r *adopt.Result) {
	if r.Versions+r.Runs+r.Amended+r.Refs == 0 {
		a.out.Line("nothing new")
	} else {
		a.out.Line("imported %s of %s, and %s", count(r.Versions, "version"), count(len(r.Datasets), "dataset"), count(r.Runs, "run"))
	}
	f := facts{w: a.out}
	if r.Objects > 0 {
		f.add("read", count(r.Objects, "file")+", "+size(r.Bytes))
	}
	if r.Refs > 0 {
		f.add("refs", count(r.Refs, "move"))
	}
	if r.Amended > 0 {
		f.add("amended", count(r.Amended, "run"))
	}
	if r.Known > 0 {
		f.add("known", term.Sprintf("%d from earlier imports", r.Known))
	}
	if a.out.Table(f.table); len(r.Missing) > 0 {
		a.out.Line("%s", a.out.Paint(term.Red, "not imported:"))
	}
	for _, m := range r.Missing {
		a.out.Line("  %s", term.Join(": ", term.Escape(m.Name), term.Escape(m.File), term.Escape(m.Reason)))
	}
}
