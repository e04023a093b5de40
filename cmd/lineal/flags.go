package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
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
