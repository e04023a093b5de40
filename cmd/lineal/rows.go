package main

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/term"
	"lineal/lineage"
	"lineal/lineage/rows"
	"lineal/repro"
	"lineal/snapshot"
	"lineal/snapshot/table"
)

// rowSecret is the variable whose value makes pseudonyms of keys.
const rowSecret = "LINEAL_ROW_SECRET"

func rowLineage(repo *snapshot.Repository) rows.Lineage {
	return rows.Lineage{Repo: repo, Graph: lineage.Open(repo), Secret: os.Getenv(rowSecret)}
}

func rowsCommand() *command {
	return &command{
		name: "rows", args: "REF", least: 1, most: 1, summary: "record which rows each row of a table was made from",
		details: `Ids are bound to the versions that the table's run read, and those that match no row
are reported. An id may be NAME:ID, or a range such as 100..199. trace --row and
impact --row then follow a row, and read each table with the flags given here.`,
		example: "lineal rows totals.csv --key customer --match customer --from orders.csv",
		flags: append(tableFlags(
			keyFlag("the column `COL` names the table's rows"),
			&cli.StringFlag{Name: "parents", Usage: "the column `COL` has parent ids: one, a list, or an object such as {left, right}"},
			&cli.StringFlag{Name: "pairs", Usage: "the table or log `FILE` has a child and its parents in each row"},
			repeated("match", "", "a row's parents are those with its value in the column `COL`"),
			repeated("from", "", "the parents are in `DATASET`, or NAME=DATASET; repeat it for a left and a right"),
			repeated("from-key", "", "ids are values of the parents' column `COL`, or NAME=COL, such as a batch id"),
			remoteFlag(),
		), repeated("format-of", "", "the format flags are only for the table `NAME`, not for all that are read")),
		run: (*app).rows,
	}
}

// startFlags are those that start a question from a row.
func startFlags() []cli.Flag {
	return []cli.Flag{
		repeated("row", "", "follow the row that has `KEY`; repeat it for a key of several columns"),
		keyFlag("look for the row in the column `COL`"),
	}
}

func (a *app) rows(c *cli.Context) error {
	spec := rows.Spec{Key: c.StringSlice("key"), Parents: c.String("parents"), Match: c.StringSlice("match"), From: c.StringSlice("from"), FromKey: c.StringSlice("from-key")}
	if c.IsSet("match") == (spec.Parents != "" || c.IsSet("pairs")) {
		return usageError("rows needs one of --parents COL, --pairs FILE and --match COL")
	}
	if err := a.rowFormats(c, &spec); err != nil {
		return err
	}
	repo, err := a.repository(c)
	if err != nil {
		return err
	}
	target, err := repo.Resolve(a.ctx, c.Args().First())
	if err != nil {
		return err
	}
	if c.IsSet("pairs") {
		if spec.Pairs, err = a.pairsAt(repo, c.String("pairs"), target.Version.Run); err != nil {
			return err
		}
	}
	if spec.Read, err = repro.PartsRead(a.ctx, repo, target.Version); err != nil {
		return err
	}
	r, err := rowLineage(repo).Record(a.ctx, target, spec)
	if err != nil {
		return err
	}
	if r.Unmatched > 0 {
		a.warn(count(r.Unmatched, "id") + " matched no row; a trace of a row that gave one widens to whole versions")
	}
	return a.answer(r, func() { a.printRows(target, r) })
}

// rowFormats gives the format flags to the tables that they are for.
func (a *app) rowFormats(c *cli.Context, spec *rows.Spec) error {
	format, err := a.tableOptions(c)
	names := c.StringSlice("format-of")
	switch {
	case err != nil || format.IsZero() && len(names) == 0:
		return err
	case format.IsZero():
		return usageError("--format-of needs a flag such as --separator")
	case len(names) == 0:
		spec.Formats, spec.PairsFormat = map[string]table.Options{"": format}, format
		return nil
	}
	spec.Formats = map[string]table.Options{}
	for _, name := range names {
		if name == c.String("pairs") {
			spec.PairsFormat = format
		} else {
			spec.Formats[filepath.ToSlash(filepath.Clean(name))] = format
		}
	}
	return nil
}

// pairsAt returns the table of pairs that a name stands for: the version that a run wrote
// beside its table, or else a file on disk, or a ref.
func (a *app) pairsAt(repo *snapshot.Repository, name string, run snapshot.ID) (*table.Source, error) {
	t, err := repo.Resolve(a.ctx, name)
	if err == nil && t.Bare && !run.IsZero() {
		for v, err := range repo.Versions(a.ctx, t.Version.Dataset) {
			if err != nil {
				return nil, err
			} else if v.Run == run {
				t = &snapshot.Target{Version: v, Path: t.Path}
				err := repo.Lookup(a.ctx, t)
				return new(table.Stored(repo, t)), err
			}
		}
	}
	if _, absent := os.Stat(name); absent == nil || err != nil && !strings.Contains(name, "@") {
		files, err := snapshot.SourceAt(filepath.Clean(name), "")
		return new(table.OnDisk(files, "")), err
	}
	return new(table.Stored(repo, t)), err
}

func (a *app) printRows(target *snapshot.Target, r *rows.Outcome) {
	a.out.Line("%s: %s, with %s to parents, in %s", a.out.Paint(term.Bold, target), count(r.Rows, "row"), count(r.Links, "link"), size(r.Bytes))
	var lines term.Table
	for _, in := range r.Sources {
		lines.Add("  from", path.Join(in.Dataset, in.Path)+"@"+in.Version.Short()+", by "+strings.Join(in.Columns, ", ")+": "+count(in.Links, "link"))
	}
	if r.Orphans > 0 {
		lines.Add("  no parent", count(r.Orphans, "row"))
	}
	if r.Gaps > 0 {
		lines.Add("  gaps", count(r.Gaps, "id")+" inside ranges")
	}
	for _, id := range r.Samples {
		if id.Row == 0 {
			lines.Add("  unmatched", term.Sprintf("%s, a child in the pairs", term.Value(&id.ID, valueWidth)))
		} else {
			lines.Add("  unmatched", term.Sprintf("%s, in row %d", term.Value(&id.ID, valueWidth), id.Row))
		}
	}
	a.out.Table(lines)
}
