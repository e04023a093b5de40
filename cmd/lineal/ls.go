package main

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/inspect"
	"lineal/cmd/lineal/internal/term"
	"lineal/repro"
	"lineal/snapshot"
)

func lsCommand() *command {
	return &command{
		name: "ls", args: "[REF]", most: 1, summary: "list the datasets, or the files of a version",
		example: "lineal ls data/raw@v1:images",
		flags:   []cli.Flag{&cli.BoolFlag{Name: "shallow", Usage: "list folders, and not the files under them"}, limitFlag("datasets or files", 0), remoteFlag()},
		run:     (*app).ls,
	}
}

func (a *app) ls(c *cli.Context) error {
	limit, err := bound("limit", c.Int("limit"))
	if err != nil {
		return err
	}
	repo, err := a.repository(c)
	if err != nil {
		return err
	}
	if c.NArg() == 0 {
		return a.listDatasets(repo, limit)
	}
	t, err := repro.Resolve(a.ctx, repo, c.Args().First())
	if err != nil {
		return err
	}
	if t.Version.Expired {
		a.warn(t.Version.String() + " was expired: these names and ids remain, but not the bytes")
	}
	if a.warnOfLeftovers(repo, t); isCode(t) && t.Path == "" {
		defer a.hint(codeHint)
	}
	items, shallow := repo.Walk(a.ctx, t.Node), c.Bool("shallow") && t.Node.Type == snapshot.Folder
	if shallow {
		items = repo.List(a.ctx, t.Node, "")
	}
	files := func(yield func(inspect.File, error) bool) {
		for item, err := range items {
			if err == nil && item.Type == snapshot.Folder && !shallow && (item.Files > 0 || item.Path == "") {
				continue
			}
			if !yield(inspect.FileOf(a.ctx, repo, t, item), err) {
				return
			}
		}
	}
	head := object{"dataset": t.Version.Dataset, "version": t.Version.ID, "expired": t.Version.Expired}
	return answerList(a, head, "files", atMost(limit, files), func(f inspect.File) {
		switch f.Type {
		case snapshot.Folder:
			f.Path += "/"
		case snapshot.Link:
			f.Path += " -> " + f.Target
		}
		if f.Erasure != "" {
			f.Path += "  (" + f.Erasure + ")"
		}
		a.out.Line("%s  %9s  %s", a.out.Paint(term.Dim, f.ID.Short()), size(f.Size), f.Path)
	})
}

func (a *app) listDatasets(repo *snapshot.Repository, limit int) error {
	names, err := repo.Datasets(a.ctx)
	if err != nil {
		return err
	}
	if limit > 0 {
		names = names[:min(len(names), limit)]
	}
	var table term.Table
	datasets := []inspect.Dataset{}
	for _, name := range names {
		dataset, err := inspect.DatasetOf(a.ctx, repo, name)
		if datasets = append(datasets, dataset); err != nil {
			return err
		}
		d := dataset.Version
		if d == nil {
			table.Add(a.out.Paint(term.Bold, name), a.out.Paint(term.Yellow, map[bool]string{true: "diverged", false: "no good version"}[*dataset.Diverged]))
			continue
		}
		table.Add(a.out.Paint(term.Bold, name), d.Version.Short(), d.Kind, count(d.Files, "file"), size(d.Bytes), a.out.Paint(term.Dim, when(d.Time)), a.out.Paint(term.Yellow, marksOf(d)))
	}
	return a.answer(object{"datasets": datasets}, func() {
		if a.out.Table(table); len(names) == 0 {
			a.notices.Line("no datasets yet")
		}
	})
}

// warnOfLeftovers says if a run's output folder also holds what an earlier run left.
func (a *app) warnOfLeftovers(repo *snapshot.Repository, t *snapshot.Target) {
	if t.Path != "" {
		return
	}
	// The files are no less good if their run cannot be read.
	if names, _ := repro.Leftovers(a.ctx, repo, t.Version); len(names) > 0 {
		a.warn(fmt.Sprintf("%s also holds files that an earlier run left, such as %s", t.Version, names[0]))
	}
}
