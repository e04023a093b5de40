package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/term"
	"lineal/repro"
	"lineal/repro/audit/bundle"
	"lineal/snapshot"
)

func reproCommand() *command {
	return &command{
		name: "repro", args: "RUN|FILE|REF|BUNDLE", least: 1, most: 1, summary: "replay a run in a fresh folder, and judge the result",
		details: `A file or ref stands for the run that made it. The recorded code, inputs and
variables run in a sandbox, in the recorded environment, which is built if it is
not here. What still differs is listed as drift. The exit status is 3 unless the
outputs are identical, or equivalent within --tolerance. A bundle from audit
--with-data is replayed with no repository.`,
		example: "lineal repro model.json --remote s3://bucket/project",
		flags: append([]cli.Flag{
			&cli.StringFlag{Name: "to", Usage: "replay in the new or empty folder `DIR`, and keep it"},
			&cli.Float64Flag{Name: "tolerance", Usage: "accept numbers that differ by up to `X`, or that share of their size"},
			&cli.IntFlag{Name: "repeat", Usage: "replay `N` times, and measure the run's own noise"},
			&cli.BoolFlag{Name: "deep", Usage: "replay the whole chain from its sources, and name the first step that departs"},
			&cli.BoolFlag{Name: "no-record", Usage: "leave the repository as it is"},
			publicKeyFlag(),
		}, replayFlags()...),
		run: (*app).repro,
	}
}

func replayFlags() []cli.Flag {
	return []cli.Flag{
		&cli.BoolFlag{Name: "keep-env", Usage: "use the present environment, however it differs"},
		&cli.BoolFlag{Name: "network", Usage: "let the command use the network"},
		oneOf("sandbox", "the strongest `KIND` to try: %s", string(repro.Namespaces), string(repro.Landlock), string(repro.NoSandbox)).orFrom("LINEAL_SANDBOX"),
		yesFlag("run someone else's command"),
		&cli.BoolFlag{Name: "force", Usage: "without namespaces, replay code that names the workspace by its absolute path"},
		remoteFlag(),
	}
}

var errUnconfined = errors.New("someone else recorded that command, and there is no sandbox to run it in")

// approve shows a recorded command, and asks before running one of someone else's. Away
// from a terminal that needs --yes, unless it is confined.
func (a *app) approve(c *cli.Context, repo *snapshot.Repository, doing string, r *repro.Run, confined bool) error {
	a.notices.Line("%s %s of %s: %s", doing, r, when(r.Started), a.notices.Paint(term.Bold, term.Quote(r.Command...)))
	// Anyone can make a bundle that claims any author.
	if r.Author == repo.Options().Author() && !bundle.Is(repo.String()) {
		return nil
	}
	if len(r.Variables) > 0 {
		a.notices.Line("  with %s", pairs(r.Variables))
	}
	switch {
	case atTerminal() || c.Bool("yes"):
		return a.confirm(c, r.Author+" recorded this command. Run it?")
	case confined:
		return nil
	}
	return errUnconfined
}

// replayOptions checks the flags before it opens the repository.
func (a *app) replayOptions(c *cli.Context, open func(*cli.Context) (*snapshot.Repository, error)) (*snapshot.Repository, repro.ReplayOptions, error) {
	opts := repro.ReplayOptions{
		To: c.String("to"), Sandbox: repro.Sandbox(c.String("sandbox")), Network: c.Bool("network"), Force: c.Bool("force"), KeepEnv: c.Bool("keep-env"),
		Tolerance: c.Float64("tolerance"), Repeat: c.Int("repeat"), Deep: c.Bool("deep"), Console: a.console(),
		Progress: func(text string) { a.notices.Line("%s", text) },
	}
	if !(opts.Tolerance >= 0) || math.IsInf(opts.Tolerance, 0) || c.IsSet("repeat") && opts.Repeat < 2 {
		return nil, opts, usageError("--tolerance takes a number from 0 up, and --repeat one from 2 up")
	}
	repo, err := open(c)
	opts.Approve = func(r *repro.Run, in repro.Sandbox) error {
		return a.approve(c, repo, "replaying", r, in != repro.NoSandbox)
	}
	return repo, opts, err
}

func (a *app) repro(c *cli.Context) error {
	var r *repro.Run
	repo, opts, err := a.replayOptions(c, func(c *cli.Context) (repo *snapshot.Repository, err error) {
		if c.IsSet("key") || bundle.Is(c.Args().First()) {
			repo, r, err = a.bundledRun(c)
		} else if repo, err = a.repository(c); err == nil {
			r, err = repro.ToReplay(a.ctx, repo, c.Args().First())
		}
		return repo, err
	})
	if err != nil {
		return err
	}
	opts.Unrecorded = c.Bool("no-record") || bundle.Is(repo.String())
	o, err := repro.Replay(a.ctx, repo, r, opts)
	if err != nil {
		return err
	}
	doc := struct {
		*repro.Outcome
		Run any `json:"run"`
	}{o, orNull(o.Run)}
	switch err = a.answer(doc, func() { a.printOutcomes(repo, o) }); {
	case err != nil || (o.Verdict == repro.Identical || o.Verdict == repro.Equivalent) && o.Departs.IsZero():
		return err
	case o.Interrupted:
		return exitStatus(exitInterrupted)
	}
	return exitStatus(exitNo)
}

