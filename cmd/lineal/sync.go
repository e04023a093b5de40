package main

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"lineal/snapshot"
)

func cloneCommand() *command {
	return &command{
		name: "clone", args: "URL [DIR]", least: 1, most: 2, summary: "make a workspace from a remote",
		details: "It brings history and lineage. Files come when they are restored or read.",
		example: "lineal clone s3://bucket/project work && lineal -C work restore data/raw",
		run: func(a *app, c *cli.Context) error {
			location, _, _ := strings.Cut(c.Args().First(), "?")
			dir := cmp.Or(c.Args().Get(1), path.Base(filepath.ToSlash(location)))
			found, _ := os.ReadDir(dir)
			w, err := a.keep(snapshot.Clone(a.ctx, c.Args().First(), dir, a.options()))
			if err != nil {
				return err
			}
			datasets, err := w.Datasets(a.ctx)
			if err != nil {
				return err
			}
			return a.answer(object{"workspace": w.Root(), "datasets": list(datasets)}, func() {
				a.out.Line("%s is a workspace with %s", w.Root(), count(len(datasets), "dataset"))
				a.hint("there, lineal ls lists them and lineal restore DATASET fetches the files")
				if len(found) == 0 {
					a.hint("code is not laid out; to carry on from a run: lineal repro RUN --remote URL --to DIR, then lineal clone URL DIR")
				}
			})
		},
	}
}

func syncFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "remote", Usage: "use the remote at `URL`, or of that name, as the argument does"},
		&cli.BoolFlag{Name: "join", Usage: "accept a remote that began as another repository"},
		&cli.BoolFlag{Name: "accept-rewind", Usage: "accept a remote that has lost entries, as after a restored backup"},
	}
}

func syncOptions(c *cli.Context) snapshot.SyncOptions {
	return snapshot.SyncOptions{Remote: cmp.Or(c.Args().First(), c.String("remote")), Join: c.Bool("join"), AcceptRewind: c.Bool("accept-rewind")}
}

func transferJSON(t *snapshot.Transfer) object {
	doc := recordsJSON(t.Remote, t.Records)
	doc["stored_bytes"], doc["diverged"] = t.Bytes, refsJSON(t.Diverged)
	return doc
}

// recordsJSON gives the number of records, and their counts by kind.
func recordsJSON(remote string, byKind map[string]int) object {
	total, counts := 0, object{}
	for kind, n := range byKind {
		total, counts[kind] = total+n, n
	}
	return object{"remote": remote, "records": total, "counts": counts}
}

func pushCommand() *command {
	return &command{
		name: "push", args: "[REMOTE]", most: 1, summary: "send versions and runs to a remote",
		details: "Versions and runs always arrive. If someone else has moved the same branch or\ntag, only that move is held back, and the exit status is 1.",
		example: "lineal push",
		flags:   syncFlags(),
		run: func(a *app, c *cli.Context) error {
			w, err := a.workspace()
			if err != nil {
				return err
			}
			t, err := w.Push(a.ctx, syncOptions(c))
			if err != nil {
				return err
			}
			return cmp.Or(a.answer(transferJSON(t), func() {
				if sent := records(t.Records); sent != "" {
					a.out.Line("pushed %s (%s) to %s", sent, size(t.Bytes), t.Remote)
				} else if t.Diverged == nil {
					a.out.Line("%s is up to date", t.Remote)
				}
			}), t.Err())
		},
	}
}

func pullCommand() *command {
	return &command{
		name: "pull", args: "[REMOTE]", most: 1, summary: "take in a remote's versions and runs",
		details: "It changes no file in the workspace; lineal restore does that.",
		example: "lineal pull --all",
		flags:   append([]cli.Flag{&cli.BoolFlag{Name: "all", Usage: "also fetch every version's files, for a full copy"}}, syncFlags()...),
		run:     (*app).pull,
	}
}

func (a *app) pull(c *cli.Context) error {
	w, err := a.workspace()
	if err != nil {
		return err
	}
	t, err := w.Pull(a.ctx, syncOptions(c))
	var fetched int64
	if err == nil && c.Bool("all") {
		fetched, err = w.Fetch(a.ctx)
		t.Bytes += fetched
	}
	if err != nil {
		return err
	}
	for _, ref := range t.Diverged {
		a.warn(divergence(ref))
	}
	return a.answer(transferJSON(t), func() {
		a.out.Line("pulled %s from %s", cmp.Or(records(t.Records), "nothing new"), t.Remote)
		if c.Bool("all") {
			a.out.Line("fetched %s; this is a full copy", size(fetched))
		}
	})
}
