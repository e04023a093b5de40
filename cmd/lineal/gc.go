package main

import (
	"cmp"

	"github.com/urfave/cli/v2"

	"lineal/snapshot"
)

func gcCommand() *command {
	return &command{
		name: "gc", summary: "free the space that no version or run needs",
		details: "It also joins small packs, and is safe beside writers. An object is first retired,\nand is deleted by a gc after the grace period.",
		example: "lineal gc --remote origin --dry-run",
		flags: append([]cli.Flag{
			&cli.StringFlag{Name: "grace", Usage: "the grace period, as an `AGE` (default: 24h; 0s with --evict)"},
			&cli.BoolFlag{Name: "evict", Usage: "drop local files that the remote is checked to hold"},
			&cli.StringFlag{Name: "remote", Usage: "clean the remote at `URL`, or of that name; with --evict, rely on it"},
		}, planFlags()...),
		run: (*app).gc,
	}
}

func (a *app) gc(c *cli.Context) error {
	repo, opts, err := a.toClean(c)
	if err != nil {
		return err
	}
	g, err := repo.PlanGC(a.ctx, opts)
	if err != nil {
		return err
	}
	if g.Evicted > 0 {
		a.plan("leave the files of %s to %s", count(g.Evicted, "record"), opts.Evict)
	}
	if g.Packs > 0 {
		a.plan("rewrite %s, with %s that nothing needs", count(g.Packs, "pack"), size(g.Dead))
	}
	if g.Orphans > 0 {
		a.plan("retire %s of unfinished uploads", count(g.Orphans, "object"))
	}
	if g.Deleted > 0 {
		a.plan("delete %s of retired objects from %s, which frees about %s", size(g.Deleted), repo, size(g.Freed))
	}
	apply := !g.Empty() && !c.Bool("dry-run")
	if apply {
		if err = a.confirm(c, "Go ahead?"); err == nil {
			err = g.Apply(a.ctx)
		}
	}
	return cmp.Or(a.answer(object{
		"store": repo.String(), "packs": g.Packs, "dead_bytes": g.Dead, "orphans": g.Orphans, "evicted": g.Evicted,
		"deleted_bytes": g.Deleted, "freed_bytes": g.Freed, "waiting_bytes": g.Waiting, "applied": apply && err == nil,
	}, func() {
		if g.Empty() {
			a.out.Line("nothing to do in %s", repo)
		} else if apply && err == nil {
			a.out.Line("done; freed %s", size(g.Freed))
		}
		if g.Waiting > 0 && err == nil {
			a.hint("%s stay until a gc after the grace period of %s", size(g.Waiting), cmp.Or(c.String("grace"), "24h"))
		}
	}), err)
}

func (a *app) toClean(c *cli.Context) (repo *snapshot.Repository, opts snapshot.GCOptions, err error) {
	grace := "24h"
	if c.Bool("evict") {
		grace = "0s"
	}
	if opts.Grace, err = parseAge("grace", cmp.Or(c.String("grace"), grace)); err != nil {
		return nil, opts, err
	}
	if !c.Bool("evict") {
		repo, err = a.repository(c)
		return repo, opts, err
	}
	w, err := a.workspace()
	if err != nil {
		return nil, opts, err
	}
	opts.Evict, err = w.Remote(a.ctx, c.String("remote"))
	return w.Repository, opts, err
}
