package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"
)

// A command is one verb of the command line.
type command struct {
	name, summary string
	// args shows the arguments, of which there must be from least to most. Completion goes by its
	// words, and by those in the usage of flags: see standingFor.
	args        string
	least, most int
	// details is more to say in its help, and example a use of it.
	details, example string
	flags            []cli.Flag
	// plumbing is for programs, and is left out of the overview and of completion.
	plumbing bool
	run      func(*app, *cli.Context) error
}

// many is the most arguments of a command that takes any number.
const many = 1 << 30

type group struct {
	title    string
	commands []*command
}

func commands() []group {
	return []group{
		{"Start here", []*command{initCommand(), commitCommand(), runCommand(), pushCommand(), reproCommand(), traceCommand()}},
		{"Data", []*command{
			statusCommand(), logCommand(), lsCommand(), catCommand(), showCommand(), diffCommand(), restoreCommand(),
			tagCommand(), branchCommand(), mergeCommand(), importCommand(), profileCommand(), blameCommand(),
		}},
		{"Runs", []*command{runsCommand(), updateCommand(), whyCommand(), envCommand()}},
		{"Lineage", []*command{
			auditCommand(), impactCommand(), pathCommand(), searchCommand(), rowsCommand(),
			ingestCommand(), aliasCommand(), checkCommand(), skewCommand(), exportCommand(), serveCommand(),
		}},
		{"Sharing and care", []*command{
			remoteCommand(), cloneCommand(), pullCommand(), verifyCommand(), journalCommand(), forgetCommand(), expireCommand(), gcCommand(), eraseCommand(),
		}},
		{"Help", []*command{demoCommand(), helpCommand(), completionCommand(), pipeCommand()}},
	}
}

func allCommands() (all []*command) {
	for _, g := range commands() {
		all = append(all, g.commands...)
	}
	return all
}

func findCommand(name string) (*command, error) {
	names := []string{"--version"}
	for _, c := range allCommands() {
		if names = append(names, c.name); c.name == name {
			return c, nil
		}
	}
	// These are other tools' words.
	if ours, ok := map[string]string{
		"add": "commit", "checkout": "restore", "switch": "restore", "revert": "restore", "reset": "restore", "undo": "restore",
		"rm": "forget", "untrack": "forget", "fetch": "pull", "history": "log", "list": "ls", "compare": "why or diff", "replay": "repro", "lineage": "trace or impact",
	}[name]; ok {
		return nil, usageError("there is no command %q; did you mean %s?", name, ours)
	}
	return nil, usageError("there is no command %q%s", name, didYouMean(name, names))
}

// dispatch runs the command that the arguments name.
func (a *app) dispatch(args []string) error {
	if len(args) > 0 && args[0] == completeWord {
		a.complete(args[1:])
		return nil
	}
	l, err := parse(args)
	a.command, a.args, a.child, a.json = l.command, l.args, l.child, l.has("json")
	switch {
	case l.has("help") && l.command != nil:
		return a.printHelp(l.command.writeHelp)
	case err != nil:
		return err
	case l.has("version"):
		return a.version()
	case l.command == nil:
		return a.printHelp(writeOverview)
	case len(l.args) < l.command.least:
		return usageError("%s needs more arguments", l.command.name)
	case len(l.args) > l.command.most:
		return usageError("%s does not expect the argument %q", l.command.name, l.args[l.command.most])
	}
	parser := &cli.App{
		Name: l.command.name, Flags: each(l.known(), plain), Action: a.start,
		HideHelp: true, HideVersion: true, DisableSliceFlagSeparator: true, Writer: io.Discard, ErrWriter: io.Discard,
		ExitErrHandler: func(*cli.Context, error) {},
		OnUsageError:   func(_ *cli.Context, err error, _ bool) error { return usageError("%v", err) },
	}
	return parser.Run(slices.Concat([]string{"lineal"}, l.flags, []string{"--"}, l.args))
}

// start runs the command, once its flags are parsed.
func (a *app) start(c *cli.Context) error {
	a.json = c.Bool("json")
	for _, f := range a.command.flags {
		if f, ok := f.(choice); ok {
			if err := f.settle(c); err != nil {
				return err
			}
		}
	}
	if c.IsSet("remote") && c.String("remote") == "" {
		return usageError("--remote is empty")
	}
	if c.IsSet("C") {
		if err := enter(c.String("C")); err != nil {
			return err
		}
	}
	return a.command.run(a, c)
}

func enter(dir string) error {
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.Chdir(dir)
	}
	if err != nil {
		return fmt.Errorf("-C: %w", err)
	}
	return os.Setenv("PWD", dir)
}
