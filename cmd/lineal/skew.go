package main

import (
	"fmt"
	"strconv"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/term"
	"lineal/lineage"
	"lineal/lineage/predictions"
	"lineal/snapshot/table"
)

func skewCommand() *command {
	return &command{
		name: "skew", args: "MODEL", least: 1, most: 1, summary: "compare the features that a model is served with its training table",
		details: `It reads the serving logs that were ingested for that version of the model, and exits 3
if a feature is missing, retyped or shifted. A column that is never logged may be the
label, so it is called missing only once --label says which that is.`,
		example: "lineal skew model.pt@v3 --since 2026-11-01 --label churned",
		flags: tableFlags(
			&cli.StringFlag{Name: "table", Usage: "the training table's `REF`; a bare name means the version that the model was made from"},
			&cli.StringFlag{Name: "since", Usage: "take only the predictions from a `TIME` or a date on"},
			&cli.StringSliceFlag{Name: "label", KeepSpace: true, Usage: "the column `COL` is a label, and the others but ids are features; repeat it for several"},
			&cli.StringSliceFlag{Name: "ignore", KeepSpace: true, Usage: "do not judge the column `COL`; repeat it for several"},
			&cli.Float64Flag{Name: "threshold", Value: 0.1, Usage: "the least shift `X` that counts, above 0 and up to 1 (default: 0.1)"},
			remoteFlag(),
		),
		run: (*app).skew,
	}
}

func (a *app) skew(c *cli.Context) (err error) {
	o := predictions.SkewOptions{Labels: c.StringSlice("label"), Ignored: c.StringSlice("ignore"), Threshold: c.Float64("threshold")}
	if valid := o.Threshold > 0 && o.Threshold <= 1; !valid {
		return usageError("--threshold takes a number above 0 and up to 1, not %v", o.Threshold)
	} else if o.Reading, err = a.tableOptions(c); err != nil {
		return err
	}
	asker, q, err := a.ask(c, 0)
	if o.Since = q.Since; err != nil {
		return err
	}
	model, err := asker.Subject(a.ctx, lineage.Name{Name: c.Args().First()}, q)
	if err == nil && c.IsSet("table") {
		o.Table, err = asker.Repo.Resolve(a.ctx, c.String("table"))
	}
	if err != nil {
		return err
	}
	s, err := predictions.Log{Repo: asker.Repo, Graph: asker.Graph}.Skew(a.ctx, model, o)
	if err != nil {
		return err
	}
	return noUnless(!s.Verdict.IsSkew(), a.answer(s, func() { a.printSkew(s) }))
}

func (a *app) printSkew(s *predictions.Skew) {
	a.out.Line("%s  %s, against %s of %s\n", a.out.Paint(term.Bold, s.Model), count(s.Predictions, "prediction"), count(s.Rows, "row"), s.Table)
	lines, skewed, same := a.headed("feature", "verdict", "shift", "noise", "why"), 0, 0
	for _, f := range s.Features {
		verdict, shift, noise, why := a.out.Paint(term.Dim, f.Verdict), "", "", term.Sprintf("%s", f.Reason)
		if f.Verdict.IsSkew() {
			verdict, skewed = a.out.Paint(term.Red, f.Verdict), skewed+1
		} else if f.Verdict == predictions.Same {
			verdict, same = a.out.Paint(term.Green, f.Verdict), same+1
		}
		if f.Shift != nil {
			shift, noise = fmt.Sprintf("%.3f", *f.Shift), fmt.Sprintf("%.3f", *f.Noise)
		}
		if f.Verdict == predictions.Shifted {
			why = term.Sprintf("%s -> %s", glimpse(f.Trained, s.Rows), glimpse(f.Served, s.Predictions))
		}
		lines.Add(f.Name, verdict, shift, noise, why)
	}
	a.out.Table(lines)
	switch s.Verdict {
	case predictions.Skewed:
		a.out.Line("\nskew in %s", count(skewed, "feature"))
	case predictions.Same:
		a.out.Line("\nno skew found; the values of %s were compared", count(same, "feature"))
	default:
		a.out.Line("\nno verdict: the values of no feature could be compared")
	}
	for _, note := range s.Notes {
		a.out.Line("%s %s", a.out.Paint(term.Yellow, "note:"), note)
	}
}

// glimpse gives the quartiles of numbers, or the commonest of other values.
func glimpse(c *table.Column, rows int64) term.Text {
	if c.Quantiles == nil {
		return commonest(c, rows)
	}
	at := func(name string) string {
		x, _ := strconv.ParseFloat(string(c.Quantiles[name]), 64)
		return rounded(x)
	}
	return term.Sprintf("median %s (%s to %s)", at("p50"), at("p25"), at("p75"))
}
