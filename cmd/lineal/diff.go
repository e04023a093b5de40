package main

import (
	"cmp"
	"errors"
	"os"
	"path"
	"slices"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/inspect"
	"lineal/cmd/lineal/internal/term"
	"lineal/repro"
	"lineal/snapshot"
)

func diffCommand() *command {
	return &command{
		name: "diff", args: "A [B]", least: 1, most: 2, summary: "list the files, or the rows, that differ between two versions",
		details: "A and B are refs. B defaults to the dataset's files on disk, and may also be any\npath that is in no dataset. With --rows so may A, and both are read as tables:\nthe order of rows and the format of files do not count.",
		example: "lineal diff data/raw@v1 data/raw@v2",
		flags: append([]cli.Flag{
			exitCodeFlag("they differ"), remoteFlag(),
			&cli.BoolFlag{Name: "rows", Usage: "compare the rows of two tables; each flag below implies it"},
		}, rowFlags()...),
		run: (*app).diff,
	}
}

func (a *app) diff(c *cli.Context) error {
	if _, implied := firstSet(c, rowFlags()); implied || c.Bool("rows") {
		return a.diffRows(c)
	}
	repo, err := a.repository(c)
	if err != nil {
		return err
	}
	old, err := repro.Resolve(a.ctx, repo, c.Args().First())
	if err != nil {
		return err
	}
	changes, err := a.changesSince(repo, old, c.Args().Get(1))
	if err != nil {
		return err
	}
	self := inspect.Self(old)
	err = a.answer(inspect.ChangesOf(changes, self), func() {
		for _, p := range changes.Added {
			a.out.Line("%s    %s", a.out.Paint(term.Green, "added"), cmp.Or(p, self))
		}
		for _, p := range changes.Removed {
			a.out.Line("%s  %s", a.out.Paint(term.Red, "removed"), cmp.Or(p, self))
		}
		for _, p := range changes.Modified {
			a.out.Line("%s %s", a.out.Paint(term.Yellow, "modified"), cmp.Or(p, self))
		}
		for _, r := range changes.Renamed {
			a.out.Line("%s  %s -> %s", a.out.Paint(term.Cyan, "renamed"), cmp.Or(r.From, self), cmp.Or(r.To, self))
		}
		switch {
		case isCode(old) && changes.Count() == 0:
			a.notices.Line("no difference in the code")
		case changes.Count() == 0:
			a.notices.Line("no difference")
		case old.Node.Type == snapshot.File && slices.Contains([]string{".csv", ".tsv", ".jsonl", ".parquet"}, path.Ext(self)):
			a.hint("--rows shows the rows that differ")
		}
		if isCode(old) && old.Path == "" {
			a.hint("diff compares only the code of runs; for their data, parameters and metrics: lineal why %s", term.Quote(c.Args().Slice()...))
		}
	})
	return noUnless(changes.Count() == 0 || !c.Bool("exit-code"), err)
}

func (a *app) changesSince(repo *snapshot.Repository, old *snapshot.Target, other string) (*snapshot.Changes, error) {
	if other == "" {
		s, err := a.filesOf(repo, old)
		if err != nil {
			return nil, err
		}
		return repo.DiffDisk(a.ctx, old.Node, s, old.Path)
	}
	t, err := repro.Resolve(a.ctx, repo, other)
	if err == nil {
		return repo.Diff(a.ctx, old.Node, t.Node)
	}
	if _, statErr := os.Stat(other); statErr != nil || !errors.Is(err, snapshot.ErrUnknown) {
		if _, short := repo.Resolve(a.ctx, old.Version.Dataset+"@"+other); short == nil {
			err = usageError("B is a whole ref, such as %s@%s", old.Version.Dataset, other)
		}
		return nil, err
	}
	s, err := snapshot.SourceAt(other, "")
	if err != nil {
		return nil, err
	}
	return repo.DiffDisk(a.ctx, old.Node, s, "")
}
