package main

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/complete"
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
	for _, topic := range topics() {
		fmt.Fprintf(&want, "\n## %s\n\n```\n", strings.TrimSuffix(sentence(topic.name), "."))
		topic.writeHelp(&want)
		want.WriteString("```\n")
	}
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
	for _, c := range allCommands() {
		for example := range strings.SplitSeq(strings.ReplaceAll(c.example, "\\\n", ""), "\n") {
			example = example[strings.Index(example, "lineal "):]
			example = regexp.MustCompile(` (&&|\||>).*|\)"?$`).ReplaceAllString(example, "")
			l, err := parse(complete.Split("bash", example).Words[1:])
			if err != nil || l.command.name != c.name || len(l.args) < c.least || len(l.args) > c.most {
				t.Errorf("%s: %v, arguments %q", example, err, l.args)
			}
		}
	}
}

func TestTheManPageIsCleanRoffWithEveryFlag(t *testing.T) {
	var page strings.Builder
	writeMan(&page)
	if got, want := roff(".a -b\\c\n.d 'e'"), `\&.a \-b\ec`+"\n"+`\&.d \(aqe\(aq`; got != want {
		t.Errorf("roff gives %q, want %q", got, want)
	}
	for _, c := range allCommands() {
		_, section, _ := strings.Cut(page.String(), `.SS "`+roff(c.usage())+`"`)
		section, _, _ = strings.Cut(section, ".SS")
		for _, want := range append(each(c.flags, func(f cli.Flag) string { return dashed(f.Names()[0]) }), c.example) {
			if !strings.Contains(section, roff(want)) {
				t.Errorf("the page lacks %s under %s", want, c.name)
			}
		}
	}
}

func TestTheVersionIsTheBestThatIsKnown(t *testing.T) {
	const commit = "0123456789abcdef0123456789abcdef01234567"
	vcs := []debug.BuildSetting{{Key: "vcs.revision", Value: commit}, {Key: "vcs.modified", Value: "true"}}
	for _, c := range []struct {
		release, module string
		settings        []debug.BuildSetting
		version, commit string
	}{
		{"1.2.3", "v0.0.0-20260101000000-0123456789ab", vcs[:1], "1.2.3", commit},
		{"", "v1.2.3", nil, "1.2.3", ""},
		{"", "(devel)", vcs, commit[:12], commit + "-modified"},
		{"", "(devel)", nil, "unknown", ""},
	} {
		if b := buildOf(c.release, &debug.BuildInfo{Main: debug.Module{Version: c.module}, Settings: c.settings}); b.Version != c.version || b.Commit != c.commit {
			t.Errorf("%+v gives %+v", c, b)
		}
	}
}
