package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"
)

type options struct {
	workloads, tools, steps []string
	checks                  []string
	scale                   float64
	repeats                 int
	delay, patience         time.Duration
	rate                    float64 // MiB/s
	lineal, dir             string
	json, svg, from         string
	resume                  bool
}

func parseOptions(args []string, usage io.Writer) (*options, error) {
	o := new(options)
	flags := flag.NewFlagSet("lineal-bench", flag.ContinueOnError)
	flags.SetOutput(usage)
	choose(flags, &o.workloads, "workloads", workloadNames())
	choose(flags, &o.tools, "tools", toolNames())
	choose(flags, &o.steps, "steps", stepNames())
	choose(flags, &o.checks, "checks", checkNames())
	flags.Lookup("checks").Usage, o.checks = "in place of the steps, time lineal at start-up and at other sizes: `names` among "+strings.Join(checkNames(), ","), nil
	flags.Float64Var(&o.scale, "scale", 1, "multiply each workload's size by this `factor`")
	flags.IntVar(&o.repeats, "repeats", 3, "time each step this many `times`")
	flags.DurationVar(&o.delay, "delay", 30*time.Millisecond, "what the far link adds to each request")
	flags.DurationVar(&o.patience, "patience", 0, "do not repeat a peer's trial that took longer than this (default: repeat all)")
	flags.Float64Var(&o.rate, "rate", 50, "the far link's cap on each connection, in `MiB/s`")
	flags.StringVar(&o.lineal, "lineal", "", "time this `program` (default: build ./cmd/lineal)")
	flags.StringVar(&o.dir, "dir", "", "work under this `folder`, on the disk to measure (default: the temporary folder)")
	flags.StringVar(&o.json, "json", "", "write every sample and verdict to this `file`, after each trial or figure of a check")
	flags.BoolVar(&o.resume, "resume", false, "keep the samples of steps that the -json file has, and time only those that it lacks")
	flags.StringVar(&o.svg, "svg", "", "draw the chart in this `file`")
	flags.StringVar(&o.from, "from", "", "time nothing, and report on these `files` from earlier runs with -json, each of other workloads")
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	switch {
	case flags.NArg() > 0:
		return nil, fmt.Errorf("unexpected argument %q", flags.Arg(0))
	case !(o.scale > 0) || math.IsInf(o.scale, 0):
		return nil, errors.New("-scale must be a number above zero")
	case o.repeats < 1:
		return nil, errors.New("-repeats must be at least 1")
	case !(o.rate > 0) || math.IsInf(o.rate, 0):
		return nil, errors.New("-rate must be a number above zero")
	case o.resume && (o.json == "" || o.checks != nil):
		return nil, errors.New("-resume needs -json, and does not apply to -checks")
	case o.delay < 0:
		return nil, errors.New("-delay must not be negative")
	}
	return o, nil
}

// choose defines a flag that picks some of all, and by default every one.
func choose(flags *flag.FlagSet, chosen *[]string, name string, all []string) {
	*chosen = all
	list := strings.Join(all, ",")
	flags.Func(name, "comma-separated `names` (default "+list+")", func(value string) error {
		*chosen = strings.Split(value, ",")
		for _, choice := range *chosen {
			if !slices.Contains(all, choice) {
				return fmt.Errorf("%q is not one of %s", choice, list)
			}
		}
		return nil
	})
}
