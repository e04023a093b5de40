package main

import (
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/question"
	"lineal/lineage"
	"lineal/lineage/openlineage"
	"lineal/lineage/sql"
	"lineal/lineage/warehouse"
)

const warehouseDetails = `

SQL scripts give the lineage of tables and columns. What cannot be resolved stays at table
level, with a warning. Give the --namespace that events use for the same database.
For dbt, name the project or its target folder.
A query log is PostgreSQL's csvlog or jsonlog, or a query history in CSV or JSON.`

func warehouseFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "dialect", Usage: "read SQL as `D`: ansi, postgres, mysql, duckdb, spark, hive, snowflake, bigquery, tsql"},
		&cli.StringFlag{Name: "namespace", Usage: "the `NS` of the tables in SQL, such as postgres://db:5432 (default: the dialect's name)"},
		&cli.StringFlag{Name: "database", Usage: "the database `DB` of the tables that SQL names without one"},
		&cli.StringFlag{Name: "schema", Usage: "the schema `S` of the tables that SQL names without one"},
	}
}

// findWarehouse also returns the paths that are left for the reader of events.
func findWarehouse(c *cli.Context, paths []string, skip func(string)) (*warehouse.Files, []string, error) {
	o := warehouse.Options{
		Format: c.String("format"), Namespace: c.String("namespace"), Database: c.String("database"), Schema: c.String("schema"),
		Env: c.String("env"), Stdin: os.Stdin, Skip: skip,
	}
	if name := c.String("dialect"); name != "" {
		var err error
		if o.Dialect, err = sql.ParseDialect(name); err != nil {
			return nil, nil, usageError("%v", err)
		}
	}
	files, rest, err := warehouse.Find(paths, o)
	if err == nil && files.Empty() && o.Namespace+o.Database+o.Schema != "" {
		err = usageError("--namespace, --database and --schema are for SQL, and none was found; give --format if there is some")
	}
	return files, rest, err
}

func (a *app) ingestWarehouse(asker question.Asker, files *warehouse.Files, tally *lineage.Tally, reject func(openlineage.Fault)) error {
	root, warned := "", 0
	if w := asker.Repo.Workspace(); w != nil {
		root = w.Root()
	}
	t, err := files.Ingest(a.ctx, asker.Graph, root, warehouse.Report{Reject: reject, Warn: func(f openlineage.Fault) {
		if warned++; warned <= printedFaults {
			a.warn(f.String())
		}
	}})
	if warned > printedFaults {
		a.warn(fmt.Sprintf("%d more like those are not shown; ingest fewer files at a time to see them", warned-printedFaults))
	}
	tally.Accepted, tally.Duplicates = tally.Accepted+t.Accepted, tally.Duplicates+t.Duplicates
	return err
}
