package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/inspect"
	"lineal/cmd/lineal/internal/question"
	"lineal/cmd/lineal/internal/term"
	"lineal/lineage"
	"lineal/repro"
	"lineal/snapshot"
)

func showCommand() *command {
	return &command{
		name: "show", args: "FILE|REF|RUN|NAME", least: 1, most: 1, summary: "describe a version, a run, or an outside asset or job",
		details: "A file that is in no dataset stands for the version that has its bytes.",
		example: "lineal show last --log",
		flags: []cli.Flag{
			&cli.BoolFlag{Name: "log", Usage: "print what the run's command printed"},
			&cli.BoolFlag{Name: "files", Usage: "list each file that the run was seen to read"},
			namespaceFlag(), atFlag(), remoteFlag(),
		},
		run: (*app).showAny,
	}
}

func (a *app) show(c *cli.Context) error {
	repo, err := a.repository(c)
	if err != nil {
		return err
	}
	name := c.Args().First()
	t, err := repo.Resolve(a.ctx, name)
	if _, absent := os.Lstat(name); absent == nil && errors.Is(err, snapshot.ErrUnknown) {
		if found, unknown := repro.Find(a.ctx, repo, name); unknown == nil {
			name = question.RefOf(found.Matches[0])
			t, err = repo.Resolve(a.ctx, name)
		}
	}
	id, runErr := lineage.FindRun(a.ctx, repo, name)
	switch {
	case err == nil && runErr == nil && !t.Bare:
		return fmt.Errorf("%w id %s: it could be %s or run %s", snapshot.ErrAmbiguous, name, t.Version, id.Short())
	case err == nil && !c.Bool("log") && !c.Bool("files"):
		return a.showVersion(c, repo, t)
	case err == nil && t.Version.Run.IsZero():
		return fmt.Errorf("no run made %s, so it has no log and read no files", t.Version)
	case err == nil:
		id = t.Version.Run
	case !errors.Is(err, snapshot.ErrUnknown):
		return err
	case runErr != nil && (name == "last" || strings.Trim(name, "0123456789abcdef") == ""):
		return runErr
	case runErr != nil:
		return err
	}
	r, err := repro.Load(a.ctx, repo, id)
	if err != nil {
		return err
	}
	if c.Bool("files") {
		return a.showFiles(repo, r)
	}
	if !c.Bool("log") {
		return a.showRun(repo, r)
	}
	if r.Log.IsZero() && r.Reported != nil {
		return fmt.Errorf("%s has no log, since %s kept none", r, r.Reported.Tool)
	} else if r.Log.IsZero() {
		return fmt.Errorf("%s has no log, since it has not finished", r)
	}
	return a.answerBytes(object{"run": r.ID, "log": r.Log}, "base64", func(w io.Writer) error {
		return repo.WriteFile(a.ctx, a.out.Tame(w), r.Log, "the log of "+r.String())
	})
}

func (a *app) showVersion(c *cli.Context, repo *snapshot.Repository, t *snapshot.Target) error {
	doc, err := inspect.TargetOf(a.ctx, repo, t)
	if err != nil {
		return err
	}
	asker, err := a.asker(c)
	if err != nil {
		return err
	}
	declared, err := asker.Declared(a.ctx, t.Version)
	if err != nil {
		return err
	}
	d, f := doc.Version, facts{w: a.out}
	if t.Path != "" {
		f.add("path", fmt.Sprintf("%s: %s, %s", t.Path, t.Node.Type, size(t.Node.Size)), t.Node.ID)
	}
	f.add("version", d.Version)
	f.add("snapshot", d.Snapshot)
	f.add("holds", d.Kind+", "+extent(t.Version.Root))
	f.add("made", when(d.Time)+" by "+d.Author)
	if d.Run != nil {
		f.add("run", d.Run.Short())
	}
	if t.Version.Origin != nil {
		f.add("origin", t.Version.Origin.String())
	}
	f.add("parents", each(d.Parents, func(id snapshot.ID) any { return id.Short() })...)
	f.add("message", each(strings.Split(d.Message, "\n"), func(line string) any { return firstLine(line) })...)
	if declared != nil {
		f.addFacets(&declared.Facets)
		f.addDeclared(declared)
		doc.Facets, doc.Declarations, doc.Definitions, doc.TrainedOn = declared.Facets, declared.Declarations, declared.Definitions, declared.TrainedOn
	}
	return a.answer(doc, func() {
		a.out.Line("%s %s", a.out.Paint(term.Bold, t.Version), a.out.Paint(term.Yellow, marksOf(d)))
		a.out.Table(f.table)
	})
}
