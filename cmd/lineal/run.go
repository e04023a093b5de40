package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/term"
	"lineal/lineage"
	"lineal/lineage/openlineage"
	"lineal/repro"
	"lineal/snapshot"
)

func runCommand() *command {
	return &command{
		name: "run", args: "[FLAGS] -- COMMAND...", summary: "run a command, and record what it used and made",
		details: `On Linux it needs no flags: it sees each file that the command reads and writes,
and stores the inputs, code, environment, outputs and log. Elsewhere, declare the
inputs with -i. The command keeps its terminal and signals, and its exit status is
lineal's. Flags that take a path, a parameter or a variable may be repeated.`,
		example: "lineal run -- python3 train.py --depth 3",
		flags: []cli.Flag{
			&cli.StringFlag{Name: "job", Aliases: []string{"n"}, Usage: "the name `JOB` that repeated runs share (default: the script's)"},
			repeated("input", "i", "the command reads `PATH`; it is committed if it has changed"),
			repeated("output", "o", "the command writes `PATH`, which may be a quoted pattern"),
			repeated("model", "", "the output `PATH` is a model"),
			repeated("metrics", "", "the output `FILE` holds metrics, as JSON, JSON Lines, CSV or name: value"),
			repeated("predictions", "", "the output `FILE` is a table of predictions, for audit --prediction"),
			keyFlag("the column `COL` has each prediction's id"),
			repeated("param", "p", "record `K=V`; {K} in the command and paths, and $LINEAL_PARAM_K, give V"),
			repeated("variable", "e", "record the variable `VAR`, which the code does not name"),
			repeated("secret", "", "mask the value of the variable `VAR` wherever it shows"),
			repeated("capture", "", "store all of `PATH`, an input outside the workspace"),
			&cli.StringFlag{Name: "group", Usage: "count as one run with the other processes given this `ID`"},
			&cli.BoolFlag{Name: "no-trace", EnvVars: []string{"LINEAL_NO_TRACE"}, Usage: "go by declarations, and by what changes in the workspace"},
			&cli.StringFlag{Name: "max-output", Usage: "only hash undeclared outputs past `SIZE` (default: 1GiB)"},
			&cli.StringFlag{Name: "max-outside", Usage: "only hash what is read outside the workspace past `SIZE` (default: 1GiB)"},
			&cli.StringFlag{Name: "finish", Usage: "run nothing, and complete the record of `RUN`, which could not be stored"},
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
	if c.IsSet("finish") {
		return a.finish(c.String("finish"))
	}
	spec, err := a.spec(c)
	if err != nil {
		return err
	}
	w, err := a.workspace()
	if err != nil {
		return err
	}
	events := a.announce(w, &spec.Console)
	defer events.Close()
	r, err := repro.Record(a.ctx, w, spec)
	if r == nil {
		return err
	}
	events.Tell(a.ctx, r.ID)
	for i := 0; i < len(r.Outputs) && spec.Key != nil; i++ {
		if v, err := w.Version(a.ctx, r.Outputs[i].Version); err == nil && v.Kind == "predictions" {
			a.checkKey(w.Repository, v)
		}
	}
	return withStatusOf(r, errors.Join(err, a.answer(r, func() { a.printRun(r) })))
}

// announce tells an OpenLineage endpoint, if one is set, of each run that starts on a
// console. The caller tells it of their ends.
func (a *app) announce(w *snapshot.Workspace, console *repro.Console) *openlineage.Sender {
	events, starting := openlineage.NewSender(w), console.Starting
	console.Starting = func(r *repro.Run) { starting(r); events.Tell(a.ctx, r.ID) }
	return events
}

// withStatusOf adds the exit status of a run's command to an error, which may be nil.
func withStatusOf(r *repro.Run, err error) error {
	if *r.ExitCode == 0 {
		return err
	} else if err == nil {
		return exitStatus(*r.ExitCode)
	}
	return errors.Join(err, exitStatus(*r.ExitCode))
}

func (a *app) spec(c *cli.Context) (spec repro.Spec, err error) {
	if len(a.child) == 0 {
		return spec, usageError("run needs a command after --")
	}
	spec = repro.Spec{Job: c.String("job"), Command: a.child, Params: map[string]string{}, Group: c.String("group"), Console: a.console()}
	spec.Declarations = repro.Declarations{
		Inputs: c.StringSlice("input"), Outputs: c.StringSlice("output"), Models: c.StringSlice("model"), Metrics: c.StringSlice("metrics"),
		Capture: c.StringSlice("capture"), Variables: c.StringSlice("variable"), Secrets: c.StringSlice("secret"), NoTrace: c.Bool("no-trace"),
		Predictions: c.StringSlice("predictions"), Key: c.StringSlice("key"),
	}
	if c.IsSet("predictions") != c.IsSet("key") {
		return spec, usageError("--predictions FILE and --key COL go together")
	}
	for _, param := range c.StringSlice("param") {
		key, value, ok := strings.Cut(param, "=")
		if _, twice := spec.Params[key]; !ok || twice {
			return spec, usageError("-p takes K=V, once for each K, not %q", param)
		}
		spec.Params[key] = value
	}
	for flag, limit := range map[string]*int64{"max-output": &spec.MaxOutput, "max-outside": &spec.MaxOutside} {
		if !c.IsSet(flag) {
			continue
		}
		bytes, err := sizeIn(c, flag)
		if *limit = cmp.Or(bytes, -1); err != nil {
			return spec, err
		}
	}
	return spec, nil
}

func (a *app) finish(name string) error {
	if len(a.child) > 0 {
		return usageError("--finish runs no command")
	}
	w, err := a.workspace()
	if err != nil {
		return err
	}
	id, err := lineage.FindRun(a.ctx, w.Repository, name)
	if err != nil {
		return err
	}
	r, err := repro.Finish(a.ctx, w, id)
	if r == nil {
		return err
	}
	events := openlineage.NewSender(w)
	defer events.Close()
	events.Tell(a.ctx, r.ID)
	return errors.Join(err, a.answer(r, func() { a.printRun(r) }))
}

// printRun sums a run up among the notices, since standard output is its command's.
func (a *app) printRun(r *repro.Run) {
	a.notices.Line("%s %s", a.notices.Paint(term.Bold, r), ending(r, a.notices.Paint))
	line := func(label string, items []any) {
		const shown = 10
		if len(items) > shown {
			items = append(items[:shown], fmt.Sprintf("and %d more", len(items)-shown))
		}
		for _, item := range items {
			a.notices.Line("  %s %v", a.notices.Paint(term.Dim, label), item)
		}
	}
	line("read ", append(each(r.Inputs, func(in repro.Input) any {
		if in.Committed {
			return inputText(in) + ", committed as it was found"
		}
		return inputText(in)
	}), each(r.Upstream, func(from lineage.Published) any { return from })...))
	line("wrote", each(r.Outputs, outputText))
	if len(r.Metrics) > 0 {
		a.notices.Line("  %s", metrics(r))
	}
}

func inputText(in repro.Input) string {
	text := placed(in.Dataset+"@"+in.Version.Short(), in.Source)
	if in.Appended {
		text += " (only appended to)"
	} else if !in.Listing.IsZero() {
		text += " (" + count(in.Read, "file") + ")"
	}
	return text
}

func outputText(out repro.Output) any { return placed(out.Dataset+"@"+out.Version.Short(), out.Source) }

func placed(ref, source string) string {
	if source != "" {
		return ref + " at " + source
	}
	return ref
}

func (a *app) ending(r *repro.Run) term.Text { return ending(r, a.out.Paint) }

func ending(r *repro.Run, paint func(term.Style, any) term.Text) term.Text {
	switch {
	case r.Reported != nil && r.Status != lineage.Unfinished:
		return term.Join(" after ", term.Sprintf("%s", r.Status), term.Escape(took(r)))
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
