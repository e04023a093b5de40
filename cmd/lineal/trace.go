package main

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/term"
	"lineal/lineage"
	"lineal/repro"
)

func traceCommand() *command {
	return &command{
		name: "trace", args: "FILE|REF|RUN", least: 1, most: 1, summary: "show what something was made from",
		details: "A path on disk means every version that holds its bytes, under any name.",
		example: "lineal trace model.json --kind dataset",
		flags:   walkFlags(),
		run:     func(a *app, c *cli.Context) error { return a.walk(c, lineage.Upstream) },
	}
}

func impactCommand() *command {
	return &command{
		name: "impact", args: "FILE|REF|RUN", least: 1, most: 1, summary: "show what was made from something",
		details: "A dataset's name means all its versions. Any other file means every version, and\nevery run's code, that holds its bytes.",
		example: "lineal impact data/raw@v1 --kind model",
		flags:   walkFlags(),
		run:     func(a *app, c *cli.Context) error { return a.walk(c, lineage.Downstream) },
	}
}

func walkFlags() []cli.Flag {
	return []cli.Flag{
		&cli.IntFlag{Name: "depth", Usage: "go at most `N` hops from dataset to dataset"},
		&cli.IntFlag{Name: "limit", Value: 1000, Usage: "list at most `N` nodes; 0 lifts the limit (default 1000)"},
		repeated("kind", "", "list only nodes of a `KIND`: "+strings.Join(lineage.Kinds(), ", ")),
		&cli.BoolFlag{Name: "count", Usage: "give only the totals by kind"},
		&cli.StringFlag{Name: "format", Usage: "draw it as a `FORMAT`: tree, dot, mermaid"},
		remoteFlag(),
	}
}

func walkQuery(c *cli.Context, way lineage.Direction) (lineage.Query, error) {
	depth, depthErr := bound("depth", c.Int("depth"))
	limit, limitErr := bound("limit", c.Int("limit"))
	err := cmp.Or(depthErr, limitErr, oneOf("format", c.String("format"), "tree", "dot", "mermaid"))
	q := lineage.Query{Direction: way, Depth: depth, Limit: limit}
	if c.Bool("count") {
		q.Limit = 0
	}
	for _, kinds := range c.StringSlice("kind") {
		for kind := range strings.SplitSeq(kinds, ",") {
			q.Kinds, err = append(q.Kinds, kind), cmp.Or(err, oneOf("kind", kind, lineage.Kinds()...))
		}
	}
	return q, err
}

func (a *app) walk(c *cli.Context, way lineage.Direction) error {
	q, err := walkQuery(c, way)
	if err != nil {
		return err
	}
	repo, err := a.repository(c)
	if err != nil {
		return err
	}
	graph := lineage.Open(repo)
	var subject *lineage.Subject
	if way == lineage.Upstream {
		subject, err = repro.Find(a.ctx, repo, c.Args().First())
	} else {
		subject, err = graph.Find(a.ctx, c.Args().First(), way)
	}
	if err != nil {
		return err
	}
	q.Written = subject.Written
	result, err := graph.Walk(a.ctx, subject.IDs(), q)
	if err != nil {
		return err
	}
	if c.Bool("count") {
		counts := result.Count()
		return a.answer(object{"counts": counts, "nodes": []any{}, "edges": []any{}, "truncated": false}, func() {
			for _, kind := range slices.Sorted(maps.Keys(counts)) {
				a.out.Line("%-12s %d", kind, counts[kind])
			}
		})
	}
	return a.answer(result, func() {
		switch c.String("format") {
		case "dot":
			a.out.Dot(result)
		case "mermaid":
			a.out.Mermaid(result)
		default:
			a.out.Tree(result, way, briefly)
		}
		if result.Truncated {
			a.hint("the answer is cut at %s; --limit 0 gives all, and --count the totals", count(q.Limit, "node"))
		}
	})
}

func briefly(n *lineage.Node) term.Text {
	switch {
	case n.Version != "":
		return term.Sprintf("%s, %s", n.Kind, when(n.Time))
	case n.Namespace != "":
		return "outside source"
	}
	return ""
}
