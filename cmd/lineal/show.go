package main

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/term"
	"lineal/lineage"
	"lineal/repro"
	"lineal/snapshot"
)

func showCommand() *command {
	return &command{
		name: "show", args: "REF|RUN|NAME", least: 1, most: 1, summary: "describe a version, a run, or an outside asset or job",
		example: "lineal show last --log",
		flags:   []cli.Flag{&cli.BoolFlag{Name: "log", Usage: "print what the run's command printed"}, namespaceFlag(), atFlag(), remoteFlag()},
		run:     (*app).showAny,
	}
}

func (a *app) show(c *cli.Context) error {
	repo, err := a.repository(c)
	if err != nil {
		return err
	}
	name := c.Args().First()
	t, err := repo.Resolve(a.ctx, name)
	id, runErr := lineage.FindRun(a.ctx, repo, name)
	switch {
	case err == nil && runErr == nil && !t.Bare:
		return fmt.Errorf("%w id %s: it could be %s or run %s", snapshot.ErrAmbiguous, name, t.Version, id.Short())
	case err == nil && !c.Bool("log"):
		return a.showVersion(repo, t)
	case err == nil && t.Version.Run.IsZero():
		return fmt.Errorf("no run made %s, so it has no log", t.Version)
	case err == nil:
		id = t.Version.Run
	case !errors.Is(err, snapshot.ErrUnknown):
		return err
	case runErr != nil && (name == "last" || strings.Trim(name, "0123456789abcdef") == ""):
		return runErr
	case runErr != nil:
		return err
	}
	r, err := repro.Load(a.ctx, repo, id)
	if err != nil {
		return err
	}
	if !c.Bool("log") {
		return a.showRun(repo, r)
	}
	if r.Log.IsZero() {
		return fmt.Errorf("%s has no log, since it has not finished", r)
	}
	return a.answerBytes(object{"run": r.ID, "log": r.Log}, "base64", func(w io.Writer) error {
		return repo.WriteFile(a.ctx, a.out.Tame(w), r.Log, "the log of "+r.String())
	})
}

// facts are labelled lines.
type facts struct {
	w     *term.Writer
	table term.Table
}

// add adds a line for each value that is not empty, and labels the first.
func (f *facts) add(label string, values ...any) {
	for _, value := range values {
		if text := term.Sprintf("%v", value); text != "" {
			f.table.Add(f.w.Paint(term.Dim, "  "+label), text)
			label = ""
		}
	}
}

func each[T any](items []T, text func(T) any) (all []any) {
	for _, item := range items {
		all = append(all, text(item))
	}
	return all
}

func (a *app) showVersion(repo *snapshot.Repository, t *snapshot.Target) error {
	refs, err := repo.Refs(a.ctx, t.Version.Dataset)
	if err != nil {
		return err
	}
	d, err := a.detail(repo, t.Version, refs)
	if err != nil {
		return err
	}
	doc := struct {
		*versionJSON
		Inside *fileJSON `json:"file,omitempty"`
	}{versionJSON: d}
	f := facts{w: a.out}
	if t.Path != "" {
		doc.Inside = &fileJSON{Path: t.Path, Node: t.Node, Target: t.Node.Target}
		f.add("path", fmt.Sprintf("%s: %s, %s", t.Path, t.Node.Type, size(t.Node.Size)), t.Node.ID)
	}
	f.add("version", d.Version)
	f.add("snapshot", d.Snapshot)
	f.add("holds", d.Kind+", "+extent(t.Version.Root))
	f.add("made", when(d.Time)+" by "+d.Author)
	if d.Run != nil {
		f.add("run", d.Run.Short())
	}
	f.add("origin", d.Origin)
	f.add("parents", each(d.Parents, func(id snapshot.ID) any { return id.Short() })...)
	f.add("message", each(strings.Split(d.Message, "\n"), func(line string) any { return firstLine(line) })...)
	return a.answer(doc, func() {
		a.out.Line("%s %s", a.out.Paint(term.Bold, t.Version), a.out.Paint(term.Yellow, d.marks()))
		a.out.Table(f.table)
	})
}

func (a *app) showRun(repo *snapshot.Repository, r *repro.Run) error {
	software, err := r.Environment(a.ctx, repo)
	if err != nil {
		return err
	}
	repeats, err := r.Repeats(a.ctx, repo)
	if err != nil {
		return err
	}
	doc := struct {
		*repro.Run
		Software repro.Environment `json:"environment"`
	}{r, software}
	return a.answer(doc, func() {
		f := a.runFacts(r, software, repeats)
		f.add("inputs", each(r.Inputs, func(in repro.Input) any { return in.Dataset + "@" + in.Version.Short() })...)
		f.add("outputs", each(r.Outputs, func(out repro.Output) any { return out.Dataset + "@" + out.Version.Short() })...)
		f.add("drift", drift(r.Drift)...)
		f.add("warnings", each(r.Warnings, func(text string) any { return text })...)
		a.out.Line("%s", a.out.Paint(term.Bold, r))
		a.out.Table(f.table)
	})
}

// runFacts tells of a run, apart from its data.
func (a *app) runFacts(r *repro.Run, software repro.Environment, repeats []*repro.Run) *facts {
	f := &facts{w: a.out}
	f.add("status", a.ending(r))
	f.add("started", fmt.Sprintf("%s by %s on %s", when(r.Started), r.Author, r.Host))
	if f.add("command", term.Quote(r.Command...)); r.Dir != "." {
		f.add("folder", r.Dir)
	}
	f.add("params", pairs(r.Params))
	f.add("metrics", pairs(r.Metrics))
	code := r.Code.ID.Short() + ": " + extent(r.Code)
	if r.Git != nil && r.Git.Commit != "" {
		if code += "; git " + r.Git.Commit[:min(len(r.Git.Commit), 10)]; r.Git.Dirty {
			code += " with uncommitted changes"
		}
	}
	f.add("code", code)
	f.add("env", r.Env.Short()+": "+software.Summary())
	f.add("machine", r.Machine.Summary())
	if !r.Replays.IsZero() {
		f.add("replays", term.Sprintf("run %s: %s", r.Replays.Short(), a.verdict(r.Verdict)))
	}
	if len(repeats) > 0 {
		verdicts := map[string]int{}
		for _, repeat := range repeats {
			verdicts[string(repeat.Verdict)]++
		}
		last := repeats[len(repeats)-1]
		text := term.Sprintf("%s on %s by %s", a.verdict(last.Verdict), when(last.Started), last.Author)
		if len(repeats) > 1 {
			text += term.Sprintf("; in all, %s", pairs(verdicts))
		}
		f.add("replayed", text)
	}
	return f
}
