package main

import (
	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/term"
)

func verifyCommand() *command {
	return &command{
		name: "verify", args: "[MODEL]", most: 1, summary: "check the journal, every reference and every byte",
		details: `It names the versions and files that damage affects, and then exits with 3. With
--bundle it needs no repository: it checks that the key signed that file as it is,
that MODEL, if given, is what the bundle is about, and that the gate which was signed
with it, if any, passed.`,
		example: "lineal verify --remote origin --repair",
		flags: []cli.Flag{
			&cli.BoolFlag{Name: "repair", Usage: "mend it from any good copy: the workspace's store, remotes and files"},
			&cli.StringFlag{Name: "bundle", Usage: "check the audit bundle in `FILE` instead"},
			publicKeyFlag(), remoteFlag(),
		},
		run: (*app).verify,
	}
}

func (a *app) verify(c *cli.Context) error {
	if c.IsSet("bundle") {
		return a.verifyBundle(c)
	} else if c.IsSet("key") || c.Args().Present() {
		return usageError("verify takes a model and --key only with --bundle FILE")
	}
	repo, err := a.repository(c)
	if err != nil {
		return err
	}
	check := repo.Verify
	if c.Bool("repair") {
		check = repo.Repair
	}
	r, err := check(a.ctx)
	if err != nil {
		return err
	}
	err = a.answer(object{
		"store": repo.String(), "sound": r.Sound(), "entries": r.Entries, "records": r.Records, "blobs": r.Blobs, "bytes": r.Bytes,
		"remote_only": r.Away, "faults": list(r.Faults), "losses": list(r.Losses), "lost": r.Lost, "repaired": list(r.Repaired),
	}, func() {
		for _, text := range r.Repaired {
			a.out.Line("%s %s", a.out.Paint(term.Green, "repaired:"), text)
		}
		for _, text := range r.Faults {
			a.out.Line("%s %s", a.out.Paint(term.Red, "fault:"), text)
		}
		for _, loss := range r.Losses {
			a.out.Line("%s %s", a.out.Paint(term.Red, "lost:"), term.Join(":", term.Escape(loss.Of), term.Escape(loss.Path)))
		}
		if r.Lost > len(r.Losses) {
			a.out.Line("and %d more", r.Lost-len(r.Losses))
		}
		state := a.out.Paint(term.Green, "sound")
		if !r.Sound() {
			state = a.out.Paint(term.Red, "damaged")
		}
		a.out.Line("%s is %s: checked %s and %s", repo, state, count(r.Records, "record"), size(r.Bytes))
		if r.Away > 0 && repo.IsExcerpt() {
			a.hint("some or all files of %s were left out of this bundle; its report.html says what it holds", count(r.Away, "version"))
		} else if r.Away > 0 {
			a.hint("the files of %s are left to a remote; to check those: lineal verify --remote NAME", count(r.Away, "version"))
		}
	})
	switch {
	case err != nil || r.Sound():
		return err
	case c.Bool("repair"):
		a.hint("no good copy of the rest is here; repair from a workspace that has one, or add a remote that does")
	default:
		a.hint("add --repair, in a workspace that has a good copy")
	}
	return exitStatus(exitNo)
}
