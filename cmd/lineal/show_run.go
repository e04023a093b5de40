package main

import (
	"fmt"
	"strings"

	"lineal/cmd/lineal/internal/inspect"
	"lineal/cmd/lineal/internal/term"
	"lineal/lineage"
	"lineal/repro"
	"lineal/snapshot"
)

func (a *app) showRun(repo *snapshot.Repository, r *repro.Run) error {
	doc, err := inspect.RunOf(a.ctx, repo, r)
	if r = doc.Run; err != nil {
		return err
	}
	return a.answer(doc, func() {
		f := a.runFacts(r, doc.Software, doc.Repeats)
		f.add("inputs", each(r.Inputs, func(in repro.Input) any { return inputText(in) })...)
		f.add("upstream", each(r.Upstream, func(from lineage.Published) any { return from })...)
		f.add("outputs", each(r.Outputs, outputText)...)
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
	if r.Reported == nil {
		f.add("started", fmt.Sprintf("%s by %s on %s", when(r.Started), r.Author, r.Host))
	} else {
		f.add("started", fmt.Sprintf("%s by %s", when(r.Started), r.Author))
		f.add("reported", fmt.Sprintf("by %s, as %s", r.Reported.Tool, r.Reported.Name))
		f.add("tags", pairs(r.Reported.Tags))
	}
	if f.add("command", term.Quote(r.Command...)); r.Dir != "." {
		f.add("folder", r.Dir)
	}
	f.add("params", pairs(r.Params))
	f.add("variables", pairs(r.Variables))
	f.add("metrics", metrics(r))
	if len(r.Members) > 0 {
		f.add("group", fmt.Sprintf("%s: %v", r.Group, each(r.Members, func(id snapshot.ID) any { return id.Short() })))
	}
	if f.add("network", strings.Join(r.Hosts, ", ")); r.Untraced != "" {
		f.add("untraced", r.Untraced)
	}
	code := r.Code.ID.Short() + ": " + extent(r.Code)
	if r.Reported != nil && r.Code.Files == 0 {
		code = "not kept"
	}
	if r.Git != nil && r.Git.Commit != "" {
		if code += "; git " + r.Git.Commit[:min(len(r.Git.Commit), 10)]; r.Git.Dirty {
			code += " with uncommitted changes"
		}
	}
	f.add("code", code)
	if r.Reported == nil {
		f.add("env", r.Env.Short()+": "+software.Summary())
	}
	f.add("machine", r.Machine.Summary())
	if !r.Replays.IsZero() {
		f.add("replays", term.Sprintf("run %s: %s", r.Replays.Short(), a.verdict(r.Verdict)))
		f.add("sandbox", r.Sandbox)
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

func (a *app) showFiles(repo *snapshot.Repository, r *repro.Run) error {
	whole, err := r.Whole(a.ctx, repo)
	if err != nil {
		return err
	}
	files, err := whole.Files(a.ctx, repo)
	if err != nil {
		return err
	}
	return a.answer(object{"run": whole.ID, "files": list(files), "complete": !whole.Blind}, func() {
		for _, f := range files {
			if f.ID.IsZero() || f.Use == repro.Code {
				a.out.Line("%s\t%s", f.Use, f.Path)
			} else {
				a.out.Line("%s\t%s\t%s\t%s", f.Use, f.Path, size(f.Size), f.ID)
			}
		}
		if whole.Blind {
			a.warn("it may have used other files unseen; lineal show says why")
		}
	})
}
