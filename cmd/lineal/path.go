package main

import (
	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/term"
	"lineal/lineage"
	"lineal/snapshot"
)

func pathCommand() *command {
	return &command{
		name: "path", args: "A B", least: 2, most: 2, summary: "show how data gets from one thing to another",
		details: "Each is named as for impact. It gives a shortest way, and exits 3 if there is none.",
		example: "lineal path kafka://broker:9092/clicks model.json",
		flags:   append(scopeFlags(), &cli.IntFlag{Name: "limit", Aliases: []string{"n"}, Usage: "give up after looking at `N` nodes"}, remoteFlag()),
		run:     (*app).path,
	}
}

func (a *app) path(c *cli.Context) error {
	asker, q, err := a.ask(c, 0)
	if err != nil {
		return err
	}
	from, to := c.Args().Get(0), c.Args().Get(1)
	p, err := asker.Path(a.ctx, from, to, c.String("namespace"), q)
	if err != nil {
		return err
	}
	a.warnOfEnv(p.Result, q)
	err = a.answer(p, func() {
		switch {
		case p.Found:
			a.draw(c, once(p.Result), lineage.Downstream)
		case p.Truncated:
			if q.Limit == 0 {
				a.out.Line("no way of at most %s leads from %s to %s", count(q.Depth, "hop"), from, to)
			} else {
				a.out.Line("no way from %s to %s was found within the limits", from, to)
			}
			a.hint("the search was cut there; leave out --depth and --limit to go on")
		default:
			a.out.Line("nothing is known to lead from %s to %s", from, to)
		}
		if a.hintAtPast(p.Result); p.Reversed {
			a.hint("data flows the other way: lineal path %s", term.Quote(to, from))
		}
	})
	return noUnless(p.Found, err)
}

// once returns a path with each node once, since it may pass a job several times.
func once(path *lineage.Result) *lineage.Result {
	r, met := &lineage.Result{Edges: path.Edges}, map[snapshot.ID]bool{}
	for _, n := range path.Nodes {
		if !met[n.ID] {
			r.Nodes, met[n.ID] = append(r.Nodes, n), true
		}
	}
	return r
}
