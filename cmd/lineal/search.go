package main

import (
	"strings"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/question"
	"lineal/cmd/lineal/internal/term"
)

func searchCommand() *command {
	return &command{
		name: "search", args: "TEXT...", least: 1, most: many, summary: "find assets, jobs and columns by name",
		details: "Each word must be in the name or its namespace, in any case. The closest come first.",
		example: "lineal search orders --kind dataset",
		flags:   []cli.Flag{kindFlag(), envFlag(), limitFlag("results", question.ListLimit), remoteFlag()},
		run:     (*app).search,
	}
}

func (a *app) search(c *cli.Context) error {
	asker, q, err := a.ask(c, question.ListLimit)
	if err != nil {
		return err
	}
	text := strings.Join(c.Args().Slice(), " ")
	r, err := asker.Graph.Search(a.ctx, text, q)
	if err != nil {
		return err
	}
	a.warnOfEnv(r, q)
	return a.answer(r, func() {
		var table term.Table
		for _, n := range r.Nodes {
			table.Add(n.Kind, n.Column, a.out.Paint(term.Bold, n.Name), n.Namespace, a.out.Paint(term.Dim, also(n.Aliases)))
		}
		if a.out.Table(table); r.Truncated {
			a.hint("the answer is cut at %s; add a word, or pass --limit 0", count(q.Limit, "result"))
		} else if table == nil {
			a.hint("no asset, job or column has %s in its name", term.Quote(text))
		}
	})
}
