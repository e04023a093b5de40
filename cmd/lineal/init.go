package main

import (
	"cmp"

	"github.com/urfave/cli/v2"

	"lineal/snapshot"
)

func initCommand() *command {
	return &command{
		name: "init", args: "[DIR]", most: 1, summary: "make a workspace",
		details: "Its versions live in the folder .lineal. In a workspace it changes nothing.",
		example: "lineal init",
		run: func(a *app, c *cli.Context) error {
			w, err := a.keep(snapshot.Init(a.ctx, cmp.Or(c.Args().First(), "."), a.options()))
			if err != nil {
				return err
			}
			return a.answer(object{"workspace": w.Root()}, func() { a.out.Line("%s is a workspace", w.Root()) })
		},
	}
}
