package history

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"lineal/repro/internal/redact"
	"lineal/snapshot"
)

// An Importer adds one tool's history to a repository. It is for one goroutine.
type Importer struct {
	Repo    *snapshot.Repository
	Secrets *redact.Secrets

	tool    string
	result  Result
	objects objects
}

// Into returns an importer for the tool with the given name.
func Into(repo *snapshot.Repository, tool string) *Importer {
	return &Importer{Repo: repo, Secrets: redact.New(os.Environ(), nil), tool: tool}
}

// Miss reports something that could not be brought.
func (x *Importer) Miss(name string, why error) { x.miss(name, "", why) }

func (x *Importer) miss(name, file string, why error) {
	x.result.Missing = append(x.result.Missing, Missing{x.Secrets.Text(name), file, x.Secrets.Text(strings.ReplaceAll(why.Error(), "\n", "; "))})
}

// Warn tells the user of something that another try would not change.
func (x *Importer) Warn(format string, args ...any) {
	x.Repo.Options().Warn(x.Secrets.Text(fmt.Sprintf(format, args...)))
}

// Finish returns the result. The records have the times and authors that the tool gave, so it
// adds one that says who imported them, and when.
func (x *Importer) Finish(ctx context.Context) (*Result, error) {
	r := x.result
	if added := r.Versions + r.Runs + r.Amended + r.Refs; added > 0 {
		err := x.Repo.Update(ctx, opImport, nil, func(tx *snapshot.Tx) error {
			return tx.Add(ctx, &snapshot.Record{Kind: snapshot.KindOperation}, snapshot.Operation{Name: opImport, Records: added}, "from "+x.tool)
		})
		if err != nil {
			return nil, err
		}
	}
	slices.Sort(r.Datasets)
	r.Datasets, r.Missing = append([]string{}, slices.Compact(r.Datasets)...), append([]Missing{}, r.Missing...)
	return &r, nil
}

// Find fills in Stored for those of the versions that the repository has.
func (x *Importer) Find(ctx context.Context, versions ...*Version) error {
	keys := make([]snapshot.ID, len(versions))
	for i, v := range versions {
		keys[i] = v.Key
	}
	found, err := x.Repo.PastVersions(ctx, keys)
	for i, stored := range found {
		versions[i].Stored = stored
	}
	return err
}

// Add stores the runs and versions that the repository lacks. A version comes after its
// parents, and in the same call as its run.
//
// A version names its run, and a run's end names its versions. So starts go first and ends
// last, and wherever the import stops, the next one has only to add the rest.
func (x *Importer) Add(ctx context.Context, runs []*Run, versions []*Version) error {
	starts, err := x.starts(ctx, runs)
	if err == nil {
		err = x.Find(ctx, versions...)
	}
	if err != nil {
		return err
	}
	var wanted []*item
	for _, v := range versions {
		if v.Time = sensible(v.Time); v.Run != nil {
			v.Time = later(v.Time, v.Run.Started)
		}
		for _, parent := range v.After {
			v.Time = later(v.Time, parent.Time.Add(time.Nanosecond))
		}
		if v.Stored == nil {
			wanted = append(wanted, x.versionItem(v))
		} else {
			v.Time = v.Stored.Time
			x.result.Known++
		}
	}
	if err := x.store(ctx, append(starts, wanted...)); err != nil {
		return err
	}
	return x.end(ctx, runs)
}

func (x *Importer) versionItem(v *Version) *item {
	past := snapshot.Past{Tool: x.tool, Key: v.Key}
	for _, parent := range v.After {
		past.After = append(past.After, parent.Key)
	}
	it := &item{name: v.Name, files: func(ctx context.Context) ([]File, error) {
		if name, err := x.Repo.DatasetAt(ctx, v.Dataset); err != nil {
			return nil, err
		} else if name != v.Dataset {
			return nil, fmt.Errorf("%w: %s is inside the dataset %s; choose another place with --prefix", snapshot.ErrNested, v.Dataset, name)
		}
		return v.Files(ctx)
	}}
	it.add = func(ctx context.Context, tx *snapshot.Tx) (err error) {
		if v.Stored = nil; it.failed == nil && v.Run != nil && v.Run.began == nil {
			it.failed = []failure{{why: fmt.Errorf("its run, %s, could not be imported", v.Run.Reported.Name)}}
		}
		if it.failed != nil {
			return tx.AddAbsent(ctx, past, v.Time)
		}
		v.Stored = &snapshot.Version{Dataset: v.Dataset, Kind: v.Kind, Root: it.root, Outside: v.Outside, Standing: v.Standing, Time: v.Time, Past: &past}
		if v.Run != nil {
			v.Stored.Run = v.Run.began.ID
		}
		if v.Origin != "" {
			pins, err := tx.Store(ctx, strings.NewReader(""))
			if v.Stored.Origin = (&snapshot.Origin{Name: x.Secrets.Text(v.Origin), Pins: pins.ID}); err != nil {
				return err
			}
		}
		return tx.AddPast(ctx, v.Stored, snapshot.Note{Author: v.Author, Message: x.Secrets.Text(clip(v.Message, maxMessage))})
	}
	it.done = func() {
		x.result.Versions++
		x.result.Datasets = append(x.result.Datasets, v.Dataset)
	}
	return it
}

// maxMessage keeps a note within its limit, however it is escaped.
const maxMessage = 128 << 10

func clip(text string, limit int) string {
	return strings.ToValidUTF8(text[:min(len(text), limit)], "\uFFFD")
}
