package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"time"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/term"
	"lineal/lineage"
	"lineal/lineage/rows"
	"lineal/snapshot"
)

func journalCommand() *command {
	return &command{
		name: "journal", summary: "list every operation, who did it and when",
		details: "The newest is first. Authors and times are as each writer gave them.",
		example: "lineal journal --remote origin -n 20",
		flags:   []cli.Flag{limitFlag("operations", 0), remoteFlag()},
		run:     (*app).journal,
	}
}

type operationJSON struct {
	Record    snapshot.ID   `json:"record"`
	Time      time.Time     `json:"time"`
	Author    string        `json:"author"`
	Operation string        `json:"operation"`
	Subject   string        `json:"subject"`
	Message   string        `json:"message"`
	About     []snapshot.ID `json:"about"`
}

func (a *app) journal(c *cli.Context) error {
	limit, err := bound("limit", c.Int("limit"))
	if err != nil {
		return err
	}
	repo, err := a.repository(c)
	if err != nil {
		return err
	}
	operations := func(yield func(operationJSON, error) bool) {
		for r, err := range repo.Records(a.ctx, "") {
			if err != nil {
				yield(operationJSON{}, err)
				return
			}
			note, err := repo.Note(a.ctx, r.Note)
			op := operationJSON{Record: r.ID, Time: r.Time, Author: note.Author, Message: note.Message, About: list(r.About)}
			op.Operation, op.Subject = a.operation(repo, r)
			if !yield(op, err) {
				return
			}
		}
	}
	return answerList(a, nil, "operations", atMost(limit, operations), func(op operationJSON) {
		a.out.Line("%s  %s  %-8s %s  %s", a.out.Paint(term.Dim, when(op.Time)), op.Author, op.Operation, op.Subject, a.out.Paint(term.Dim, firstLine(op.Message)))
	})
}

// operation says what was done to make a record, and to what.
func (a *app) operation(repo *snapshot.Repository, r *snapshot.Record) (verb, subject string) {
	if v, ok := r.Version(); ok {
		switch {
		case v.Past != nil:
			return "import", fmt.Sprintf("%s from %s", v, v.Past.Tool)
		case !v.Run.IsZero():
			return "output", fmt.Sprintf("%s of run %s", v, v.Run.Short())
		case v.Origin != nil:
			return "import", fmt.Sprintf("%s from %s", v, v.Origin)
		case len(v.Parents) > 1:
			return "merge", v.String()
		}
		return "commit", v.String()
	}
	if ref, ok := r.Move(); ok && ref.Version.IsZero() {
		return ref.Type(), fmt.Sprintf("%s@%s removed", ref.Dataset, ref.Name)
	} else if ok {
		return ref.Type(), fmt.Sprintf("%s@%s to %s", ref.Dataset, ref.Name, ref.Version.Short())
	}
	if start, ok := lineage.StartOf(r); ok && start.Replays.IsZero() {
		return "run", fmt.Sprintf("%s (%s)", r.ID.Short(), start.Job)
	} else if ok {
		return "repro", fmt.Sprintf("%s of run %s", r.ID.Short(), start.Replays.Short())
	}
	if end, ok := lineage.EndOf(r); ok {
		return "run end", fmt.Sprintf("%s %s", end.Run.Short(), end.Status)
	}
	if verb, subject, ok := lineage.Summarize(r); ok {
		return verb, subject
	}
	if id, ok := rows.TableOf(r); ok {
		if v, err := repo.Version(a.ctx, id); err == nil {
			return r.Kind, v.String()
		}
	}
	if files, dataset := r.Erases(); dataset != "" {
		return "erase", fmt.Sprintf("%s: a row of %s, in %s", r.ID.Short(), dataset, count(files, "file"))
	} else if files > 0 && len(r.About) == 1 {
		return "erase", fmt.Sprintf("restates erasure %s, for %s of this bundle", r.About[0].Short(), count(files, "file"))
	} else if files > 0 {
		return "erase", r.ID.Short() + ": " + count(files, "file")
	}
	if dataset, ok := r.Forgets(); ok {
		return "forget", dataset
	}
	var op snapshot.Operation
	switch {
	case r.Kind == snapshot.KindExpiry:
		if len(r.About) == 1 {
			if v, err := repo.Version(a.ctx, r.About[0]); err == nil {
				return "expire", v.String()
			}
		}
		return "expire", count(len(r.About), "version")
	case r.Kind != snapshot.KindOperation || json.Unmarshal(r.Body, &op) != nil:
		return r.Kind, r.ID.Short()
	case op.Records > 0:
		return op.Name, count(op.Records, "record")
	}
	return cmp.Or(op.Name, r.Kind), count(op.Objects, "object") + " retired"
}
