package main

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/term"
	"lineal/repro"
	"lineal/snapshot"
)

func restoreCommand() *command {
	return &command{
		name: "restore", args: "[REF...]", most: many, summary: "make the files match a version, or lineal.lock",
		details: "It changes nothing if that would destroy bytes which no version holds, and leaves\nignored files alone. Naming a branch switches to it. After a git clone, it makes\nthe workspace from lineal.lock.",
		example: "lineal restore data/raw@v1\nlineal restore data/raw@v1:images/a.png --to /tmp/a.png",
		flags: []cli.Flag{
			&cli.StringFlag{Name: "to", Usage: "make `PATH` match, and not the dataset's own place; several go under it"},
			&cli.BoolFlag{Name: "force", Usage: "destroy unsaved work that is in the way"},
			&cli.BoolFlag{Name: "dry-run", Usage: "say what would change, and change nothing"},
			remoteFlag(),
		},
		run: (*app).restore,
	}
}

var errPlaceless = errors.New("needs --to PATH")

func (a *app) restore(c *cli.Context) error {
	if c.IsSet("to") && c.String("to") == "" || c.IsSet("remote") && c.NArg() == 0 {
		return usageError("--to needs a path, and --remote needs a REF")
	}
	repo, targets, err := a.toRestore(c)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(targets, isCode); i >= 0 && !c.IsSet("to") {
		return fmt.Errorf("%s has no place of its own, so it %w", nameOf(targets[i]), errPlaceless)
	}
	all, err := repo.Restore(a.ctx, targets, snapshot.RestoreOptions{To: c.String("to"), Force: c.Bool("force"), DryRun: c.Bool("dry-run")})
	if unsaved, ok := errors.AsType[*snapshot.UnsavedError](err); ok && c.IsSet("to") {
		unsaved.Dataset = "" // a commit of it would not save these
	}
	if err != nil {
		return err
	}
	restored := []object{}
	for _, r := range all {
		restored = append(restored, object{
			"dataset": r.Target.Version.Dataset, "version": r.Target.Version.ID, "path": r.Path, "written": r.Written, "removed": r.Removed, "bytes": r.Bytes,
			"erased": list(r.Gaps),
		})
		a.warnOfLeftovers(repo, r.Target)
		for _, gap := range r.Gaps {
			a.warn(gap.In(r.Target.String()))
		}
	}
	return a.answer(object{"restored": restored, "applied": !c.Bool("dry-run")}, func() {
		for _, r := range all {
			format := "%s  wrote %s (%s), removed %d"
			if c.Bool("dry-run") {
				format = "%s  would write %s (%s), and remove %d"
			}
			a.out.Line(format, a.out.Paint(term.Bold, nameOf(r.Target)), count(r.Written, "file"), size(r.Bytes), r.Removed)
		}
		if slices.ContainsFunc(targets, isCode) {
			a.hint(codeHint)
		}
	})
}

func (a *app) toRestore(c *cli.Context) (repo *snapshot.Repository, targets []*snapshot.Target, err error) {
	if c.NArg() > 0 {
		repo, err = a.repository(c)
		if errors.Is(err, snapshot.ErrNoWorkspace) && !c.Bool("dry-run") {
			var w *snapshot.Workspace
			if w, err = a.cloneLocked(); err == nil {
				repo = w.Repository
			}
		}
		for i := 0; i < c.NArg() && err == nil; i++ {
			targets = append(targets, nil)
			targets[i], err = repro.Resolve(a.ctx, repo, c.Args().Get(i))
		}
		return repo, targets, err
	}
	w, err := a.workspace()
	if errors.Is(err, snapshot.ErrNoWorkspace) && !c.Bool("dry-run") {
		w, err = a.cloneLocked()
	}
	if err != nil {
		return nil, nil, err
	}
	if targets, err = w.Locked(a.ctx); errors.Is(err, fs.ErrNotExist) {
		err = errors.New("there is no lineal.lock here; name what to restore, as in lineal restore DATASET")
	}
	return w.Repository, targets, err
}

func (a *app) cloneLocked() (*snapshot.Workspace, error) {
	w, err := a.keep(snapshot.CloneLocked(a.ctx, ".", a.options()))
	if err == nil {
		a.notices.Line("made %s a workspace, with the remote that lineal.lock names", w.Root())
	}
	return w, err
}
