package main

import (
	"cmp"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/term"
	"lineal/repro"
	"lineal/snapshot"
)

func versionFlags() []cli.Flag {
	return []cli.Flag{
		messageFlag(),
		&cli.StringFlag{Name: "tag", Usage: "tag the version as `NAME`"},
		oneOf("kind", "its `KIND`: %s", snapshot.Kinds()...),
	}
}

func commitCommand() *command {
	return &command{
		name: "commit", args: "PATH", least: 1, most: 1, summary: "store a new version of a file or folder",
		details: "The path is the dataset's name. Files are only read, and those that a\n.linealignore names are left out. With no change, no version is made.",
		example: `lineal commit data/raw -m "2009 season" --tag v1`,
		flags: append(versionFlags(),
			keyFlag("record that the column `COL` tells a table's rows apart"),
			&cli.StringFlag{Name: "as", Usage: "give a folder outside the workspace the dataset `NAME`"},
			&cli.StringFlag{Name: "remote", Usage: "send the files straight to the remote at `URL`, and keep no copy"},
			&cli.BoolFlag{Name: "force", Usage: "commit a dataset that was restored in part, or never"},
		),
		run: func(a *app, c *cli.Context) error {
			w, err := a.workspace()
			if err != nil {
				return err
			}
			commit, err := w.Commit(a.ctx, c.Args().First(), snapshot.CommitOptions{
				Message: c.String("message"), Tag: c.String("tag"), Kind: c.String("kind"), Key: c.StringSlice("key"),
				As: c.String("as"), Remote: c.String("remote"), Force: c.Bool("force"),
			})
			if err == nil && c.IsSet("key") {
				a.checkKey(w.Repository, commit.Version)
			}
			if err == nil && commit.Changed && repro.NamesCredentials(commit.Version.Dataset) {
				a.warn(commit.Version.Dataset + " may hold secrets, and a push sends it even after lineal forget; lineal erase takes the bytes out of the store")
			}
			return a.committed(c, commit, err)
		},
	}
}

// committed prints a commit, which may have been made although a later step failed.
func (a *app) committed(c *cli.Context, commit *snapshot.Commit, err error) error {
	if commit == nil || commit.Version == nil || commit.Version.ID.IsZero() {
		return err
	}
	v := commit.Version
	return cmp.Or(a.answer(commitJSON(commit), func() {
		if commit.Changed {
			a.out.Line("%s  %s; %s newly stored", a.out.Paint(term.Bold, v), extent(v.Root), size(commit.Stored))
		} else {
			a.out.Line("no change: %s holds these files", a.out.Paint(term.Bold, v))
		}
		if tag := c.String("tag"); tag != "" && err == nil {
			a.out.Line("tagged as %s@%s", v.Dataset, tag)
		}
	}), err)
}

func commitJSON(commit *snapshot.Commit) object {
	v := commit.Version
	return object{
		"dataset": v.Dataset, "version": v.ID, "snapshot": v.Root.ID, "changed": commit.Changed,
		"files": v.Root.Files, "bytes": v.Root.Size, "stored_bytes": commit.Stored,
	}
}
