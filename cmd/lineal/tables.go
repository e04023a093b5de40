package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/term"
	"lineal/repro"
	"lineal/snapshot"
	"lineal/snapshot/table"
)

// tableFlags adds to a command's own flags those that say how a table is written.
func tableFlags(own ...cli.Flag) []cli.Flag {
	return append(own,
		oneOf("format", "read tables as `FORMAT`: %s", "csv", "jsonl", "parquet"),
		&cli.StringFlag{Name: "separator", Usage: "the `CHAR` between fields, or tab"},
		oneOf("encoding", "the `NAME` of the encoding: %s", "utf-8", "utf-16le", "utf-16be", "windows-1252"),
		oneOf("decimal", "the decimal `MARK`: %s", "point", "comma"),
		oneOf("header", "the `ANSWER` to whether the first row has names: %s", "yes", "no"),
		&cli.IntFlag{Name: "skip", Usage: "pass over `N` lines above the table"},
		&cli.BoolFlag{Name: "no-quotes", Usage: "read quotation marks as plain text"},
	)
}

func (a *app) tableOptions(c *cli.Context) (table.Options, error) {
	o := table.Options{
		Format: c.String("format"), Encoding: c.String("encoding"), Decimal: c.String("decimal"), Header: c.String("header"),
		NoQuotes: c.Bool("no-quotes"), Warn: a.warn, Progress: a.notices.Progress,
	}
	skip, err := bound("skip", c.Int("skip"))
	if c.IsSet("skip") {
		o.Skip = &skip
	}
	switch separator := c.String("separator"); {
	case separator == "tab" || separator == `\t`:
		o.Separator = '\t'
	case len(separator) == 1 && separator[0] < 0x80 && !strings.ContainsAny(separator, "\" \r\n"):
		o.Separator = separator[0]
	case separator != "":
		err = usageError("--separator takes tab, or one ASCII character other than a space or a quote, not %q", separator)
	}
	return o, err
}

// tableRepository is nil if there is none, since tables on disk need none.
func (a *app) tableRepository(c *cli.Context) (*snapshot.Repository, error) {
	repo, err := a.repository(c)
	if !errors.Is(err, snapshot.ErrNoWorkspace) {
		return repo, err
	}
	if _, absent := os.Stat(c.Args().First()); absent != nil {
		return nil, fmt.Errorf("%s is not on disk, and %w", c.Args().First(), err)
	}
	return nil, nil
}

// tableAt returns the table that a ref names, or else the one at a path, which has no target.
func (a *app) tableAt(repo *snapshot.Repository, name string) (table.Source, *snapshot.Target, error) {
	if repo != nil {
		t, err := repro.Resolve(a.ctx, repo, name)
		if _, absent := os.Stat(name); absent != nil || !errors.Is(err, snapshot.ErrUnknown) {
			return table.Stored(repo, t), t, err
		}
	}
	files, err := snapshot.SourceAt(filepath.Clean(name), "")
	return table.OnDisk(files, ""), nil, err
}

// filesOf returns where a target's dataset is on disk.
func (a *app) filesOf(repo *snapshot.Repository, t *snapshot.Target) (snapshot.Source, error) {
	if _, err := repo.Version(a.ctx, t.Version.ID); err != nil || repo.Workspace() == nil {
		return snapshot.Source{}, usageError("%s has no files on disk, so diff needs B", t)
	}
	return repo.Workspace().Source(t.Version.Dataset)
}

// checkKey warns if a new version lacks the key that it was given.
func (a *app) checkKey(repo *snapshot.Repository, v *snapshot.Version) {
	t, err := table.Open(a.ctx, table.Stored(repo, snapshot.Whole(v)), table.Options{})
	if err == nil {
		_, err = t.Select(v.Key...)
	}
	if err != nil {
		a.warn("the key is recorded, but " + err.Error())
	}
}

// valueWidth is how much of a cell is printed. --json has it all.
const valueWidth = 40

// fieldsText shows the values of a row that is on one side only, or else how they changed.
func (a *app) fieldsText(fields []table.Field, changed bool) term.Text {
	const most = 12
	var all []term.Text
	for _, f := range fields[:min(len(fields), most)] {
		if old, now := term.Values(f.Old, f.New, valueWidth); changed {
			all = append(all, term.Sprintf("%s: %s -> %s", f.Column, a.out.Paint(term.Red, old), a.out.Paint(term.Green, now)))
		} else {
			all = append(all, term.Sprintf("%s%s", a.out.Paint(term.Dim, f.Column+"="), term.Value(cmp.Or(f.Old, f.New), valueWidth)))
		}
	}
	if len(fields) > most {
		all = append(all, term.Sprintf("and %d more", len(fields)-most))
	}
	return term.Join("  ", all...)
}

// rounded shows a statistic to six digits, or all that come before the point.
func rounded(x float64) string {
	if size := max(x, -x); size >= 1e6 && size < 1e15 {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return strconv.FormatFloat(x, 'g', 6, 64)
}

func percent(n, of int64) string {
	share := 100 * float64(n) / float64(max(1, of))
	switch {
	case n > 0 && share < 0.1:
		return "<0.1%"
	case n < of && share > 99.9:
		return ">99.9%"
	}
	return humanize.FtoaWithDigits(share+0.05, 1) + "%"
}
