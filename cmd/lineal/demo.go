package main

import (
	"os"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/demo"
	"lineal/cmd/lineal/internal/term"
)

func demoCommand() *command {
	return &command{
		name: "demo", args: "[DIR]", most: 1, summary: "see the whole story on a sample project",
		details: "It trains a model, changes the data and code, then replays the old run and audits\nits model. It follows a column from a warehouse to a dashboard, and audits a prediction.\nIt needs python3, and writes only to DIR, by default a temporary folder.",
		example: "lineal demo",
		run: func(a *app, c *cli.Context) error {
			program, err := os.Executable()
			if err != nil {
				return err
			}
			screen := os.Stdout
			if a.json {
				screen = os.Stderr
			}
			result, err := demo.Run(a.ctx, program, c.Args().First(), screen)
			if err != nil {
				return err
			}
			return a.answer(result, func() {
				a.out.Line("\nThe project is in %s. Try lineal serve there, or status, log, diff or impact.", term.Quote(result.Workspace))
			})
		},
	}
}
