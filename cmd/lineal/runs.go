package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/term"
	"lineal/lineage"
	"lineal/repro"
)

func runsCommand() *command {
	return &command{
		name: "runs", summary: "list runs with their parameters and metrics",
		details: "Its ids lead on: lineal show RUN, lineal why RUN RUN, lineal tag RUN NAME.",
		example: "lineal runs --sort loss --reverse\nlineal runs --job train --where 'depth>=3' --sort accuracy -n 5",
		flags: []cli.Flag{
			&cli.StringFlag{Name: "job", Usage: "only runs of the `JOB`"},
			oneOf("status", "only those with a `STATUS`: %s", "succeeded", "failed", "interrupted", "unfinished"),
			repeated("where", "", "only those that meet a `CONDITION` on a parameter or metric"),
			&cli.StringFlag{Name: "sort", Usage: "by the parameter or metric `NAME`, greatest first (default: newest first)"},
			&cli.BoolFlag{Name: "reverse", Usage: "least or oldest first, as for a loss"},
			limitFlag("runs", 0), remoteFlag(),
		},
		run: (*app).runs,
	}
}

func (a *app) runs(c *cli.Context) (err error) {
	s := repro.Selection{Job: c.String("job"), Status: lineage.Status(c.String("status")), Sort: c.String("sort"), Ascending: c.Bool("reverse")}
	if s.Limit, err = bound("limit", c.Int("limit")); err != nil {
		return err
	}
	for _, text := range c.StringSlice("where") {
		condition, err := repro.ParseCondition(text)
		if s.Where = append(s.Where, condition); err != nil {
			return wrongUsage{err}
		}
	}
	repo, err := a.repository(c)
	if err != nil {
		return err
	}
	runs, err := repro.Select(a.ctx, repo, s)
	if err != nil {
		return err
	}
	return a.answer(object{"runs": runs}, func() {
		if len(runs) == 0 {
			a.notices.Line("no runs")
			return
		}
		a.out.Table(a.runsTable(runs))
	})
}

func (a *app) runsTable(runs []*repro.Run) (table term.Table) {
	allParams, allMetrics := map[string]string{}, map[string]repro.Metric{}
	for _, r := range runs {
		maps.Copy(allParams, r.Params)
		maps.Copy(allMetrics, r.Metrics)
	}
	params, metrics := slices.Sorted(maps.Keys(allParams)), slices.Sorted(maps.Keys(allMetrics))
	heading := slices.Concat([]string{"RUN", "JOB", "STARTED", "TOOK", "STATUS"}, params, metrics)
	table.Add(each(heading, func(name string) any { return a.out.Paint(term.Bold, name) })...)
	for _, r := range runs {
		status := term.Sprintf("%s", r.Status)
		if r.Verdict != "" {
			status = "replay: " + a.verdict(r.Verdict)
		} else if r.Status != lineage.Succeeded {
			status = a.out.Paint(term.Red, status)
		}
		table.Add(slices.Concat(
			[]any{r.ID.Short(), r.Job, a.out.Paint(term.Dim, when(r.Started)), took(r), status},
			each(params, func(name string) any { return r.Params[name] }),
			each(metrics, func(name string) any { return brief(r.Metrics[name]) }),
		)...)
	}
	return table
}

// brief cuts a long fraction to fit a column.
func brief(m repro.Metric) string {
	if len(m) > 8 && strings.Contains(string(m), ".") {
		return fmt.Sprintf("%.6g", m.Float())
	}
	return string(m)
}

// metrics writes a run's as briefly as the table does.
func metrics(r *repro.Run) string {
	short := map[string]string{}
	for name, m := range r.Metrics {
		short[name] = brief(m)
	}
	return pairs(short)
}
