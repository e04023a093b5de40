package main

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/term"
	"lineal/snapshot"
)

func limitFlag(things string) cli.Flag {
	return &cli.IntFlag{Name: "limit", Aliases: []string{"n"}, Usage: "list at most `N` " + things}
}

func logCommand() *command {
	return &command{
		name: "log", args: "DATASET|REF", least: 1, most: 1, summary: "draw a dataset's history, newest first",
		details: "Given a REF, it lists only that version and those it came from.",
		example: "lineal log data/raw -n 10",
		flags: []cli.Flag{
			limitFlag("versions"),
			&cli.BoolFlag{Name: "all", Usage: "also list the outputs of failed runs and of replays"},
			remoteFlag(),
		},
		run: (*app).log,
	}
}

// A versionJSON is a version as every command prints it.
type versionJSON struct {
	Dataset  string            `json:"dataset"`
	Version  snapshot.ID       `json:"version"`
	Snapshot snapshot.ID       `json:"snapshot"`
	Kind     string            `json:"kind"`
	Key      []string          `json:"key,omitempty"`
	Parents  []snapshot.ID     `json:"parents"`
	Message  string            `json:"message"`
	Author   string            `json:"author"`
	Time     time.Time         `json:"time"`
	Run      *snapshot.ID      `json:"run"`
	Files    int64             `json:"files"`
	Bytes    int64             `json:"bytes"`
	Tags     []string          `json:"tags"`
	Branches []string          `json:"branches"`
	Standing snapshot.Standing `json:"standing,omitempty"`
	Expired  bool              `json:"expired"`
	Redacted bool              `json:"redacted"`
	Origin   string            `json:"origin,omitempty"`
}

func (a *app) detail(repo *snapshot.Repository, v *snapshot.Version, refs []snapshot.Ref) (*versionJSON, error) {
	note, err := repo.Note(a.ctx, v.Note)
	d := &versionJSON{
		Dataset: v.Dataset, Version: v.ID, Snapshot: v.Root.ID, Kind: v.Kind, Key: v.Key, Parents: list(v.Parents), Message: note.Message, Author: note.Author,
		Time: v.Time, Run: orNull(v.Run), Files: v.Root.Files, Bytes: v.Root.Size, Tags: []string{}, Branches: []string{}, Standing: v.Standing, Expired: v.Expired,
	}
	gaps, _ := repo.Gaps(a.ctx, v.Root) // history can be listed though a tree is damaged
	d.Redacted = len(gaps) > 0
	if v.Origin != nil {
		d.Origin = v.Origin.Name
	}
	for _, ref := range refs {
		switch {
		case ref.Version != v.ID && !slices.Contains(ref.Diverged, v.ID):
		case ref.Tag:
			d.Tags = append(d.Tags, ref.Name)
		default:
			d.Branches = append(d.Branches, ref.Name)
		}
	}
	return d, err
}

// marks lists the version's refs and what is unusual about it.
func (d *versionJSON) marks() string {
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
	// wanted has the versions that are yet to come, if only some are listed.
	var wanted map[snapshot.ID]bool
	dataset, err := repo.Dataset(a.ctx, c.Args().First())
	if errors.Is(err, snapshot.ErrUnknown) {
		var t *snapshot.Target
		if t, err = repo.Resolve(a.ctx, c.Args().First()); err == nil && t.Path != "" {
			err = usageError("%s is inside the dataset %s; log takes a whole one", c.Args().First(), t.Version.Dataset)
		} else if err == nil {
			dataset, wanted = t.Version.Dataset, map[snapshot.ID]bool{t.Version.ID: true}
		}
	}
	if err != nil {
		return err
	}
	refs, err := repo.Refs(a.ctx, dataset)
	if err != nil {
		return err
	}
	listed, hidden := 0, 0
	versions := func(yield func(*versionJSON, error) bool) {
		for v, err := range repo.Versions(a.ctx, dataset) {
			switch {
			case err != nil:
				yield(nil, err)
			case wanted != nil && !wanted[v.ID]:
			case wanted == nil && v.Standing != snapshot.Good && !c.Bool("all"):
				hidden++
			default:
				for i := 0; i < len(v.Parents) && wanted != nil; i++ {
					wanted[v.Parents[i]] = true
				}
				if listed++; !yield(a.detail(repo, v, refs)) || listed == limit {
					return
				}
			}
		}
	}
	var lanes term.Lanes
	err = answerList(a, object{"dataset": dataset}, "versions", versions, func(d *versionJSON) {
		a.out.Line("%s %s", lanes.Row(d.Version, d.Parents), a.versionLine(d))
	})
	if hidden > 0 {
		a.hint("--all also lists %s from failed runs or replays", count(hidden, "version"))
	}
	return err
}

func (a *app) versionLine(d *versionJSON) term.Text {
	why := term.Escape(firstLine(d.Message))
	if d.Run != nil {
		why = term.Sprintf("by run %s", d.Run.Short())
	}
	return term.Join("  ", a.out.Paint(term.Bold, d.Version.Short()),
		a.out.Paint(term.Dim, when(d.Time)), a.out.Paint(term.Dim, d.Author), a.out.Paint(term.Yellow, d.marks()), why)
}
