package main

import (
	"errors"
	"os"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/term"
	"lineal/lineage"
	"lineal/lineage/openlineage"
	"lineal/repro"
)

func repeated(name, alias, usage string) cli.Flag {
	f := &cli.StringSliceFlag{Name: name, Usage: usage, KeepSpace: true}
	if alias != "" {
		f.Aliases = []string{alias}
	}
	return f
}

func runCommand() *command {
	return &command{
		name: "run", args: "[FLAGS] -- COMMAND...", summary: "run a command, and record what it used and made",
		details: `First it stores the inputs, the code and the environment; afterwards the outputs
and the log. The code is the workspace less datasets, ignored files, caches,
virtual environments, secrets and files over 32 MiB. The command keeps its
terminal and signals, and its exit status is lineal's. Flags that take a path or
a parameter may be repeated.`,
		example: "lineal run -n train -i data/clean.csv --model model.json --metrics metrics.json \\\n    -p depth=3 -- python3 train.py {depth}",
		flags: []cli.Flag{
			&cli.StringFlag{Name: "job", Aliases: []string{"n"}, Usage: "the `NAME` that repeated runs share (default: the script's)"},
			repeated("input", "i", "the command reads `PATH`; it is committed if it has changed"),
			repeated("output", "o", "the command writes `PATH`, which may be a quoted pattern"),
			repeated("model", "", "the output `PATH` is a model"),
			repeated("metrics", "", "the output `FILE` holds metrics, as JSON, JSON Lines, CSV or name: value"),
			repeated("param", "p", "record `K=V`; {K} in the command and paths, and $LINEAL_PARAM_K, give V"),
		},
		run: (*app).run,
	}
}

// console gives a command this process's streams, but under --json keeps its output
// apart from the result.
func (a *app) console() repro.Console {
	console := repro.Console{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Starting: func(*repro.Run) { a.childStarted.Store(true) }}
	if a.json {
		console.Stdout = os.Stderr
	}
	return console
}

func (a *app) run(c *cli.Context) error {
	if len(a.child) == 0 {
		return usageError("run needs a command after --")
	}
	spec := repro.Spec{
		Job: c.String("job"), Command: a.child, Params: map[string]string{}, Console: a.console(),
		Inputs: c.StringSlice("input"), Outputs: c.StringSlice("output"), Models: c.StringSlice("model"), Metrics: c.StringSlice("metrics"),
	}
	for _, param := range c.StringSlice("param") {
		key, value, ok := strings.Cut(param, "=")
		if _, twice := spec.Params[key]; !ok || twice {
			return usageError("-p takes K=V, once for each K, not %q", param)
		}
		spec.Params[key] = value
	}
	w, err := a.workspace()
	if err != nil {
		return err
	}
	events, starting := openlineage.NewSender(w), spec.Starting
	defer events.Close()
	spec.Starting = func(r *repro.Run) { starting(r); events.Tell(a.ctx, r.ID) }
	r, err := repro.Record(a.ctx, w, spec)
	if r == nil {
		return err
	}
	events.Tell(a.ctx, r.ID)
	// Standard output is the command's.
	err = errors.Join(err, a.answer(r, func() {
		a.notices.Line("%s %s", a.notices.Paint(term.Bold, r), ending(r, a.notices.Paint))
		for _, in := range r.Inputs {
			if in.Committed {
				a.notices.Line("  %s@%s (an input, committed as it was found)", in.Dataset, in.Version.Short())
			}
		}
		for _, out := range r.Outputs {
			a.notices.Line("  %s@%s", out.Dataset, out.Version.Short())
		}
		if len(r.Metrics) > 0 {
			a.notices.Line("  %s", pairs(r.Metrics))
		}
	}))
	if *r.ExitCode == 0 {
		return err
	} else if err == nil {
		return exitStatus(*r.ExitCode)
	}
	return errors.Join(err, exitStatus(*r.ExitCode))
}

func (a *app) ending(r *repro.Run) term.Text { return ending(r, a.out.Paint) }

func ending(r *repro.Run, paint func(term.Style, any) term.Text) term.Text {
	switch {
	case r.Status == lineage.Unfinished || r.ExitCode == nil:
		return paint(term.Yellow, "unfinished")
	case r.Status == lineage.Succeeded:
		return term.Sprintf("%s in %s", paint(term.Green, r.Status), took(r))
	}
	return term.Sprintf("%s after %s, with exit status %d", paint(term.Red, r.Status), took(r), *r.ExitCode)
}

func took(r *repro.Run) string {
	if r.Ended.IsZero() {
		return ""
	}
	d := r.Ended.Sub(r.Started)
	if d < 10*time.Second {
		return d.Round(time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}