func (a *app) printOutcomes(repo *snapshot.Repository, last *repro.Outcome) {
	all := append(slices.Clone(last.Steps), last)
	for _, o := range all {
		a.printOutcome(repo, o)
	}
	for _, o := range all {
		if o.Replays == last.Departs {
			a.out.Line("%s", a.out.Paint(term.Bold, fmt.Sprintf("the first step that departs is run %s (%s)", o.Replays.Short(), o.Job)))
		}
	}
}

func (a *app) printOutcome(repo *snapshot.Repository, o *repro.Outcome) {
	f := facts{w: a.out}
	const shown = 20
	outputs := o.Outputs
	if len(outputs) > shown {
		outputs = slices.DeleteFunc(slices.Clone(outputs), func(j repro.Judgement) bool { return j.Verdict == repro.Identical })
	}
	lines := each(outputs[:min(len(outputs), shown)], a.judgement)
	if rest := len(o.Outputs) - len(lines); rest > 0 {
		lines = append(lines, fmt.Sprintf("%d more; --json lists them", rest))
	}
	f.add("outputs", lines...)
	if o.Noise != nil {
		f.add("noise", noise(o.Noise)...)
	}
	f.add("drift", drift(o.Drift)...)
	f.add("why", each(o.Reasons, func(text string) any { return text })...)
	if f.add("sandbox", o.Sandbox); o.Environment != "" {
		f.add("env", "rebuilt at "+o.Environment)
	}
	if f.add("files", o.Dir); !o.Run.IsZero() && repo.Workspace() == nil {
		f.add("recorded", term.Sprintf("as run %s in %s; --no-record avoids that", o.Run.Short(), repo))
	} else if !o.Run.IsZero() {
		f.add("recorded", "as run "+o.Run.Short())
	}
	a.out.Line("the replay of run %s (%s): %s", o.Replays.Short(), o.Job, a.out.Paint(term.Bold, a.verdict(o.Verdict)))
	a.out.Table(f.table)
}

func (a *app) judgement(j repro.Judgement) any {
	text := term.Sprintf("%s: %s", j.Dataset, a.verdict(j.Verdict))
	switch {
	case j.Extra:
		text += "; the recorded run did not make it"
	case j.Log:
		text = term.Sprintf("%s: %s only in its logs, which do not count", j.Dataset, j.Verdict)
	case j.Count > 0:
		text += term.Sprintf(" in %s: %s", count(j.Count, "file"), strings.Join(j.Paths, ", "))
	}
	if j.As != "" {
		text += term.Sprintf(", as %s", j.As)
	}
	if j.Detail != "" {
		text += term.Sprintf("; %s", j.Detail)
	}
	if j.Tolerance > 0 && j.Verdict == repro.Different {
		text += term.Sprintf("; --tolerance %.0e accepts that", math.Pow(10, math.Ceil(math.Log10(j.Tolerance))))
	}
	return text
}

func noise(n *repro.Noise) []any {
	if n.Steady {
		return []any{fmt.Sprintf("none: %d replays made the same bytes", n.Replays)}
	}
	head := fmt.Sprintf("%d replays differ, and the run recorded no metrics to set against that", n.Replays)
	if n.Within {
		head = fmt.Sprintf("the recorded metrics lie within the noise of %d replays", n.Replays)
	} else if len(n.Metrics) > 0 {
		head = fmt.Sprintf("some recorded metrics lie outside the noise of %d replays", n.Replays)
	}
	return append([]any{head}, each(n.Metrics, func(m repro.MetricNoise) any {
		where := map[bool]string{true: "within", false: "OUTSIDE"}[m.Within]
		return fmt.Sprintf("%s: %s is %s %s to %s (seen: %s to %s)", m.Name, brief(m.Recorded), where, brief(m.Low), brief(m.High), brief(m.Min), brief(m.Max))
	})...)
}

func (a *app) verdict(v repro.Verdict) term.Text {
	switch v {
	case repro.Identical:
		return a.out.Paint(term.Green, v)
	case repro.Equivalent:
		return a.out.Paint(term.Yellow, v)
	}
	return a.out.Paint(term.Red, v)
}

// drift gives a line to each difference, but one to many packages that are only new.
func drift(all []repro.Drift) []any {
	const few = 5
	changes := slices.DeleteFunc(slices.Clone(all), repro.Drift.IsAddition)
	if len(all)-len(changes) <= few {
		changes = all
	}
	lines := each(changes, func(d repro.Drift) any { return d })
	if added := len(all) - len(changes); added > 0 {
		lines = append(lines, count(added, "package")+" that the run did not have; --json lists them")
	}
	return lines
}
