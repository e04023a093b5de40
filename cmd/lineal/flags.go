package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v2"

	"lineal/lineage"
)

func commonFlags() []cli.Flag {
	return []cli.Flag{
		&cli.BoolFlag{Name: "json", Usage: "print one JSON document, with full ids"},
		&cli.StringFlag{Name: "C", Usage: "run as if started in `DIR`"},
		&cli.BoolFlag{Name: "help", Aliases: []string{"h"}, Usage: "show how to use a command"},
	}
}

func versionFlag() cli.Flag {
	return &cli.BoolFlag{Name: "version", Usage: "say which lineal this is"}
}

func repeated(name, alias, usage string) cli.Flag {
	f := &cli.StringSliceFlag{Name: name, Usage: usage, KeepSpace: true}
	if alias != "" {
		f.Aliases = []string{alias}
	}
	return f
}

// A choice is a flag with values that help lists, at the %s in its usage, and completion offers.
type choice struct {
	cli.DocGenerationFlag
	values []string
	// only is set if dispatch refuses any other, and several if commas may join some.
	only, several bool
}

func oneOf(name, usage string, values ...string) choice {
	return choice{DocGenerationFlag: &cli.StringFlag{Name: name, Usage: usage}, values: values, only: true}
}

// suchAs and someOf leave it to the flag's reader to refuse a value.
func suchAs(name, usage string, values ...string) choice {
	return choice{DocGenerationFlag: &cli.StringFlag{Name: name, Usage: usage}, values: values}
}

func someOf(name, usage string, values ...string) choice {
	return choice{DocGenerationFlag: &cli.StringSliceFlag{Name: name, Usage: usage, KeepSpace: true}, values: values, several: true}
}

// orFrom makes a variable the default of a flag from oneOf.
func (c choice) orFrom(variable string) choice {
	c.DocGenerationFlag.(*cli.StringFlag).EnvVars = []string{variable}
	return c
}

func (c choice) GetUsage() string {
	return fmt.Sprintf(c.DocGenerationFlag.GetUsage(), strings.Join(c.values, ", "))
}

// settle refuses a value that is not among the choices, which may be given in any case.
func (c choice) settle(in *cli.Context) error {
	name := c.Names()[0]
	if !c.only || in.String(name) == "" {
		return nil
	}
	if value := strings.ToLower(in.String(name)); slices.Contains(c.values, value) {
		return in.Set(name, value)
	}
	return usageError("--%s takes one of %s, not %q", name, strings.Join(c.values, ", "), in.String(name))
}

// plain returns a flag as the parser knows it.
func plain(f cli.Flag) cli.Flag {
	if c, ok := f.(choice); ok {
		return c.DocGenerationFlag
	}
	return f
}

// findFlag returns the flag that an argument such as --tag or -m names, or nil.
func findFlag(known []cli.Flag, arg string) cli.Flag {
	name := strings.TrimPrefix(strings.TrimPrefix(arg, "-"), "-")
	if i := slices.IndexFunc(known, func(f cli.Flag) bool { return slices.Contains(f.Names(), name) }); i >= 0 {
		return known[i]
	}
	return nil
}

func dashed(name string) string { return "--"[:min(len(name), 2)] + name }

// describe returns a flag's usage, and the word in it that stands for the value, if it takes one.
func describe(f cli.Flag) (value, usage string) {
	usage = f.(cli.DocGenerationFlag).GetUsage()
	if parts := strings.Split(usage, "`"); len(parts) == 3 {
		return parts[1], strings.Join(parts, "")
	}
	return "", usage
}

func remoteFlag() cli.Flag {
	return &cli.StringFlag{Name: "remote", Usage: "work on the remote at `URL`, or of that name, and need no workspace"}
}

func messageFlag() cli.Flag {
	return &cli.StringFlag{Name: "message", Aliases: []string{"m"}, Usage: "say why, in `TEXT`"}
}

func keyFlag(usage string) cli.Flag {
	return &cli.StringSliceFlag{Name: "key", KeepSpace: true, Usage: usage + "; repeat it for several"}
}

// bound reads a flag that is a count, 0 being no bound.
func bound(flag string, n int) (int, error) {
	if n < 0 {
		return 0, usageError("--%s cannot be negative", flag)
	}
	return n, nil
}

// parseAge reads a duration such as 90m or 24h, or a number of days or weeks.
func parseAge(flag, text string) (time.Duration, error) {
	age, ok := lineage.ParseSpan(text)
	if !ok {
		return 0, usageError("--%s takes a length of time such as 12h, 30d or 8w, not %q", flag, text)
	}
	return age, nil
}

// limitFlag is the one bound on a list. A usual of 0 is none.
func limitFlag(things string, usual int) cli.Flag {
	usage := "list at most `N` " + things
	if usual > 0 {
		usage += fmt.Sprintf("; 0 lifts the limit (default: %d)", usual)
	}
	return &cli.IntFlag{Name: "limit", Aliases: []string{"n"}, Usage: usage}
}

func exitCodeFlag(when string) cli.Flag {
	return &cli.BoolFlag{Name: "exit-code", Usage: "exit with 3 if " + when}
}

func yesFlag(usage string) cli.Flag {
	return &cli.BoolFlag{Name: "yes", Aliases: []string{"y"}, Usage: usage + " without asking"}
}

// sizeIn reads a flag that is a number of bytes, perhaps with a unit.
func sizeIn(c *cli.Context, flag string) (int64, error) {
	bytes, err := humanize.ParseBytes(c.String(flag))
	if err != nil {
		return 0, usageError("--%s takes a size such as 500MB or 20GiB, not %q", flag, c.String(flag))
	}
	return int64(min(bytes, math.MaxInt64)), nil
}

// firstSet returns the name of the first of some flags that was given.
func firstSet(c *cli.Context, flags []cli.Flag) (name string, ok bool) {
	for _, f := range flags {
		if name = f.Names()[0]; c.IsSet(name) {
			return name, true
		}
	}
	return "", false
}
