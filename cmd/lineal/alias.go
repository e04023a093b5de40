package main

import (
	"slices"

	"github.com/urfave/cli/v2"

	"lineal/lineage"
)

func aliasCommand() *command {
	return &command{
		name: "alias", args: "A B", least: 2, most: 2, summary: "say that two names are one asset, or that they are not",
		details: `Each is a dataset, a unique name, or NAMESPACE/NAME. One may be a URL that is not
known yet. --undo also parts names that a symlinks facet or a rename joined.`,
		example: "lineal alias s3://lake/orders hive://metastore:9083/shop.orders",
		flags: []cli.Flag{
			&cli.BoolFlag{Name: "undo", Usage: "say that they are two assets"},
			&cli.StringSliceFlag{Name: "namespace", Usage: "the `NS` of both names; given twice, that of each", KeepSpace: true},
			remoteFlag(),
		},
		run: (*app).alias,
	}
}

func (a *app) alias(c *cli.Context) error {
	first, second := lineage.Name{Name: c.Args().Get(0)}, lineage.Name{Name: c.Args().Get(1)}
	if namespaces := c.StringSlice("namespace"); len(namespaces) > 2 {
		return usageError("--namespace may be given at most twice")
	} else if len(namespaces) > 0 {
		first.Namespace, second.Namespace = namespaces[0], namespaces[len(namespaces)-1]
	}
	asker, err := a.asker(c)
	if err != nil {
		return err
	}
	change := asker.Graph.Join
	if c.Bool("undo") {
		change = asker.Graph.Part
	}
	outcome, err := change(a.ctx, first, second)
	if err != nil {
		return err
	}
	return a.answer(outcome, func() {
		switch joined := slices.Contains(outcome.Names, outcome.Pair[1]); {
		case joined && c.Bool("undo"):
			a.out.Line("%s and %s are no longer joined directly, but other names still join them:", outcome.Pair[0], outcome.Pair[1])
		case joined:
			a.out.Line("these are one asset:")
		default:
			a.out.Line("%s and %s are two assets", outcome.Pair[0], outcome.Pair[1])
			return
		}
		for _, name := range outcome.Names {
			a.out.Line("  %s", name)
		}
	})
}
