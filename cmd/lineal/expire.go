package main

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/inspect"
	"lineal/cmd/lineal/internal/term"
	"lineal/repro"
	"lineal/snapshot"
)

func expireCommand() *command {
	return &command{
		name: "expire", args: "[REF|RUN...]", most: many, summary: "give up the bytes of versions, for good",
		details: `Names, ids and lineage stay, and lineal gc frees the space. The flags select the
versions that fit them all. They spare any that a tag or branch points at and,
without --current, the one that a dataset's name means now. A run stands for its
outputs, less any that a tag or branch points at or that hold files which it did
not write. A version that you name is never spared.`,
		example: "lineal expire --job train --older-than 30d --dataset 'checkpoints/**'\nlineal expire --job train --current --dry-run",
		flags: append([]cli.Flag{
			&cli.StringFlag{Name: "job", Usage: "select what runs of the `JOB` made"},
			&cli.StringFlag{Name: "older-than", Usage: "select versions past an `AGE` such as 30d"},
			&cli.StringFlag{Name: "dataset", Usage: "select the datasets whose names match a `PATTERN`"},
			&cli.BoolFlag{Name: "current", Usage: "also select what a dataset's name means now"},
			messageFlag(), remoteFlag(),
		}, planFlags()...),
		run: (*app).expire,
	}
}

func (a *app) expire(c *cli.Context) error {
	if selects := c.String("job")+c.String("older-than")+c.String("dataset") != ""; selects == (c.NArg() > 0) {
		return usageError("expire takes refs, or else any of --job, --older-than and --dataset")
	}
	if c.Bool("current") && c.NArg() > 0 {
		return usageError("--current is for --job, --older-than and --dataset; what you name is taken, current or not")
	}
	for _, flag := range []string{"job", "older-than", "dataset"} {
		if c.IsSet(flag) && c.String(flag) == "" {
			return usageError("--%s is empty", flag)
		}
	}
	repo, err := a.repository(c)
	if err != nil {
		return err
	}
	versions, err := a.toExpire(c, repo)
	if err != nil {
		return err
	}
	others, current, err := a.splitCurrent(repo, versions)
	if err != nil {
		return err
	}
	if c.NArg() > 0 {
		for _, v := range current {
			a.warn(fmt.Sprintf("%s is what the name %s means now", v, v.Dataset))
		}
	}
	spared := 0
	if c.NArg() == 0 && !c.Bool("current") {
		versions, spared = others, len(current)
	}
	if spared > 0 {
		defer a.hint("spared %s as current, such as %s; --current takes those too, unless a tag or branch points at them", count(spared, "version"), current[0])
	}
	runs, models, err := repro.Needing(a.ctx, repo, versions)
	if err != nil {
		return err
	}
	details := []*inspect.Version{}
	for _, v := range versions {
		refs, err := repo.Refs(a.ctx, v.Dataset)
		if err != nil {
			return err
		}
		d, err := inspect.VersionOf(a.ctx, repo, v, refs)
		if details = append(details, d); err != nil {
			return err
		}
		a.plan("expire %s  %s  %s  %s", v, when(v.Time), extent(v.Root), marksOf(d))
	}
	for _, n := range slices.Concat(runs, models) {
		a.plan("%s could no longer be replayed", n)
	}
	apply := len(versions) > 0 && !c.Bool("dry-run")
	if apply {
		if err = a.confirm(c, "Give up these bytes in every copy? It cannot be undone."); err == nil {
			err = repo.Expire(a.ctx, versions, c.String("message"))
		}
	}
	return cmp.Or(a.answer(object{"versions": details, "runs": runs, "models": models, "applied": apply && err == nil}, func() {
		if len(versions) == 0 {
			if a.out.Line("nothing to expire"); c.NArg() == 0 && spared == 0 {
				a.hint("--dataset matches whole datasets, which lineal ls lists, and --job the jobs in lineal runs; what a tag or branch points at is spared")
			}
		} else if apply && err == nil {
			a.out.Line("expired %s", a.out.Paint(term.Bold, count(len(versions), "version")))
			a.hint("lineal gc frees the space here; for a remote: lineal push, then lineal gc --remote NAME")
		}
	}), err)
}

// splitCurrent sets apart the versions that their datasets' names mean now.
func (a *app) splitCurrent(repo *snapshot.Repository, versions []*snapshot.Version) (others, current []*snapshot.Version, err error) {
	for _, v := range versions {
		head, err := repo.Head(a.ctx, v.Dataset)
		_, diverged := errors.AsType[*snapshot.DivergedError](err)
		switch {
		case err == nil && head.Version.ID == v.ID:
			current = append(current, v)
		case err == nil, diverged, errors.Is(err, snapshot.ErrUnknown):
			others = append(others, v)
		default:
			return nil, nil, err
		}
	}
	return others, current, nil
}

func (a *app) namedToExpire(repo *snapshot.Repository, refs []string) (versions []*snapshot.Version, err error) {
	for _, ref := range refs {
		targets, err := repro.ResolveToExpire(a.ctx, repo, ref)
		if err != nil {
			return nil, err
		}
		for _, t := range targets {
			switch {
			case t.Path != "":
				return nil, usageError("%s is a path; only a whole version can expire", t)
			case t.Bare:
				return nil, usageError("%s is a dataset; name one version, as in %s, or select several with --dataset", ref, t)
			case !t.Version.Expired && !slices.ContainsFunc(versions, func(v *snapshot.Version) bool { return v.ID == t.Version.ID }):
				versions = append(versions, t.Version)
			}
		}
	}
	return versions, nil
}

func (a *app) toExpire(c *cli.Context, repo *snapshot.Repository) (versions []*snapshot.Version, err error) {
	if c.NArg() > 0 {
		return a.namedToExpire(repo, c.Args().Slice())
	}
	var before time.Time
	if c.IsSet("older-than") {
		age, err := parseAge("older-than", c.String("older-than"))
		if before = time.Now().Add(-age); err != nil {
			return nil, err
		}
	}
	pattern := c.String("dataset")
	if pattern != "" {
		pattern = path.Clean(pattern)
	}
	versions, err = repo.Unnamed(a.ctx, pattern, before)
	if err != nil || !c.IsSet("job") {
		return versions, err
	}
	// This warns of a job that has no run.
	if _, err := repro.Select(a.ctx, repo, repro.Selection{Job: c.String("job"), Limit: 1}); err != nil {
		return nil, err
	}
	return repro.MadeBy(a.ctx, repo, c.String("job"), versions)
}
