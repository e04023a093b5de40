package main

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"

	"github.com/urfave/cli/v2"

	"lineal/repro"
)

func catCommand() *command {
	return &command{
		name: "cat", args: "REF[:PATH]", least: 1, most: 1, summary: "print a file of a version",
		details: "Only that file is fetched. With --json its bytes are in base64.",
		example: "lineal cat data/raw@v1:2009.csv | head",
		flags:   []cli.Flag{remoteFlag()},
		run: func(a *app, c *cli.Context) error {
			repo, err := a.repository(c)
			if err != nil {
				return err
			}
			t, err := repro.Resolve(a.ctx, repo, c.Args().First())
			if err != nil {
				return err
			}
			head := object{"dataset": t.Version.Dataset, "version": t.Version.ID, "path": t.Path, "id": t.Node.ID, "size": t.Node.Size}
			return a.answerBytes(head, "base64", func(w io.Writer) error { return repo.Cat(a.ctx, w, t) })
		},
	}
}

// answerBytes prints what write gives: as it is, or under --json in base64 as the
// value of key.
func (a *app) answerBytes(head object, key string, write func(io.Writer) error) error {
	if !a.json {
		return write(a.out)
	}
	if err := a.openAnswer(head, key); err != nil {
		return err
	}
	fmt.Fprint(a.out, `"`)
	encoder := base64.NewEncoder(base64.StdEncoding, a.out)
	err := write(encoder)
	if encoder.Close(); err != nil {
		reason, _ := json.Marshal(err.Error())
		fmt.Fprintf(a.out, "\",\"error\":%s}\n", reason)
	} else {
		fmt.Fprintln(a.out, `"}`)
	}
	return err
}
