package main

import (
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/term"
	"lineal/snapshot/table"
)

func profileCommand() *command {
	return &command{
		name: "profile", args: "REF|PATH", least: 1, most: 1, summary: "sum up the columns of a table",
		details: "A table is a CSV, TSV, JSON Lines or Parquet file, or a folder of them. A ref is\nread with no restore. A path that is in no dataset is read from disk.\nEstimates are marked with ~.",
		example: "lineal profile data/orders.csv@v1",
		flags:   tableFlags(remoteFlag()),
		run:     (*app).profile,
	}
}

func (a *app) profile(c *cli.Context) error {
	opts, err := a.tableOptions(c)
	if err != nil {
		return err
	}
	repo, err := a.tableRepository(c)
	if err != nil {
		return err
	}
	source, _, err := a.tableAt(repo, c.Args().First())
	if err != nil {
		return err
	}
	p, err := table.ProfileOf(a.ctx, source, opts)
	if err != nil {
		return err
	}
	for _, column := range p.Columns {
		if odd := column.Odd; odd != nil {
			a.warn(string(term.Sprintf("column %s is text because of %s, such as %s in row %d", column.Name, count(odd.Count, "value"), term.Value(&odd.Value, valueWidth), odd.Row)))
		}
	}
	return a.answer(p, func() {
		a.out.Line("%s  %s, %s, %s", a.out.Paint(term.Bold, source), count(p.Rows, "row"), count(len(p.Columns), "column"), count(p.Files, "file"))
		overview, numbers := a.headed("column", "type", "nulls", "distinct", "commonest"), a.headed("column", "min", "25%", "median", "75%", "max", "mean", "histogram")
		for _, column := range p.Columns {
			nulls := humanize.Comma(column.Nulls)
			if column.Nulls > 0 {
				nulls += " (" + percent(column.Nulls, p.Rows) + ")"
			}
			if column.NotFinite > 0 {
				nulls += ", " + humanize.Comma(column.NotFinite) + " NaN or infinite"
			}
			overview.Add(column.Name, column.Type, nulls, about(column, "distinct")+humanize.Comma(column.Distinct), commonest(column, p.Rows))
			if column.Min != "" {
				numbers.Add(column.Name, shortFigure(column, column.Min), quantile(column, "p25"), quantile(column, "p50"), quantile(column, "p75"),
					shortFigure(column, column.Max), mean(column), a.out.Paint(term.Cyan, term.Bars(column.Histogram)))
			}
		}
		for _, t := range []term.Table{overview, numbers} {
			if len(t) > 1 {
				a.out.Line("")
				a.out.Table(t)
			}
		}
	})
}

func (a *app) headed(names ...string) term.Table {
	var row []term.Text
	for _, name := range names {
		row = append(row, a.out.Paint(term.Dim, name))
	}
	return term.Table{row}
}

// about marks a statistic that is an estimate.
func about(c *table.Column, statistic string) string {
	if slices.Contains(c.Estimated, statistic) {
		return "~"
	}
	return ""
}

// shortFigure gives only the day of a time, in a column that spans several.
func shortFigure(c *table.Column, f table.Figure) string {
	const day = len("2006-01-02")
	if c.Type == table.Timestamp && min(len(f), len(c.Min), len(c.Max)) > day && c.Min[:day] != c.Max[:day] {
		return string(f[:day])
	}
	return string(f)
}

func quantile(c *table.Column, name string) string {
	return about(c, "quantiles") + shortFigure(c, c.Quantiles[name])
}

func mean(c *table.Column) string {
	if c.Mean == nil {
		return ""
	}
	return rounded(*c.Mean)
}

func commonest(c *table.Column, rows int64) term.Text {
	var all []term.Text
	for _, f := range c.Top[:min(len(c.Top), 3)] {
		all = append(all, term.Sprintf("%s (%s%s)", term.Value(&f.Value, 20), about(c, "top"), percent(f.Count, rows)))
	}
	return term.Join(", ", all...)
}
