package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/term"
	"lineal/lineage"
	"lineal/snapshot"
)

// eraseLines has a command for each dataset. The key is as it was typed, which may be a pseudonym.
func (a *app) eraseLines(c *cli.Context, plan *snapshot.Erasure, versions []*lineage.Node) (lines []string) {
	for _, v := range versions {
		if line := a.eraseLine(c, v.Name, plan.Columns, c.StringSlice("row")); !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return lines
}

func (a *app) addCommands(c *cli.Context, near snapshot.NearMatches) {
	for i, n := range near {
		near[i].Command = a.eraseLine(c, n.Dataset, n.Columns, n.Key)
	}
}

// eraseLine is the command that erases another row as this one is erased: from the same folder
// and stores, with the same message. A served prediction has no columns, and needs no table flags.
// It leaves out --multiline, which vouches only for lines that the user has seen.
func (a *app) eraseLine(c *cli.Context, dataset string, columns, key []string) string {
	args := []string{"lineal", "erase", a.found.Typed(dataset)}
	for _, column := range columns {
		args = append(args, "--key", column)
	}
	for _, value := range key {
		args = append(args, "--row", value)
	}
	for _, flag := range tableFlags() {
		if name := flag.Names()[0]; c.IsSet(name) && columns != nil {
			args = append(args, "--"+name+"="+strings.ReplaceAll(fmt.Sprint(c.Value(name)), "\t", "tab"))
		}
	}
	if message := c.String("message"); c.IsSet("message") {
		if !isPrintable(message) {
			message = strings.Join(strings.Fields(message), " ")
		}
		args = append(args, "--message", message)
	}
	if c.IsSet("remote") {
		args = append(args, "--remote", c.String("remote"))
	}
	if c.Bool("local") {
		args = append(args, "--local")
	}
	if c.IsSet("C") {
		args = append(args, "-C", c.String("C"))
	}
	if line := term.Quote(args...); isPrintable(line) {
		return line
	}
	// With its escapes, the command would name another row.
	return fmt.Sprintf("(the command for %q in %q has characters that cannot be printed; --json has the values)", strings.Join(key, ","), dataset)
}

func isPrintable(text string) bool { return string(term.Escape(text)) == text }
