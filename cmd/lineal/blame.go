package main

import (
	"strings"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/inspect"
	"lineal/cmd/lineal/internal/term"
	"lineal/snapshot/table"
)

func blameCommand() *command {
	return &command{
		name: "blame", args: "DATASET|REF", least: 1, most: 1, summary: "list the versions that changed a row of a table",
		details: "They come newest first, back from the version that REF names. The key is the one\nthat commit --key recorded.",
		example: "lineal blame data/customers.csv --row C001942",
		flags: tableFlags(
			&cli.StringSliceFlag{Name: "row", KeepSpace: true, Usage: "the row's `KEY`; repeat it for a key of several columns"},
			keyFlag("look for it in the column `COL`"),
			limitFlag("versions", 0), remoteFlag(),
		),
		run: (*app).blame,
	}
}

type editJSON struct {
	*inspect.Version
	Change string        `json:"change"`
	Row    int64         `json:"row_number,omitempty"`
	Fields []table.Field `json:"fields"`
	Doubt  string        `json:"doubt,omitempty"`
}

func (a *app) blame(c *cli.Context) error {
	opts, err := a.tableOptions(c)
	if err != nil {
		return err
	}
	limit, err := bound("limit", c.Int("limit"))
	if err != nil {
		return err
	}
	if !c.IsSet("row") {
		return usageError("blame needs --row KEY")
	}
	repo, err := a.repository(c)
	if err != nil {
		return err
	}
	target, err := repo.Resolve(a.ctx, c.Args().First())
	if err != nil {
		return err
	}
	refs, err := repo.Refs(a.ctx, target.Version.Dataset)
	if err != nil {
		return err
	}
	l, key := rowLineage(repo), c.StringSlice("key")
	if len(key) == 0 {
		key = table.Stored(repo, target).Key(a.ctx)
	}
	if len(key) == 0 {
		if key, err = l.KeyOf(a.ctx, target.Version.Dataset); err != nil {
			return err
		}
	}
	row, err := l.Reveal(a.ctx, target.Version.Dataset, target.Path, key, c.StringSlice("row"))
	if err != nil {
		return err
	}
	edits, err := table.Blame(a.ctx, repo, target, key, row, opts)
	if err != nil {
		return l.Missed(row, err)
	}
	versions := func(yield func(editJSON, error) bool) {
		for _, e := range edits {
			if d, err := inspect.VersionOf(a.ctx, repo, e.Version, refs); !yield(editJSON{d, e.Change, e.Row, list(e.Fields), e.Doubt}, err) {
				return
			}
		}
	}
	styles := map[string]term.Style{"added": term.Green, "removed": term.Red, "changed": term.Yellow, "erased": term.Red, "unknown": term.Dim}
	return answerList(a, object{"dataset": target.Version.Dataset, "row": strings.Join(c.StringSlice("row"), ",")}, "versions", atMost(limit, versions), func(e editJSON) {
		a.out.Line("%s", a.versionLine(e.Version))
		a.out.Line("  %s", term.Join("  ", a.out.Paint(styles[e.Change], e.Change), a.fieldsText(e.Fields, e.Change == "changed"), a.out.Paint(term.Dim, e.Doubt)))
	})
}
