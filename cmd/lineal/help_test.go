package main

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the command reference from the help")

func TestReferenceMatchesHelp(t *testing.T) {
	const page, marker = "../../docs/commands.md", "<!-- The rest is written by: go test ./cmd/lineal -run Reference -update -->\n"
	old, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	var want strings.Builder
	head, _, _ := strings.Cut(string(old), marker)
	want.WriteString(head + marker + "\n## Overview\n\n```\n")
	writeOverview(&want)
	want.WriteString("```\n")
	for _, g := range commands() {
		fmt.Fprintf(&want, "\n## %s\n", g.title)
		for _, c := range g.commands {
			fmt.Fprintf(&want, "\n### %s\n\n```\n", c.name)
			c.writeHelp(&want)
			want.WriteString("```\n")
		}
	}
	if *update {
		err = os.WriteFile(page, []byte(want.String()), 0o666)
	} else if strings.ReplaceAll(string(old), "\r\n", "\n") != want.String() {
		err = fmt.Errorf("%s is out of date; run the test with -update", page)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestEveryExampleParses(t *testing.T) {
	for _, g := range commands() {
		for _, c := range g.commands {
			example, _, _ := strings.Cut(firstLine(strings.ReplaceAll(c.example, "\\\n", "")), " &&")
			example, _, _ = strings.Cut(strings.ReplaceAll(example, `"2009 season"`, "text"), " |")
			a := &app{}
			l, err := a.sort(strings.Fields(example)[1:])
			if err != nil || a.command.name != c.name || len(l.args) < c.least || len(l.args) > c.most {
				t.Errorf("%s: %v, arguments %q", example, err, l.args)
			}
		}
	}
}
