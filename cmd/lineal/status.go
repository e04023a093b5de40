package main

import (
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/inspect"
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

// A survey is all that status finds.
type survey struct {
	datasets []*snapshot.DatasetStatus
	stale    []*repro.Step
	// locked has the versions in lineal.lock that the files did not come from.
	locked   map[string]snapshot.ID
	unpushed []object
	notes    []string
}

func (s *survey) changed() bool {
	return len(s.stale) > 0 || slices.ContainsFunc(s.datasets, func(st *snapshot.DatasetStatus) bool {
		return st.State == snapshot.Modified || st.State == snapshot.Missing
	})
}

func (a *app) status(c *cli.Context) error {
	w, err := a.workspace()
	if err != nil {
		return err
	}
	s, err := a.survey(w, c.Args().Slice())
	if err != nil {
		return err
	}
	datasets := each(s.datasets, func(st *snapshot.DatasetStatus) object { return statusJSON(st, s.locked[st.Dataset]) })
	doc := object{"datasets": list(datasets), "changed": s.changed(), "stale": list(each(s.stale, stepJSON)), "unpushed": list(s.unpushed)}
	return noUnless(!s.changed() || !c.Bool("exit-code"), a.answer(doc, func() { a.printSurvey(s) }))
}

// survey looks at the named datasets, or at all.
func (a *app) survey(w *snapshot.Workspace, named []string) (s *survey, err error) {
	names := slices.Clone(named)
	for i := 0; i < len(names) && err == nil; i++ {
		names[i], err = w.Dataset(a.ctx, names[i])
	}
	if len(names) == 0 {
		names, err = w.Datasets(a.ctx)
	}
	s = &survey{datasets: make([]*snapshot.DatasetStatus, len(names))}
	for i := 0; i < len(names) && err == nil; i++ {
		s.datasets[i], err = w.Status(a.ctx, names[i])
	}
	if err == nil {
		s.stale, err = repro.Stale(a.ctx, w, s.datasets)
	}
	if err != nil {
		return nil, err
	}
	s.datasets = slices.DeleteFunc(s.datasets, func(st *snapshot.DatasetStatus) bool {
		return st.State == snapshot.Absent && len(named) == 0 && repro.IsCaptured(st.Tip)
	})
	if s.locked, err = w.LockDiffers(a.ctx, s.datasets); err != nil {
		a.warn(err.Error())
	}
	for _, st := range s.datasets {
		for _, ref := range st.Diverged {
			s.notes = append(s.notes, divergence(ref))
		}
		if id, ok := s.locked[st.Dataset]; ok {
			s.notes = append(s.notes, fmt.Sprintf("lineal.lock pins %s@%s, not these files; lineal restore gets that, and lineal restore %s pins these", st.Dataset, id.Short(), a.typed(st.Dataset, "@", st.Version.ID.Short())))
		}
	}
	remotes, err := w.Remotes()
	for _, remote := range remotes {
		counts, err := w.Unpushed(a.ctx, remote)
		if err != nil {
			return nil, err
		}
		if records(counts) != "" {
			s.unpushed = append(s.unpushed, recordsJSON(remote.Name, counts))
			s.notes = append(s.notes, fmt.Sprintf("not pushed to %s: %s", remote.Name, records(counts)))
		}
	}
	return s, err
}

func statusJSON(st *snapshot.DatasetStatus, locked snapshot.ID) object {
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
	doc["locked"], doc["forgotten"] = orNull(locked), st.Forgotten
	return doc
}
