package main

import (
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/inspect"
	"lineal/cmd/lineal/internal/term"
	"lineal/repro"
	"lineal/snapshot"
)

func statusCommand() *command {
	return &command{
		name: "status", args: "[DATASET...]", most: many, summary: "show changed datasets, stale outputs and unpushed work",
		details: "It does not use the network.",
		example: "lineal status --exit-code",
		flags:   []cli.Flag{exitCodeFlag("a dataset is modified, missing or stale")},
		run:     (*app).status,
	}
}

func (a *app) status(c *cli.Context) error {
	w, err := a.workspace()
	if err != nil {
		return err
	}
	names := c.Args().Slice()
	for i := 0; i < len(names) && err == nil; i++ {
		names[i], err = w.Dataset(a.ctx, names[i])
	}
	if len(names) == 0 {
		names, err = w.Datasets(a.ctx)
	}
	if err != nil {
		return err
	}
	statuses := make([]*snapshot.DatasetStatus, len(names))
	for i, name := range names {
		if statuses[i], err = w.Status(a.ctx, name); err != nil {
			return err
		}
	}
	stale, err := repro.Stale(a.ctx, w, statuses)
	if err != nil {
		return err
	}
	var table term.Table
	var notes []string
	datasets, changed := []object{}, len(stale) > 0
	for _, st := range statuses {
		if st.State == snapshot.Absent && c.NArg() == 0 && repro.IsCaptured(st.Tip) {
			continue
		}
		changed = changed || st.State == snapshot.Modified || st.State == snapshot.Missing
		datasets = append(datasets, statusJSON(st))
		table.Add(a.out.Paint(term.Bold, st.Dataset), st.Branch, a.describe(st))
		for _, ref := range st.Diverged {
			notes = append(notes, fmt.Sprintf("%v; to end that: %s", &snapshot.DivergedError{Ref: ref}, toEnd(ref)))
		}
	}
	remotes, err := w.Remotes()
	if err != nil {
		return err
	}
	unpushed := []object{}
	for _, remote := range remotes {
		counts, err := w.Unpushed(a.ctx, remote)
		if err != nil {
			return err
		}
		if records(counts) != "" {
			unpushed = append(unpushed, recordsJSON(remote.Name, counts))
			notes = append(notes, fmt.Sprintf("not pushed to %s: %s", remote.Name, records(counts)))
		}
	}
	err = a.answer(object{"datasets": datasets, "changed": changed, "stale": list(each(stale, stepJSON)), "unpushed": unpushed}, func() {
		if a.out.Table(table); len(names) == 0 {
			a.out.Line("no datasets yet; to make one: lineal commit PATH")
		}
		for _, step := range stale {
			a.printStep(step)
		}
		for _, note := range notes {
			a.out.Line("%s", a.out.Paint(term.Yellow, note))
		}
		if len(stale) > 0 {
			a.hint("lineal update runs what is stale")
		}
	})
	return noUnless(!changed || !c.Bool("exit-code"), err)
}

func statusJSON(st *snapshot.DatasetStatus) object {
	c := inspect.ChangesOf(st.Changes, st.Dataset)
	doc := object{"added": c.Added, "removed": c.Removed, "modified": c.Modified, "renamed": c.Renamed}
	doc["dataset"], doc["state"], doc["branch"], doc["version"], doc["tip"] = st.Dataset, st.State, st.Branch, nil, nil
	if st.Version != nil {
		doc["version"] = st.Version.ID
	}
	if st.Tip != nil {
		doc["tip"] = st.Tip.ID
	}
	doc["diverged"], doc["holds_erased"] = refsJSON(st.Diverged), st.HoldsErased
	return doc
}

func (a *app) describe(st *snapshot.DatasetStatus) term.Text {
	restore := "lineal restore " + term.Quote(st.Dataset)
	if mark := a.out.Paint(term.Red, "holds erased content"); st.HoldsErased && st.State == snapshot.Modified {
		return term.Join(": ", term.Sprintf("%s, and %s", mark, a.out.Paint(term.Red, "modified")), term.Escape(summarise(st.Changes)))
	} else if st.HoldsErased {
		return term.Sprintf("%s at %s; to take it out: %s", mark, st.Version.ID.Short(), restore)
	}
	switch st.State {
	case snapshot.Clean:
		return term.Sprintf("%s at %s", a.out.Paint(term.Green, "clean"), st.Version.ID.Short())
	case snapshot.Other:
		at := term.Sprintf("at %s", st.Version.ID.Short())
		if st.Version.Standing != snapshot.Good {
			at += term.Sprintf(" (%s)", st.Version.Standing)
		}
		if st.Tip == nil {
			return a.out.Paint(term.Yellow, at)
		}
		return term.Sprintf("%s; for %s: %s; to stay here: lineal commit %s", a.out.Paint(term.Yellow, at), st.Tip.ID.Short(), restore, term.Quote(st.Dataset))
	case snapshot.Redacted:
		at := term.Sprintf("%s at %s", a.out.Paint(term.Yellow, "redacted"), st.Version.ID.Short())
		if st.Tip != nil && st.Tip.ID != st.Version.ID {
			at += term.Sprintf("; for %s: %s", st.Tip.ID.Short(), restore)
		}
		return at
	case snapshot.Modified:
		return term.Join(": ", a.out.Paint(term.Red, "modified"), term.Escape(summarise(st.Changes)))
	case snapshot.Partial:
		return term.Sprintf("%s; for all of it: %s", a.out.Paint(term.Yellow, "restored in part"), restore)
	case snapshot.Missing:
		return term.Sprintf("%s; to bring it back: %s", a.out.Paint(term.Red, "missing"), restore)
	}
	return a.out.Paint(term.Dim, "not restored")
}

func summarise(c *snapshot.Changes) string {
	if c.Count() == 1 && len(c.Modified) == 1 && c.Modified[0] == "" {
		return ""
	}
	var parts []string
	for i, n := range []int{len(c.Added), len(c.Removed), len(c.Modified), len(c.Renamed)} {
		if n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", []string{"added", "removed", "changed", "renamed"}[i]))
		}
	}
	return strings.Join(parts, ", ")
}
