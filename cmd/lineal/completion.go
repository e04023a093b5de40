package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/complete"
)

func completionCommand() *command {
	return &command{
		name: "completion", args: strings.Join(complete.Shells(), "|"), least: 1, most: 1, summary: "print a shell's script for completing commands and names",
		details: `The Tab key then knows commands, flags, datasets, refs, paths inside a version, runs,
jobs and remotes. It reads only the workspace, and never a remote.
Put the line for your shell in its start-up file.`,
		example: `eval "$(lineal completion bash)"
source <(lineal completion zsh)
lineal completion fish | source
lineal completion powershell | Out-String | Invoke-Expression`,
		run: func(a *app, c *cli.Context) error {
			script, ok := complete.Script(c.Args().First())
			if !ok {
				return usageError("there is no script for the shell %q", c.Args().First())
			}
			return a.answer(object{"text": script}, func() { fmt.Fprint(a.out, script) })
		},
	}
}

// completeWord is the first argument when a script asks, and completeTime how long it may wait.
const (
	completeWord = "__complete"
	completeTime = 2 * time.Second
)

// complete answers a script, which gives its shell, the tail of the word for bash, and COMP_LINE.
func (a *app) complete(args []string) {
	args = append(args, "", "")
	shell, tail, text := args[0], args[1], os.Getenv("COMP_LINE")
	words := complete.Split(shell, text).Words
	for len(words) > 1 && strings.Contains(words[0], "=") {
		words = words[1:] // a variable set for the command
	}
	if len(words) < 2 {
		return
	}
	found := make(chan []complete.Candidate, 1)
	go func() { found <- candidates(a.ctx, words[1:len(words)-1], words[len(words)-1]) }()
	select {
	case all := <-found:
		complete.Write(a.out, shell, text, tail, all)
	case <-time.After(completeTime):
	}
}

// candidates returns what may be typed as word, after the given arguments.
func candidates(ctx context.Context, before []string, word string) (all []complete.Candidate) {
	l, _ := parse(before)
	if dir, ok := l.value("C"); ok && enter(dir) != nil && enter(expand(dir)) != nil {
		return nil
	}
	name, value, joined := strings.Cut(word, "=")
	switch f := findFlag(l.known(), name); {
	case l.child != nil:
		return nil
	case l.wanting != nil:
		return flagValues(ctx, l.wanting, word)
	case !strings.HasPrefix(word, "-") || l.literal:
		return standingFor(ctx, l.expects(), word)
	case joined && f != nil:
		return prefixed(name+"=", flagValues(ctx, f, value))
	}
	for _, f := range l.known() {
		_, usage := describe(f)
		all = append(all, complete.Candidate{Word: dashed(f.Names()[0]), About: usage})
	}
	return all
}

// expand does for a folder's name what the shell will.
func expand(dir string) string {
	if dir == "~" || strings.HasPrefix(dir, "~/") {
		home, _ := os.UserHomeDir()
		dir = home + dir[1:]
	}
	return os.ExpandEnv(dir)
}

func prefixed(prefix string, all []complete.Candidate) []complete.Candidate {
	for i := range all {
		all[i].Word = prefix + all[i].Word
	}
	return all
}

func flagValues(ctx context.Context, f cli.Flag, word string) []complete.Candidate {
	if c, ok := f.(choice); ok && c.several {
		return prefixed(word[:strings.LastIndexByte(word, ',')+1], complete.Words(c.values...))
	} else if ok {
		return complete.Words(c.values...)
	} else if f.Names()[0] == "remote" {
		return standingFor(ctx, []string{"REMOTE", "DIR"}, word)
	}
	value, _ := describe(f)
	return standingFor(ctx, []string{value}, word)
}

// expects returns the words of the command's usage that the next argument may stand for.
func (l *line) expects() (words []string) {
	if l.command == nil {
		return []string{"COMMAND"}
	}
	for form := range strings.SplitSeq(strings.NewReplacer("[", "", "]", "", "...", "").Replace(l.command.args), " | ") {
		parts := strings.Fields(form)
		if len(l.args) > 0 && len(parts) > 0 && isLiteral(parts[0]) && parts[0] != l.args[0] {
			continue
		}
		if len(l.args) < len(parts) || l.command.most == many {
			words = append(words, strings.Split(parts[min(len(l.args), len(parts)-1)], "|")...)
		}
	}
	return words
}

func isLiteral(word string) bool { return word != strings.ToUpper(word) }

// standingFor returns the candidates for some words of a usage.
func standingFor(ctx context.Context, words []string, word string) (all []complete.Candidate) {
	wants := func(some ...string) bool {
		return slices.ContainsFunc(some, func(s string) bool { return slices.Contains(words, s) })
	}
	for _, w := range words {
		if isLiteral(w) {
			all = append(all, complete.Candidate{Word: w})
		}
	}
	if wants("COMMAND") {
		for _, c := range allCommands() {
			if !c.plumbing {
				all = append(all, complete.Candidate{Word: c.name, About: c.summary})
			}
		}
	}
	if wants("TOPIC") {
		for _, t := range topics() {
			all = append(all, complete.Candidate{Word: t.name, About: t.summary})
		}
	}
	refs, runs := wants("REF", "REF:PATH", "DATASET@BRANCH", "A", "B", "MODEL"), wants("RUN", "A", "B")
	if refs || runs || wants("DATASET", "JOB", "REMOTE") {
		if names, err := complete.OpenNames(ctx); err == nil {
			defer names.Close()
			switch {
			case refs:
				all = append(all, names.Refs(ctx, word)...)
			case wants("DATASET"):
				all = append(all, names.Datasets(ctx, word)...)
			case wants("JOB"):
				all = append(all, names.Jobs(ctx)...)
			case wants("REMOTE"):
				all = append(all, names.Remotes()...)
			}
			if runs {
				all = append(all, names.Runs(ctx, word)...)
			}
		}
	}
	switch {
	case wants("FILE", "PATH", "PUB", "A", "B", "MODEL"):
		all = append(all, complete.Files(word)...)
	case wants("DIR") && (word != "" || len(all) == 0):
		all = append(all, complete.Folders(word)...)
	}
	return all
}
