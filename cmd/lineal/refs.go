package main

import (
	"slices"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/term"
	"lineal/repro"
	"lineal/snapshot"
)

func tagCommand() *command {
	return &command{
		name: "tag", args: "REF|RUN [NAME]", least: 1, most: 2, summary: "give a version a name",
		details: "A run stands for each of its outputs. With no NAME, it lists a dataset's tags.",
		example: "lineal tag data/raw@main~1 v1\nlineal tag last best",
		flags:   refFlags("tag"), run: (*app).ref,
	}
}

func branchCommand() *command {
	return &command{
		name: "branch", args: "REF|RUN [NAME]", least: 1, most: 2, summary: "start another line of versions",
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
	name, isTag := c.Args().Get(1), a.command.name == "tag"
	if c.NArg() == 1 && (c.Bool("delete") || c.Bool("force")) {
		return usageError("%s needs a NAME", a.command.name)
	}
	repo, err := a.repository(c)
	if err != nil {
		return err
	}
	refs, err := a.places(c, repo)
	if err != nil {
		return err
	} else if c.NArg() == 1 {
		return a.listRefs(repo, refs[0].Dataset, isTag)
	}
	changes := make([]snapshot.RefChange, len(refs))
	for i, ref := range refs {
		changes[i] = snapshot.RefChange{Dataset: ref.Dataset, Version: ref.Version, Name: name, Tag: isTag, Force: c.Bool("force")}
	}
	if err := repo.SetRef(a.ctx, slices.Compact(changes)...); err != nil {
		return err
	}
	for i := range refs {
		refs[i].Name, refs[i].Tag = name, isTag
		if ref := a.out.Paint(term.Bold, refs[i].Dataset+"@"+name); c.Bool("delete") {
			a.plan("removed %s", ref)
		} else {
			a.plan("%s is %s", ref, refs[i].Version.Short())
		}
	}
	return a.answer(object{"refs": refsJSON(refs)}, func() {})
}

// places returns the versions that the first argument stands for, or only its dataset if no ref is to be set.
func (a *app) places(c *cli.Context, repo *snapshot.Repository) (refs []snapshot.Ref, err error) {
	if c.NArg() == 1 || c.Bool("delete") {
		dataset, err := repo.Dataset(a.ctx, c.Args().First())
		return []snapshot.Ref{{Dataset: dataset}}, err
	}
	targets, err := repro.ResolveVersions(a.ctx, repo, c.Args().First())
	for _, t := range targets {
		if refs = append(refs, snapshot.Ref{Dataset: t.Version.Dataset, Version: t.Version.ID}); t.Path != "" {
			return nil, usageError("%s is a path; a %s names a whole version", t, a.command.name)
		}
	}
	return refs, err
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
	return a.answer(object{"refs": refsJSON(refs)}, func() { a.out.Table(table) })
}

func refsJSON(refs []snapshot.Ref) []object {
	all := []object{}
	for _, ref := range refs {
		all = append(all, object{"dataset": ref.Dataset, "name": ref.Name, "type": ref.Type(), "version": orNull(ref.Version), "between": list(ref.Diverged)})
	}
	return all
}
