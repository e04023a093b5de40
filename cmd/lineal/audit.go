package main

import (
	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/term"
	"lineal/lineage"
	"lineal/repro/audit"
)

func auditCommand() *command {
	return &command{
		name: "audit", args: "[FILE|REF|RUN]", most: 1, summary: "show the evidence behind a model or a prediction",
		details: "A file is found by its bytes, under any name. The answer has the run that made it,\nevery version upstream, and what was not captured. --row adds the rows behind a table's\nrow, or the rows with that key that are behind a model.",
		example: "lineal audit renamed.json --remote s3://bucket/project",
		flags:   append(startFlags(), &cli.StringFlag{Name: "prediction", Usage: "audit each prediction that has this `ID`"}, remoteFlag()),
		run: func(a *app, c *cli.Context) error {
			if !c.Args().Present() && !c.IsSet("prediction") {
				return usageError("audit needs a file, a ref, a run or --prediction ID")
			} else if c.IsSet("prediction") || c.IsSet("row") || c.IsSet("key") {
				return a.auditRows(c)
			}
			repo, err := a.repository(c)
			if err != nil {
				return err
			}
			report, err := audit.Of(a.ctx, repo, c.Args().First())
			if err != nil {
				return err
			}
			return a.answer(report, func() { a.printAudit(c.Args().First(), report) })
		},
	}
}

// fullSubjects is how many subjects get all their facts. The rest get a line.
const fullSubjects = 3

func (a *app) printAudit(name string, r *audit.Report) {
	if !r.Content.IsZero() {
		a.out.Line("%s has the id %s", name, r.Content)
	}
	if len(r.Subjects) > 1 {
		a.out.Line("%s hold these bytes, so it may have come from any of them.", count(len(r.Subjects), "version"))
	}
	for i, s := range r.Subjects {
		if !r.Content.IsZero() && i < fullSubjects+1 {
			a.out.Line("")
		}
		a.printSubject(r, s, i < fullSubjects)
	}
	if len(r.Edges) > 0 {
		a.out.Line("\n%s", a.out.Paint(term.Bold, "Made from"))
		a.out.Tree(r.Data(), lineage.Upstream, func(n *lineage.Node) term.Text { return auditNote(r, n) })
	}
	if len(r.Gaps) > 0 {
		a.out.Line("\n%s", a.out.Paint(term.Bold, "Not captured"))
	}
	for _, gap := range r.Gaps {
		a.out.Line("  %s", gap)
	}
}

func (a *app) printSubject(r *audit.Report, s audit.Subject, inFull bool) {
	var title, how term.Text
	run := r.Run(s.Run)
	if v := r.Version(s.Version); v != nil {
		title = term.Join(":", a.out.Paint(term.Bold, r.Node(v.ID)), term.Escape(s.Path)) + term.Sprintf(" (%s; %s)", v.Kind, extent(v.Root))
		switch {
		case run != nil:
			how = "made by "
		case v.Origin != nil:
			how = term.Sprintf("imported on %s by %s", when(v.Time), v.Author)
		default:
			how = term.Sprintf("committed on %s by %s", when(v.Time), v.Author)
		}
	}
	if run != nil {
		how += a.out.Paint(term.Bold, run)
	}
	if a.out.Line("%s", term.Join(", ", title, how)); run == nil || !inFull {
		return
	}
	f := a.runFacts(run.Run, run.Software, run.Repeats)
	if len(run.Repeats) == 0 && run.Replays.IsZero() {
		f.add("replayed", "never")
	}
	a.out.Table(f.table)
}

func auditNote(r *audit.Report, n *lineage.Node) term.Text {
	if run := r.Run(n.ID); run != nil {
		return term.Escape(term.Quote(run.Command...))
	}
	v := r.Version(n.ID)
	if v == nil && n.Namespace != "" {
		return "outside source"
	} else if v == nil {
		return briefly(n)
	}
	note := term.Escape(extent(v.Root))
	for _, run := range r.Runs {
		for _, in := range run.Inputs {
			if in.Version == v.ID && !in.Listing.IsZero() && in.Read < v.Root.Files {
				note += term.Sprintf(", of which run %s read %d", run.ID.Short(), in.Read)
			}
		}
	}
	if len(n.Tags) > 0 {
		note = term.Sprintf("%s; %s", v.ID.Short(), note)
	}
	if !v.Run.IsZero() {
		return note
	}
	return term.Join(": ", term.Sprintf("%s; %s by %s", note, when(v.Time), v.Author), term.Escape(firstLine(v.Message)))
}
