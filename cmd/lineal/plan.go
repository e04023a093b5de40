package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/term"
)

func planFlags() []cli.Flag {
	return []cli.Flag{
		yesFlag("carry out the plan"),
		&cli.BoolFlag{Name: "dry-run", Usage: "show the plan, and change nothing"},
	}
}

var (
	errNeedsYes = errors.New("nothing was changed, since there is no terminal to ask on")
	errDeclined = errors.New("nothing was changed")
)

// confirm returns nil if the user agrees, by --yes or at the terminal.
func (a *app) confirm(c *cli.Context, question string) error {
	if a.out.Flush(); c.Bool("yes") {
		return nil
	}
	if !atTerminal() {
		return errNeedsYes
	}
	fmt.Fprintf(os.Stderr, "%s [y/N] ", term.Escape(question))
	reply, _ := bufio.NewReader(os.Stdin).ReadString('\n')
	if reply = strings.ToLower(strings.TrimSpace(reply)); reply != "y" && reply != "yes" {
		return errDeclined
	}
	return nil
}

func atTerminal() bool { return term.IsTerminal(os.Stdin) && term.IsTerminal(os.Stderr) }

// plan prints a plan for a person. Under --json it is a notice, since the result
// follows.
func (a *app) plan(format string, args ...any) {
	if a.json {
		a.notices.Line(format, args...)
	} else {
		a.out.Line(format, args...)
	}
}
