package main

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/question"
	"lineal/cmd/lineal/internal/term"
	"lineal/lineage"
	"lineal/lineage/breakage"
	"lineal/snapshot"
	"lineal/snapshot/table"
)

func schemaChangeFlags() []cli.Flag {
	return append([]cli.Flag{
		&cli.BoolFlag{Name: "schema-change", Usage: "say what breaks between two versions of a table, or by files of DDL"},
		&cli.BoolFlag{Name: "allow-unchecked", Usage: "with --schema-change, only warn of DDL that cannot be judged"},
	}, sqlFlags()...)
}

func (a *app) impact(c *cli.Context) error {
	refused := []string{"dialect", "database", "schema", "allow-unchecked"}
	if c.Bool("schema-change") {
		refused = []string{"column", "row", "key", "count", "format", "limit", "assets", "kind", "depth"}
	} else if c.NArg() > 1 {
		return usageError("impact does not expect the argument %q", c.Args().Get(1))
	}
	if i := slices.IndexFunc(refused, c.IsSet); i >= 0 && c.Bool("schema-change") {
		return usageError("--%s does not go with --schema-change", refused[i])
	} else if i >= 0 {
		return usageError("--%s is for --schema-change", refused[i])
	} else if !c.Bool("schema-change") {
		return a.walk(c, lineage.Downstream)
	}
	asker, q, err := a.ask(c, 0)
	if err != nil {
		return err
	}
	changes, unchecked, err := a.schemaChanges(c, asker)
	if err != nil {
		return err
	} else if c.Bool("allow-unchecked") {
		for _, why := range unchecked {
			a.warn("not checked: " + why)
		}
		unchecked = nil
	}
	r, err := breakage.Assess(a.ctx, asker.Graph, changes, unchecked, q)
	if err != nil {
		return err
	}
	return noUnless(!r.Breaks, a.answer(r, func() { a.printBreakage(r) }))
}

func (a *app) schemaChanges(c *cli.Context, asker question.Asker) (changes []breakage.Change, unchecked []string, err error) {
	scripts, tables, err := question.SortOutDDL(c.Args().Slice())
	switch {
	case err != nil:
		return nil, nil, err
	case tables == nil:
		return a.changesByDDL(c, asker, scripts)
	case scripts != nil || len(tables) > 2:
		return nil, nil, usageError("--schema-change takes one or two versions of a table, or else only files of DDL, such as change.sql")
	}
	changes, err = a.changesInTables(c, asker)
	return changes, nil, err
}

func (a *app) changesInTables(c *cli.Context, asker question.Asker) ([]breakage.Change, error) {
	if name := nameIn(c); name.Namespace == "" && !strings.Contains(name.Name, "://") {
		if t, err := asker.Repo.Resolve(a.ctx, name.Name); err == nil {
			return a.changesInFiles(c, asker.Repo, t)
		} else if dataset, _, _ := strings.Cut(name.Name, "@"); !errors.Is(err, snapshot.ErrUnknown) || isDataset(a, asker.Repo, dataset) {
			return nil, err
		}
	}
	return asker.SchemaChanges(a.ctx, c.String("namespace"), c.Args().Slice())
}

func isDataset(a *app, repo *snapshot.Repository, name string) bool {
	_, err := repo.Dataset(a.ctx, name)
	return err == nil
}

// changesInFiles takes its tables as diff does. A bare name whose columns on disk are as
// committed gives the change that its latest version made.
func (a *app) changesInFiles(c *cli.Context, repo *snapshot.Repository, t *snapshot.Target) ([]breakage.Change, error) {
	between := func(old, now table.Source) (_ []breakage.Change, err error) {
		var schemas [2][]lineage.Field
		for i, source := range []table.Source{old, now} {
			if schemas[i], err = breakage.FieldsOf(a.ctx, source, table.Options{Warn: a.warn, Progress: a.notices.Progress}); err != nil {
				return nil, err
			}
		}
		return breakage.Between(lineage.Name{Name: t.Version.Dataset}, schemas[0], schemas[1]), nil
	}
	old, now, err := a.tablesToCompare(c)
	if err != nil {
		return nil, err
	}
	changes, err := between(old, now)
	if err != nil || changes != nil || c.NArg() > 1 || !t.Bare || len(t.Version.Parents) == 0 {
		return changes, err
	}
	earlier := *t
	if earlier.Version, err = repo.Version(a.ctx, t.Version.Parents[0]); err != nil {
		return nil, err
	} else if err := repo.Lookup(a.ctx, &earlier); err != nil {
		return nil, err
	}
	a.notices.Line("the columns on disk are as committed, so this compares %s with %s", earlier.Version, t.Version)
	return between(table.Stored(repo, &earlier), old)
}

func (a *app) changesByDDL(c *cli.Context, asker question.Asker, paths []string) (_ []breakage.Change, unchecked []string, err error) {
	o := breakage.Options{Namespace: c.String("namespace"), Database: c.String("database"), Schema: c.String("schema")}
	if o.Dialect, err = dialectIn(c); err != nil {
		return nil, nil, err
	}
	return asker.ChangesByDDL(a.ctx, paths, os.Stdin, o)
}

func (a *app) printBreakage(r *breakage.Report) {
	breaking := 0
	for _, c := range r.Changes {
		what, how := c.Table.String(), string(c.Kind)
		if c.Column != "" {
			what = c.Column + " of " + what
		}
		switch {
		case c.Kind == breakage.Replaced:
			how += ", and its columns cannot be compared"
		case c.Kind == breakage.Retyped && c.Now == "":
			how = "worked out anew, perhaps as another type"
		case c.Kind == breakage.Retyped && c.Was != "":
			how += " from " + c.Was + " to " + c.Now
		case c.Kind == breakage.Retyped || c.Kind == breakage.Renamed:
			how += " to " + c.Now
		}
		if len(c.Consumers) > 0 {
			breaking++
			a.out.Line("%s is %s, and has %s", a.out.Paint(term.Bold, what), a.out.Paint(term.Red, how), count(len(c.Consumers), "consumer"))
			a.printConsumers(c.Consumers)
		} else if c.Kind == breakage.Added {
			a.out.Line("%s is %s", what, how)
		} else {
			a.out.Line("%s is %s, and has no known consumer", what, how)
		}
	}
	for _, why := range r.Unchecked {
		a.out.Line("%s %s", a.out.Paint(term.Red, "not checked:"), why)
	}
	if len(r.Unchecked) == 0 {
		a.out.Line("%s, %d with consumers", count(len(r.Changes), "change"), breaking)
	} else {
		a.out.Line("%s, %d with consumers, and %d not checked", count(len(r.Changes), "change"), breaking, len(r.Unchecked))
		a.hint("once you have judged what is not checked, --allow-unchecked lets it pass")
	}
	if len(r.Owners) > 0 {
		a.out.Line("Owners to tell: %s", strings.Join(r.Owners, ", "))
	}
}
