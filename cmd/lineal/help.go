package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v2"
)

const purpose = "versions datasets, and knows where every model came from"

func helpCommand() *command {
	return &command{
		name: "help", args: "[COMMAND|TOPIC]", most: 1, summary: "explain a command, or a topic: names, environment, output",
		example: "lineal help commit\nlineal help --man > lineal.1",
		flags:   []cli.Flag{&cli.BoolFlag{Name: "man", Usage: "print all of it as a man page, in roff"}},
		run:     (*app).help,
	}
}

func (a *app) help(c *cli.Context) error {
	switch {
	case c.Bool("man") && c.NArg() > 0:
		return usageError("--man prints one page for everything, and takes no name")
	case c.Bool("man"):
		return a.printHelp(writeMan)
	case c.NArg() == 0:
		return a.printHelp(writeOverview)
	}
	name := c.Args().First()
	var names []string
	for _, t := range topics() {
		if names = append(names, t.name); t.name == name {
			return a.printHelp(t.writeHelp)
		}
	}
	for _, c := range allCommands() {
		if names = append(names, c.name); c.name == name {
			return a.printHelp(c.writeHelp)
		}
	}
	return usageError("there is no command or topic %q%s", name, didYouMean(name, names))
}

func (a *app) printHelp(write func(io.Writer)) error {
	var text strings.Builder
	write(&text)
	return a.answer(object{"text": text.String()}, func() { fmt.Fprint(a.out, text.String()) })
}

func writeOverview(w io.Writer) {
	fmt.Fprintf(w, "lineal %s.\n\nUsage: lineal COMMAND [ARGUMENTS] [FLAGS]\n", purpose)
	for _, g := range commands() {
		fmt.Fprintf(w, "\n%s:\n", g.title)
		for _, c := range g.commands {
			if !c.plumbing {
				fmt.Fprintf(w, "  %-11s %s\n", c.name, c.summary)
			}
		}
	}
	fmt.Fprint(w, "\nFlags of every command:\n")
	writeRows(w, flagRows(commonFlags()))
	fmt.Fprint(w, "\nTo see it at work: lineal demo. To see which lineal this is: lineal --version.\n")
}

func (c *command) usage() string { return strings.TrimSpace("lineal " + c.name + " " + c.args) }

func sentence(phrase string) string { return strings.ToUpper(phrase[:1]) + phrase[1:] + "." }

func (c *command) writeHelp(w io.Writer) {
	fmt.Fprintf(w, "Usage: %s\n\n%s\n", c.usage(), sentence(c.summary))
	if c.details != "" {
		fmt.Fprintf(w, "\n%s\n", c.details)
	}
	if len(c.flags) > 0 {
		fmt.Fprint(w, "\nFlags:\n")
		writeRows(w, flagRows(c.flags))
	}
	fmt.Fprintf(w, "\nExample:\n  %s\n", strings.ReplaceAll(c.example, "\n", "\n  "))
	if strings.Contains(c.args, "REF") || strings.Contains(c.args, "RUN") {
		fmt.Fprint(w, "\nTo name a version or a run: lineal help names\n")
	}
}

func (t topic) writeHelp(w io.Writer) {
	fmt.Fprintf(w, "%s\n\n", t.before)
	writeRows(w, t.rows)
	fmt.Fprintf(w, "\n%s\n", t.after)
}

func flagRows(flags []cli.Flag) [][2]string {
	return each(flags, func(f cli.Flag) [2]string {
		names := each(f.Names(), dashed)
		slices.Reverse(names)
		value, usage := describe(f)
		return [2]string{strings.TrimSpace(strings.Join(names, ", ") + " " + value), usage}
	})
}

func writeRows(w io.Writer, rows [][2]string) {
	columns := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintf(columns, "  %s\t%s\n", row[0], row[1])
	}
	columns.Flush()
}
