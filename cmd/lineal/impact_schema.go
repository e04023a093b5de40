package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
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
	}, sqlFlags()...)
}

func (a *app) impact(c *cli.Context) error {
	refused := []string{"dialect", "database", "schema"}
	if c.Bool("schema-change") {
		refused = []string{"column", "row", "key", "count", "format", "limit", "assets"}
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
	changes, err := a.schemaChanges(c, asker)
	if err != nil {
		return err
	}
	r, err := breakage.Assess(a.ctx, asker.Graph, changes, q)
	if err != nil {
		return err
	}
	return noUnless(!r.Breaks, a.answer(r, func() { a.printBreakage(r) }))
}

func isDDL(path string) bool {
	return path == "-" || slices.Contains([]string{".sql", ".ddl", ".hql", ".psql", ".pgsql"}, strings.ToLower(filepath.Ext(path)))
}

func (a *app) schemaChanges(c *cli.Context, asker question.Asker) ([]breakage.Change, error) {
	args := c.Args().Slice()
	switch scripts := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return !isDDL(arg) }); {
	case len(scripts) == len(args):
		return a.changesByDDL(c, asker, scripts)
	case len(scripts) > 0 || len(args) > 2:
		return nil, usageError("--schema-change takes one or two versions of a table, or else only files of DDL, such as change.sql")
	}
	if name := nameIn(c); name.Namespace == "" && !strings.Contains(name.Name, "://") {
		if t, err := asker.Repo.Resolve(a.ctx, name.Name); err == nil {
			return a.changesInFiles(c, t.Version.Dataset)
		} else if dataset, _, _ := strings.Cut(name.Name, "@"); !errors.Is(err, snapshot.ErrUnknown) || isDataset(a, asker.Repo, dataset) {
			return nil, err
		}
	}
	return asker.SchemaChanges(a.ctx, c.String("namespace"), args)
}

func isDataset(a *app, repo *snapshot.Repository, name string) bool {
	_, err := repo.Dataset(a.ctx, name)
	return err == nil
}

// changesInFiles takes its tables as diff does.
func (a *app) changesInFiles(c *cli.Context, dataset string) ([]breakage.Change, error) {
	old, now, err := a.tablesToCompare(c)
	var schemas [2][]lineage.Field
	for i, source := range []table.Source{old, now} {
		if err == nil {
			schemas[i], err = breakage.FieldsOf(a.ctx, source, table.Options{Warn: a.warn, Progress: a.notices.Progress})
		}
	}
	return breakage.Between(lineage.Name{Name: dataset}, schemas[0], schemas[1]), err
}

// maxDDL bounds one file.
const maxDDL = 64 << 20

func (a *app) changesByDDL(c *cli.Context, asker question.Asker, paths []string) (_ []breakage.Change, err error) {
	o := breakage.Options{Namespace: c.String("namespace"), Database: c.String("database"), Schema: c.String("schema"), Warn: a.warn}
	if o.Dialect, err = dialectIn(c); err != nil {
		return nil, err
	}
	var scripts []breakage.Script
	for _, path := range paths {
		file := os.Stdin
		if path != "-" {
			if file, err = os.Open(path); err != nil {
				return nil, err
			}
		}
		text, err := io.ReadAll(io.LimitReader(file, maxDDL+1))
		if file.Close(); err != nil {
			return nil, err
		} else if len(text) > maxDDL {
			return nil, fmt.Errorf("%s is larger than %d MiB; leave out the rows of a dump", path, maxDDL>>20)
		}
		scripts = append(scripts, breakage.Script{Name: path, Text: string(text)})
	}
	return breakage.OfDDL(a.ctx, asker.Graph, scripts, o)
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
	a.out.Line("%s, %d with consumers", count(len(r.Changes), "change"), breaking)
	if len(r.Owners) > 0 {
		a.out.Line("Owners to tell: %s", strings.Join(r.Owners, ", "))
	}
}
