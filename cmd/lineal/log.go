package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/inspect"
	"lineal/cmd/lineal/internal/term"
	"lineal/snapshot"
)

func logCommand() *command {
	return &command{
		name: "log", args: "DATASET|REF", least: 1, most: 1, summary: "draw a dataset's history, newest first",
		details: "Given a REF, it lists only that version and those it came from.",
		example: "lineal log data/raw -n 10",
		flags: []cli.Flag{
			limitFlag("versions", 0),
			&cli.BoolFlag{Name: "all", Usage: "also list the outputs of failed runs and of replays"},
			remoteFlag(),
		},
		run: (*app).log,
	}
}

// marksOf lists a version's refs and what is unusual about it.
func marksOf(d *inspect.Version) string {
	marks := slices.Clone(d.Branches)
	for _, tag := range d.Tags {
		marks = append(marks, "tag "+tag)
	}
	if d.Standing != snapshot.Good {
		marks = append(marks, string(d.Standing))
	}
	if d.Expired {
		marks = append(marks, "expired")
	}
	if d.Redacted {
		marks = append(marks, "redacted")
	}
	if len(marks) == 0 {
		return ""
	}
	return "(" + strings.Join(marks, ", ") + ")"
}

func (a *app) log(c *cli.Context) error {
	limit, err := bound("limit", c.Int("limit"))
	if err != nil {
		return err
	}
	repo, err := a.repository(c)
	if err != nil {
		return err
	}
	h, err := inspect.HistoryOf(a.ctx, repo, c.Args().First())
	if errors.Is(err, inspect.ErrPart) {
		return wrongUsage{err}
	} else if err != nil {
		return err
	}
	h.All, h.Limit = c.Bool("all"), limit
	var lanes term.Lanes
	err = answerList(a, object{"dataset": h.Dataset}, "versions", h.Versions(a.ctx), func(d *inspect.Version) {
		a.out.Line("%s %s", lanes.Row(d.Version, d.Parents), a.versionLine(d))
	})
	if h.Hidden > 0 {
		a.hint("--all also lists %s from failed runs or replays", count(h.Hidden, "version"))
	}
	return err
}

func (a *app) versionLine(d *inspect.Version) term.Text {
	why := term.Escape(firstLine(d.Message))
	if d.Run != nil {
		why = term.Join(": ", term.Sprintf("by run %s", d.Run.Short()), why)
	}
	return term.Join("  ", a.out.Paint(term.Bold, d.Version.Short()),
		a.out.Paint(term.Dim, when(d.Time)), a.out.Paint(term.Dim, d.Author), a.out.Paint(term.Yellow, marksOf(d)), why)
}
