package main

import (
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/term"
	"lineal/snapshot/table"
)

// rowFlags are those of diff that imply --rows.
func rowFlags() []cli.Flag {
	return tableFlags(
		keyFlag("match rows by the column `COL`"),
		&cli.BoolFlag{Name: "no-key", Usage: "compare whole rows, though commit recorded a key"},
		&cli.IntFlag{Name: "samples", Value: 5, Usage: "show the first `N` rows of each sort (default: 5)"},
	)
}

func (a *app) diffRows(c *cli.Context) (err error) {
	opts := table.DiffOptions{Key: c.StringSlice("key"), NoKey: c.Bool("no-key")}
	if opts.Options, err = a.tableOptions(c); err != nil {
		return err
	}
	if opts.Samples, err = bound("samples", c.Int("samples")); err != nil {
		return err
	}
	if opts.NoKey && len(opts.Key) > 0 {
		return usageError("--key and --no-key cannot go together")
	}
	old, now, err := a.tablesToCompare(c)
	if err != nil {
		return err
	}
	d, err := table.Compare(a.ctx, old, now, opts)
	if err != nil {
		return err
	}
	for i, duplicates := range []table.Duplicates{d.Duplicates.Old, d.Duplicates.New} {
		if text := ""; duplicates.Keys > 0 {
			if len(duplicates.Samples) > 0 {
				text = ", such as " + string(keyText(d.Key, duplicates.Samples[0]))
			}
			a.warn(string(term.Sprintf("%s has %s in %s%s", []table.Source{old, now}[i], count(duplicates.Keys, "duplicate key"), count(duplicates.Rows, "row"), text)))
		}
	}
	if err = a.answer(d, func() { a.printRowDiff(d) }); len(d.Key) == 0 && d.Rows.Added > 0 && d.Rows.Removed > 0 && !opts.NoKey {
		a.hint("with no key, a changed row counts as removed and added; name one with --key COL")
	}
	return noUnless(!d.Differs() || !c.Bool("exit-code"), err)
}

func (a *app) tablesToCompare(c *cli.Context) (old, now table.Source, err error) {
	repo, err := a.tableRepository(c)
	if err != nil {
		return old, now, err
	}
	old, target, err := a.tableAt(repo, c.Args().First())
	switch {
	case err != nil:
	case c.NArg() > 1:
		now, _, err = a.tableAt(repo, c.Args().Get(1))
	case target == nil:
		err = usageError("%s is in no dataset, so diff needs B", old)
	default:
		files, err := a.filesOf(repo, target)
		return old, table.OnDisk(files, target.Path), err
	}
	return old, now, err
}

func keyText(key []string, s table.Sample) term.Text {
	var all []term.Text
	for i, value := range s.Key {
		all = append(all, term.Sprintf("%s=%s", key[i], term.Value(value, 2*valueWidth)))
	}
	return term.Join(" ", all...)
}

func (a *app) printRowDiff(d *table.Diff) {
	if !d.Differs() {
		a.notices.Line("no difference in %s", count(d.Rows.Old, "row"))
		return
	}
	by, n := "as a multiset", humanize.Comma
	if len(d.Key) > 0 {
		by = "by " + strings.Join(d.Key, ", ")
	}
	a.out.Line("%s -> %s, %s: %s added, %s removed, %s changed", n(d.Rows.Old), count(d.Rows.New, "row"), by,
		a.out.Paint(term.Green, n(d.Rows.Added)), a.out.Paint(term.Red, n(d.Rows.Removed)), a.out.Paint(term.Yellow, n(d.Rows.Changed)))
	for _, name := range d.Columns.Added {
		a.out.Line("column %s %s", a.out.Paint(term.Green, "added"), name)
	}
	for _, name := range d.Columns.Removed {
		a.out.Line("column %s %s", a.out.Paint(term.Red, "removed"), name)
	}
	moves := a.headed("column", "changed", "shift", "what moved")
	for _, m := range d.Moves {
		if slices.Contains(d.Columns.Retyped, m.Name) {
			a.out.Line("column %s %s: %s -> %s", a.out.Paint(term.Yellow, "retyped"), m.Name, m.Old.Type, m.New.Type)
		}
		// Any added row moves every column a little.
		if slices.Contains(d.Columns.Changed, m.Name) || m.Shift != nil && *m.Shift >= 0.02 {
			changed, shift := n(m.Changed), "unknown"
			if len(d.Key) == 0 {
				changed = "-"
			}
			if m.Shift != nil {
				shift = about(m.New, "quantiles") + string(term.Sprintf("%.3f", *m.Shift))
			}
			moves.Add(m.Name, changed, shift, whatMoved(m, d))
		}
	}
	if len(moves) > 1 {
		a.out.Line("")
		a.out.Table(moves)
	}
	var samples term.Table
	for _, s := range d.Samples.Changed {
		samples.Add(a.out.Paint(term.Yellow, "changed"), term.Sprintf("row %d", s.NewRow), term.Join("  ", keyText(d.Key, s), a.fieldsText(s.Fields, true)))
	}
	for _, s := range d.Samples.Removed {
		samples.Add(a.out.Paint(term.Red, "removed"), term.Sprintf("row %d", s.OldRow), a.fieldsText(s.Fields, false))
	}
	for _, s := range d.Samples.Added {
		samples.Add(a.out.Paint(term.Green, "added"), term.Sprintf("row %d", s.NewRow), a.fieldsText(s.Fields, false))
	}
	if len(samples) > 0 {
		a.out.Line("")
		a.out.Table(samples)
	}
	if rest := d.Rows.Added + d.Rows.Removed + d.Rows.Changed - int64(len(samples)); rest > 0 && len(samples) > 0 {
		a.out.Line("%s", a.out.Paint(term.Dim, "and "+n(rest)+" more; --samples N shows more"))
	}
}

// whatMoved lists the statistics of a column that differ.
func whatMoved(m table.Move, d *table.Diff) term.Text {
	var all []term.Text
	add := func(name any, old, now string) {
		if old != now && old != "" && now != "" {
			all = append(all, term.Sprintf("%s %s -> %s", name, old, now))
		}
	}
	add("nulls", percent(m.Old.Nulls, d.Rows.Old), percent(m.New.Nulls, d.Rows.New))
	add("NaN or infinite", humanize.Comma(m.Old.NotFinite), humanize.Comma(m.New.NotFinite))
	if m.Old.Min != "" && m.New.Min != "" {
		add("mean", mean(m.Old), mean(m.New))
		add("min", string(m.Old.Min), string(m.New.Min))
		if m.Shift != nil && *m.Shift > 0 {
			add("median", quantile(m.Old, "p50"), quantile(m.New, "p50"))
		}
		add("max", string(m.Old.Max), string(m.New.Max))
		return term.Join(", ", all...)
	}
	add("distinct", about(m.Old, "distinct")+humanize.Comma(m.Old.Distinct), about(m.New, "distinct")+humanize.Comma(m.New.Distinct))
	for _, now := range m.New.Top {
		if i := slices.IndexFunc(m.Old.Top, func(old table.Frequency) bool { return old.Value == now.Value }); i >= 0 && len(all) < 4 {
			add(term.Value(&now.Value, 20), percent(m.Old.Top[i].Count, d.Rows.Old), percent(now.Count, d.Rows.New))
		}
	}
	return term.Join(", ", all...)
}
