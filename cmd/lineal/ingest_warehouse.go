package main

import (
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/question"
	"lineal/lineage"
	"lineal/lineage/declared"
	"lineal/lineage/openlineage"
	"lineal/lineage/sql"
	"lineal/lineage/warehouse"
)

const warehouseDetails = `

SQL scripts give the lineage of tables and columns. What cannot be resolved stays at table
level, with a warning. Give the --namespace that events use for the same database.
For dbt, name the project or its target folder.
A query log is PostgreSQL's csvlog or jsonlog, or a query history in CSV or JSON.

A YAML file declares what nothing reports: assets, their sources, owners and definitions.
It replaces what it declared before. One with a mistake changes nothing.`

func warehouseFlags() []cli.Flag {
	return append(sqlFlags(), &cli.StringFlag{Name: "namespace", Usage: "the `NS` of the tables in SQL or YAML, such as postgres://db:5432 (default: the dialect's name)"})
}

func sqlFlags() []cli.Flag {
	return []cli.Flag{
		suchAs("dialect", "read SQL as `D`: %s", "ansi", "postgres", "mysql", "duckdb", "spark", "hive", "snowflake", "bigquery", "tsql"),
		&cli.StringFlag{Name: "database", Usage: "the database `DB` of the tables that SQL names without one"},
		&cli.StringFlag{Name: "schema", Usage: "the schema `S` of the tables that SQL names without one"},
	}
}

// dialectIn is empty if none is given.
func dialectIn(c *cli.Context) (d sql.Dialect, err error) {
	if name := c.String("dialect"); name != "" {
		if d, err = sql.ParseDialect(name); err != nil {
			return "", usageError("%v", err)
		}
	}
	return d, nil
}

// findWarehouse also returns the paths that are left for the reader of events.
func findWarehouse(c *cli.Context, paths, declarations []string, skip func(string)) (_ *warehouse.Files, _ []string, err error) {
	o := warehouse.Options{
		Format: c.String("format"), Namespace: c.String("namespace"), Database: c.String("database"), Schema: c.String("schema"),
		Env: c.String("env"), Stdin: os.Stdin, Skip: skip,
	}
	if o.Dialect, err = dialectIn(c); err != nil {
		return nil, nil, err
	}
	files, rest, err := warehouse.Find(paths, o)
	if err == nil && files.Empty() && (o.Database+o.Schema != "" || o.Namespace != "" && declarations == nil) {
		err = usageError("--namespace, --database and --schema are for SQL, and none was found; give --format if there is some")
	}
	return files, rest, err
}

// ingestWarehouse takes declarations last, since they may name the tables of the rest.
func (a *app) ingestWarehouse(c *cli.Context, asker question.Asker, files *warehouse.Files, declarations []string, tally *lineage.Tally, reject func(openlineage.Fault)) error {
	root, warned := "", 0
	if w := asker.Repo.Workspace(); w != nil {
		root = w.Root()
	}
	warn := func(f openlineage.Fault) {
		if warned++; warned <= printedFaults {
			a.warn(f.String())
		}
	}
	t, err := files.Ingest(a.ctx, asker.Graph, root, warehouse.Report{Reject: reject, Warn: warn})
	if tally.Add(t); err == nil {
		o := declared.Options{Namespace: c.String("namespace"), Env: c.String("env"), Stdin: os.Stdin, Reject: reject, Warn: warn}
		t, err = declared.Ingest(a.ctx, asker.Repo, asker.Graph, declarations, o)
		tally.Add(t)
	}
	if warned > printedFaults {
		a.warn(fmt.Sprintf("%d more like those are not shown; ingest fewer files at a time to see them", warned-printedFaults))
	}
	return err
}
