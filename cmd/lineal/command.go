package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
	"github.com/xrash/smetrics"
)

// A command is one verb of the command line.
type command struct {
	name, summary string
	// args shows the arguments, of which there must be from least to most.
	args        string
	least, most int
	// details is more to say in its help, and example a use of it.
	details, example string
	flags            []cli.Flag
	run              func(*app, *cli.Context) error
}

// many is the most arguments of a command that takes any number.
const many = 1 << 30

type group struct {
	title    string
	commands []*command
}

func commands() []group {
	return []group{
		{"Data", []*command{
			initCommand(), commitCommand(), statusCommand(), logCommand(), lsCommand(), catCommand(), showCommand(),
			diffCommand(), restoreCommand(), tagCommand(), branchCommand(), mergeCommand(), importCommand(),
			profileCommand(), blameCommand(),
		}},
		{"Runs", []*command{runCommand(), runsCommand(), reproCommand(), updateCommand(), whyCommand(), envCommand(), pipeCommand()}},
		{"Lineage", []*command{
			traceCommand(), impactCommand(), pathCommand(), searchCommand(), auditCommand(),
			rowsCommand(), ingestCommand(), aliasCommand(), checkCommand(), skewCommand(), exportCommand(), serveCommand(), demoCommand(),
		}},
		{"Sharing and care", []*command{
			remoteCommand(), cloneCommand(), pushCommand(), pullCommand(), verifyCommand(), journalCommand(), expireCommand(), gcCommand(), eraseCommand(),
		}},
	}
}

func commonFlags() []cli.Flag {
	return []cli.Flag{
		&cli.BoolFlag{Name: "json", Usage: "print one JSON document, with full ids"},
		&cli.StringFlag{Name: "C", Usage: "run as if started in `DIR`"},
		&cli.BoolFlag{Name: "help", Aliases: []string{"h"}, Usage: "show how to use a command"},
	}
}

func findCommand(name string) (*command, error) {
	nearest, distance := "", 3
	for _, g := range commands() {
		for _, c := range g.commands {
			if c.name == name {
				return c, nil
			}
			if d := smetrics.WagnerFischer(name[:min(len(name), 40)], c.name, 1, 1, 1); d < distance && d < len(name)-1 {
				nearest, distance = c.name, d
			}
		}
	}
	if nearest != "" {
		return nil, usageError("there is no command %q; did you mean %s?", name, nearest)
	}
	return nil, usageError("there is no command %q", name)
}

// dispatch runs the command that the arguments name.
func (a *app) dispatch(args []string) error {
	l, err := a.sort(args)
	switch {
	case l.help:
		return a.help()
	case err != nil:
		return err
	case l.version:
		return a.answer(object{"version": version()}, func() { a.out.Line("lineal %s", version()) })
	case a.command == nil:
		return a.help()
	case len(l.args) < a.command.least:
		return usageError("%s needs more arguments", a.command.name)
	case len(l.args) > a.command.most:
		return usageError("%s does not expect the argument %q", a.command.name, l.args[a.command.most])
	}
	parser := &cli.App{
		Name: a.command.name, Flags: append(a.command.flags, commonFlags()...),
		HideHelp: true, HideVersion: true, DisableSliceFlagSeparator: true, Writer: io.Discard, ErrWriter: io.Discard,
		ExitErrHandler: func(*cli.Context, error) {},
		OnUsageError:   func(_ *cli.Context, err error, _ bool) error { return usageError("%v", err) },
		Action: func(c *cli.Context) error {
			if a.json = c.Bool("json"); c.IsSet("C") {
				if err := enter(c.String("C")); err != nil {
					return err
				}
			}
			return a.command.run(a, c)
		},
	}
	return parser.Run(slices.Concat([]string{"lineal"}, l.flags, []string{"--"}, l.args))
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

// A line is a command line in the one order that the parser takes: it stops looking
// for flags at the first argument, and refuses a flag under two of its names.
type line struct {
	flags, args   []string
	help, version bool
}

func (a *app) sort(args []string) (l line, err error) {
	known := append(commonFlags(), remoteFlag()) // it may come before the command
	fail := func(failure error) {
		if err == nil {
			err = failure
		}
	}
	for len(args) > 0 {
		arg := args[0]
		isRun := a.command != nil && a.command.name == "run"
		switch args = args[1:]; {
		case arg == "--" && isRun:
			a.child = args
			return l, err
		case arg == "--":
			l.args = append(l.args, args...)
			return l, err
		case len(arg) > 1 && arg[0] == '-':
			args = l.addFlag(known, arg, args, fail)
			a.json = a.json || arg == "--json"
		case isRun:
			a.child = append([]string{arg}, args...)
			return l, err
		case a.command != nil || err != nil:
			l.args = append(l.args, arg)
		case arg == "help":
			l.help = true
		default:
			if a.command, err = findCommand(arg); err != nil {
				a.json = slices.Contains(args, "--json") || a.json
				return line{}, err
			}
			known = append(commonFlags(), a.command.flags...)
		}
	}
	return l, err
}

// addFlag takes a flag and its value, and returns the rest of the arguments.
func (l *line) addFlag(known []cli.Flag, arg string, rest []string, fail func(error)) []string {
	name, value, hasValue := strings.Cut(strings.TrimPrefix(arg[1:], "-"), "=")
	i := slices.IndexFunc(known, func(f cli.Flag) bool { return slices.Contains(f.Names(), name) })
	if i < 0 {
		if l.version = arg == "--version"; !l.version {
			fail(usageError("there is no flag %s here", strings.TrimSuffix(arg, "="+value)))
		}
		return rest
	}
	name = known[i].Names()[0]
	if known[i].(cli.DocGenerationFlag).TakesValue() && !hasValue {
		if len(rest) == 0 || rest[0] == "--" {
			fail(usageError("%s needs a value", arg))
			return rest
		}
		value, hasValue, rest = rest[0], true, rest[1:]
	}
	if l.help = l.help || name == "help"; hasValue {
		name += "=" + value
	}
	l.flags = append(l.flags, "--"+name)
	return rest
}
