package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"lineal/lineage"
	"lineal/repro"
	"lineal/snapshot"
	"lineal/snapshot/table"
)

func eraseCommand() *command {
	return &command{
		name: "erase", args: "[FILE|REF:PATH...]", most: many, summary: "remove a file or a row from all history",
		details: "It pulls first, so that the plan is complete. The bytes go from this workspace's\nstore and its remotes, and from each clone when it next pulls or pushes. Names,\nids and lineage stay, and so do the files on disk.",
		example: "lineal erase data/faces@v3:person.jpg\nlineal erase customers.csv --row C001942 -m 'request 4711'",
		flags: append(tableFlags(
			&cli.StringSliceFlag{Name: "row", KeepSpace: true, Usage: "erase from a dataset the rows with this `KEY`; repeat it for each column of the key"},
			keyFlag("the column `COL` that --row is in, if not the one that commit recorded"),
			&cli.BoolFlag{Name: "multiline", Usage: "take lines that quotes join for one row, though they look like several"},
			&cli.BoolFlag{Name: "log", Usage: "erase the logs of the runs that are named"},
			&cli.BoolFlag{Name: "local", Usage: "leave the remotes to the next push"},
			&cli.BoolFlag{Name: "finish", Usage: "erase nothing new; delete what stopped commands left of erased content"},
			messageFlag(), remoteFlag(),
		), planFlags()...),
		run: (*app).erase,
	}
}

func checkErase(c *cli.Context) error {
	if name, ok := firstSet(c, tableFlags(keyFlag(""), &cli.BoolFlag{Name: "multiline"})); ok && !c.IsSet("row") {
		return usageError("--%s needs --row; without it the whole file would be erased", name)
	}
	switch row := c.IsSet("row"); {
	case c.Bool("finish") && (c.NArg() > 0 || row || c.Bool("log")):
		return usageError("--finish takes nothing to erase")
	case !c.Bool("finish") && c.NArg() == 0:
		return usageError("name a file to erase, or a dataset and --row KEY")
	case row && (c.NArg() > 1 || c.Bool("log")):
		return usageError("--row takes one dataset")
	case c.Bool("local") && c.IsSet("remote"):
		return usageError("--local and --remote exclude each other")
	}
	return nil
}

func (a *app) erase(c *cli.Context) error {
	if err := checkErase(c); err != nil {
		return err
	}
	repo, remotes, err := a.eraseWhere(c)
	if err != nil {
		return err
	}
	plan, err := a.planErase(c, repo)
	if err != nil {
		return err
	}
	reach, err := repro.ReachOf(a.ctx, repo, plan)
	if err != nil {
		return err
	}
	doc := a.showErasure(c, plan, reach)
	if !c.Bool("dry-run") && plan.Files > 0 {
		err = a.confirm(c, "Erase this from all history, in every copy? It cannot be undone.")
	}
	var cleaned []string
	if !c.Bool("dry-run") && err == nil {
		cleaned, err = plan.ApplyEverywhere(a.ctx, c.String("message"), remotes)
	}
	applied := !c.Bool("dry-run") && err == nil
	if doc["stores"], doc["applied"] = list(cleaned), applied; applied && len(plan.Unsearched) > 0 {
		err = exitStatus(exitNo)
	}
	return cmp.Or(a.answer(doc, func() {
		if len(cleaned) > 0 {
			a.out.Line("the erased bytes are gone from %s", strings.Join(cleaned, ", "))
		}
		if applied && len(plan.Near) > 0 {
			a.out.Line("rows with a key like this one stay; the plan above has the command that erases each")
		}
		if applied && plan.Files > 0 {
			a.hint("files on disk were left as they are; lineal restore DATASET takes the erased content out of them")
		}
		if applied && c.Bool("local") {
			a.hint("the remotes keep them until lineal push")
		}
	}), err)
}

// eraseWhere returns the store to erase from, brought up to date, and the remotes
// that must follow it.
func (a *app) eraseWhere(c *cli.Context) (repo *snapshot.Repository, remotes []string, err error) {
	w, err := a.workspace()
	if err != nil {
		repo, err = a.repository(c)
		return repo, nil, err
	}
	if c.Bool("local") {
		return w.Repository, nil, nil
	}
	if remotes, err = w.PullForErasure(a.ctx, c.String("remote")); err != nil {
		err = fmt.Errorf("nothing was erased; to go on without the remotes, pass --local: %w", err)
	}
	return w.Repository, remotes, err
}

func (a *app) planErase(c *cli.Context, repo *snapshot.Repository) (*snapshot.Erasure, error) {
	if c.IsSet("row") {
		return a.planEraseRow(c, repo)
	}
	items := make([]snapshot.Item, c.NArg())
	for i, name := range c.Args().Slice() {
		n, err := a.toErase(c, repo, name)
		if items[i] = (snapshot.Item{Path: name, Node: n}); err != nil {
			return nil, err
		}
	}
	return repo.PlanErase(a.ctx, items...)
}

func (a *app) toErase(c *cli.Context, repo *snapshot.Repository, name string) (n snapshot.Node, err error) {
	if c.Bool("log") {
		id, err := lineage.FindRun(a.ctx, repo, name)
		if err != nil {
			return n, err
		}
		return repro.LogOf(a.ctx, repo, id)
	}
	if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
		return repo.Hash(a.ctx, snapshot.Source{Path: name})
	}
	t, err := repro.Resolve(a.ctx, repo, name)
	switch {
	case err != nil:
		return n, err
	case t.Path == "" && t.Node.Type == snapshot.Folder:
		return n, usageError("%s is a whole folder; name a path in it, as in %s:PATH, or give it up with lineal expire", name, t)
	}
	return t.Node, nil
}

func (a *app) planEraseRow(c *cli.Context, repo *snapshot.Repository) (*snapshot.Erasure, error) {
	dataset, err := repo.Dataset(a.ctx, c.Args().First())
	if err != nil {
		return nil, fmt.Errorf("--row takes the name of a dataset, since the row goes from all its versions: %w", err)
	}
	l, columns := rowLineage(repo), c.StringSlice("key")
	if len(columns) == 0 {
		if columns, err = l.KeyOf(a.ctx, dataset); err != nil {
			return nil, err
		}
	}
	columns = strings.FieldsFunc(strings.Join(columns, ","), func(r rune) bool { return r == ',' })
	if len(columns) == 0 {
		return nil, usageError("%s has no recorded key; name its column with --key", dataset)
	}
	values, err := l.Reveal(a.ctx, dataset, "", columns, c.StringSlice("row"))
	switch values = table.KeyValues(len(columns), values); {
	case err != nil:
		return nil, err
	case len(values) != len(columns):
		return nil, usageError("the key is %s, so --row needs %s", strings.Join(columns, ", "), count(len(columns), "value"))
	case strings.Join(values, "") == "":
		return nil, usageError("--row is empty")
	}
	reading, err := a.tableOptions(c)
	if err != nil {
		return nil, err
	}
	plan, err := repo.PlanEraseRow(a.ctx, dataset, columns, values, snapshot.RowOptions{Reading: reading.Reading(), Multiline: c.Bool("multiline")})
	if missed, ok := errors.AsType[*snapshot.NearError](err); ok {
		a.addCommands(c, missed.Near)
	}
	return plan, l.Missed(values, err)
}
