package main

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v2"
)

func (a *app) help() error {
	var text strings.Builder
	if a.command == nil {
		writeOverview(&text)
	} else {
		a.command.writeHelp(&text)
	}
	return a.answer(object{"help": text.String()}, func() { fmt.Fprint(a.out, text.String()) })
}

func writeOverview(w io.Writer) {
	fmt.Fprint(w, "lineal versions datasets, and knows where every model came from.\n\nUsage: lineal COMMAND [ARGUMENTS] [FLAGS]\n")
	for _, g := range commands() {
		fmt.Fprintf(w, "\n%s:\n", g.title)
		for _, c := range g.commands {
			fmt.Fprintf(w, "  %-9s %s\n", c.name, c.summary)
		}
	}
	writeFlags(w, "Flags of every command", commonFlags())
	fmt.Fprint(w, `
A REF names a version:
  data/raw                     the dataset's branch, or else its newest good version
  data/raw@v1                  a tag, a branch, or the start of an id
  data/raw@main~2              two versions back
  data/raw@latest              the newest good version, on any branch
  data/raw@2026-11-01          as of the end of that day, in UTC
  data/raw@v1:images/a.png     a path inside the version
A RUN is the start of a run's id, or "last". To ls, cat, diff and restore it means
the run's code, as in last:train.py.

To see it at work: lineal demo
`)
}

func (c *command) usage() string { return strings.TrimSpace("lineal " + c.name + " " + c.args) }

func (c *command) writeHelp(w io.Writer) {
	fmt.Fprintf(w, "Usage: %s\n\n%s%s.\n", c.usage(), strings.ToUpper(c.summary[:1]), c.summary[1:])
	if c.details != "" {
		fmt.Fprintf(w, "\n%s\n", c.details)
	}
	writeFlags(w, "Flags", append(c.flags, commonFlags()[0]))
	fmt.Fprintf(w, "\nExample:\n  %s\n", strings.ReplaceAll(c.example, "\n", "\n  "))
}

func writeFlags(w io.Writer, title string, flags []cli.Flag) {
	fmt.Fprintf(w, "\n%s:\n", title)
	columns := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, f := range flags {
		var names []string
		for _, name := range f.Names() {
			names = append([]string{"--"[:min(len(name), 2)] + name}, names...)
		}
		usage, value := f.(cli.DocGenerationFlag).GetUsage(), ""
		if parts := strings.Split(usage, "`"); len(parts) == 3 {
			usage, value = strings.Join(parts, ""), " "+parts[1]
		}
		fmt.Fprintf(columns, "  %s%s\t%s\n", strings.Join(names, ", "), value, usage)
	}
	columns.Flush()
}
