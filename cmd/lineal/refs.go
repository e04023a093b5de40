package main

import (
	"slices"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/term"
	"lineal/snapshot"
)

func tagCommand() *command {
	return &command{
		name: "tag", args: "REF [NAME]", least: 1, most: 2, summary: "give a version a name",
		details: "With no NAME, it lists the dataset's tags.",
		example: "lineal tag data/raw@main~1 v1",
		flags:   refFlags("tag"), run: (*app).ref,
	}
}

func branchCommand() *command {
	return &command{
		name: "branch", args: "DATASET|REF [NAME]", least: 1, most: 2, summary: "start another line of versions",
		details: "lineal restore DATASET@NAME switches to it. With no NAME, it lists the branches.",
		example: "lineal branch data/raw relabel && lineal restore data/raw@relabel",
		flags:   refFlags("branch"), run: (*app).ref,
	}
}

func refFlags(kind string) []cli.Flag {
	return []cli.Flag{
		&cli.BoolFlag{Name: "force", Usage: "move a " + kind + " that exists, and end its divergence"},
		&cli.BoolFlag{Name: "delete", Aliases: []string{"d"}, Usage: "remove the " + kind + " NAME from a DATASET; its versions stay"},
		remoteFlag(),
	}
}

func (a *app) ref(c *cli.Context) error {
	change := snapshot.RefChange{Name: c.Args().Get(1), Tag: a.command.name == "tag", Force: c.Bool("force")}
	if c.NArg() == 1 && (c.Bool("delete") || c.Bool("force")) {
		return usageError("%s needs a NAME", a.command.name)
	}
	repo, err := a.repository(c)
	if err != nil {
		return err
	}
	if c.NArg() == 1 || c.Bool("delete") {
		change.Dataset, err = repo.Dataset(a.ctx, c.Args().First())
	} else {
		var t *snapshot.Target
		if t, err = repo.Resolve(a.ctx, c.Args().First()); err == nil && t.Path != "" {
			err = usageError("%s is a path; a %s names a whole version", t, a.command.name)
		} else if err == nil {
			change.Dataset, change.Version = t.Version.Dataset, t.Version.ID
		}
	}
	if err != nil {
		return err
	}
	if c.NArg() == 1 {
		return a.listRefs(repo, change.Dataset, change.Tag)
	}
	if err := repo.SetRef(a.ctx, change); err != nil {
		return err
	}
	return a.answer(object{"dataset": change.Dataset, "name": change.Name, "type": a.command.name, "version": orNull(change.Version)}, func() {
		if name := a.out.Paint(term.Bold, change.Dataset+"@"+change.Name); c.Bool("delete") {
			a.out.Line("removed %s", name)
		} else {
			a.out.Line("%s is %s", name, change.Version.Short())
		}
	})
}

func (a *app) listRefs(repo *snapshot.Repository, dataset string, tags bool) error {
	refs, err := repo.Refs(a.ctx, dataset)
	if err != nil {
		return err
	}
	refs = slices.DeleteFunc(refs, func(ref snapshot.Ref) bool { return ref.Tag != tags })
	head, _ := repo.Head(a.ctx, dataset)
	var table term.Table
	for _, ref := range refs {
		at, mark := ref.Version.Short(), ""
		if ref.Diverged != nil {
			at = "diverged"
		}
		if head != nil && head.Branch == ref.Name {
			mark = "(present)"
		}
		table.Add(a.out.Paint(term.Bold, ref.Name), at, mark)
	}
	return a.answer(object{"dataset": dataset, "refs": refsJSON(refs)}, func() { a.out.Table(table) })
}

func refsJSON(refs []snapshot.Ref) []object {
	all := []object{}
	for _, ref := range refs {
		all = append(all, object{"dataset": ref.Dataset, "name": ref.Name, "type": ref.Type(), "version": orNull(ref.Version), "between": list(ref.Diverged)})
	}
	return all
}
