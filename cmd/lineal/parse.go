package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
	"github.com/xrash/smetrics"
)

// A line is a command line, sorted into the one order that the parser takes: that stops looking
// for flags at the first argument, and refuses a flag under two of its names.
type line struct {
	command *command
	// flags are each --NAME or --NAME=VALUE.
	flags, args []string
	// child is the command of a run, and is not nil once that has begun.
	child []string
	// literal is set after "--", and wanting is a flag at the end that lacks its value.
	literal bool
	wanting cli.Flag
}

// parse reads all that it can, and returns the first mistake.
func parse(args []string) (l line, err error) {
	for len(args) > 0 {
		arg := args[0]
		isRun := l.command != nil && l.command.name == "run"
		switch args = args[1:]; {
		case arg == "--" && isRun:
			l.child = append([]string{}, args...)
			return l, err
		case arg == "--":
			l.args, l.literal = append(l.args, args...), true
			return l, err
		case len(arg) > 1 && arg[0] == '-':
			var mistake error
			args, mistake = l.addFlag(arg, args)
			err = cmp.Or(err, mistake)
		case isRun:
			l.child = append([]string{arg}, args...)
			return l, err
		case l.command != nil || err != nil:
			l.args = append(l.args, arg)
		default:
			l.command, err = findCommand(arg)
		}
	}
	return l, err
}

// known returns the flags that may come next.
func (l *line) known() []cli.Flag {
	if l.command == nil {
		return append(commonFlags(), versionFlag(), remoteFlag()) // --remote may come before the command
	}
	return slices.Concat(l.command.flags, commonFlags())
}

// addFlag takes a flag and its value, and returns the rest of the arguments.
func (l *line) addFlag(arg string, rest []string) ([]string, error) {
	name, value, hasValue := strings.Cut(arg, "=")
	f := findFlag(l.known(), name)
	if f == nil {
		var names []string
		for _, f := range l.known() {
			names = append(names, dashed(f.Names()[0]))
		}
		return rest, usageError("there is no flag %s here%s", name, didYouMean(name, names))
	}
	if f.(cli.DocGenerationFlag).TakesValue() && !hasValue {
		if len(rest) == 0 {
			l.wanting = f
		}
		if len(rest) == 0 || rest[0] == "--" {
			return rest, usageError("%s needs a value", arg)
		}
		value, hasValue, rest = rest[0], true, rest[1:]
	}
	if name = "--" + f.Names()[0]; hasValue {
		name += "=" + value
	}
	l.flags = append(l.flags, name)
	return rest, nil
}

func (l *line) has(flag string) bool { return slices.Contains(l.flags, "--"+flag) }

// value returns the last that a flag was given.
func (l *line) value(flag string) (string, bool) {
	for _, f := range slices.Backward(l.flags) {
		if value, ok := strings.CutPrefix(f, "--"+flag+"="); ok {
			return value, true
		}
	}
	return "", false
}

// didYouMean ends a message with the name that is nearest to a mistyped one, if any is near.
func didYouMean(typed string, names []string) (question string) {
	distance := min(3, len(strings.TrimLeft(typed, "-"))-1)
	for _, name := range names {
		if d := smetrics.WagnerFischer(typed[:min(len(typed), 40)], name, 1, 1, 1); d < distance {
			question, distance = "; did you mean "+name+"?", d
		}
	}
	return question
}
