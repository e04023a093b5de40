package history

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/zeebo/blake3"

	"lineal/lineage"
	"lineal/repro"
	"lineal/repro/internal/manifest"
	"lineal/repro/internal/redact"
	"lineal/snapshot"
)

// maxReportedInputs keeps an end within the size of a record.
const maxReportedInputs = 5000

// errReportSize reports a run of which too much is said for its record.
var errReportSize = errors.New("it is above the limit of 5,000 inputs, or that of a manifest")

// findReported returns the run that was imported under a key, as it began and as it is now,
// or else nil.
func findReported(ctx context.Context, repo *snapshot.Repository, key snapshot.ID) (began, now *repro.Run, err error) {
	about, err := repo.About(ctx, key)
	for _, record := range about {
		start, ok := lineage.StartOf(record)
		if !ok || !start.Reported {
			continue
		}
		if now, err = repro.Load(ctx, repo, record.ID); err != nil {
			return nil, nil, err
		}
		began = &repro.Run{ID: record.ID, Code: start.Code}
		err := manifest.Read(ctx, repo, start.Manifest, &began.Manifest)
		if err == nil && (began.Reported == nil || now.Reported == nil) {
			err = fmt.Errorf("%w: the manifest of %s does not say who reported it", snapshot.ErrDamaged, now)
		}
		return began, now, err
	}
	return nil, nil, err
}

// addStart adds the start of a run that has a Report, and gives it its id. This attempt
// must have stored the code.
func addStart(ctx context.Context, tx *snapshot.Tx, r *repro.Run, key snapshot.ID) error {
	environment, err := tx.StoreMetadata(ctx, repro.Environment{System: "unknown", Architecture: "unknown"}.Encode())
	if err != nil {
		return err
	}
	kept, err := manifest.Store(ctx, tx, &r.Manifest)
	if err != nil {
		return err
	}
	record := &snapshot.Record{Kind: lineage.KindRun, Time: r.Started, About: []snapshot.ID{key}, Keeps: []snapshot.Keep{environment, kept, snapshot.KeepOf(r.Code)}}
	err = tx.AddAs(ctx, record, lineage.Start{Job: r.Job, Code: r.Code, Env: environment.ID, Manifest: kept.ID, Reported: true}, snapshot.Note{Author: r.Author})
	r.ID = record.ID
	return err
}

// revisionOf returns what addEnd would store as the Report's.
func revisionOf(r *repro.Run) (id snapshot.ID) {
	m := masked(r, redact.New(nil, nil))
	m.Log = snapshot.ID{}
	data, _ := json.Marshal(m) // storing it reports a failure
	blake3.DeriveKey("lineal 1 reported run", append(data, r.Status...), id[:])
	return id
}

// masked returns the manifest with no secrets.
func masked(r *repro.Run, secrets *redact.Secrets) *repro.Manifest {
	m, report := r.Manifest, *r.Reported
	mask := func(values map[string]string) map[string]string {
		values = maps.Clone(values)
		// One value may hold a secret that another's name gives away.
		for _, name := range slices.Sorted(maps.Keys(values)) {
			secrets.Mask(values[name], name)
		}
		for name, value := range values {
			values[name] = secrets.Mask(value, name)
		}
		return values
	}
	m.Params, report.Tags, m.Command = mask(m.Params), mask(report.Tags), secrets.MaskArgs(m.Command)
	texts := func(all []string) (masked []string) {
		for _, text := range all {
			masked = append(masked, secrets.Text(text))
		}
		return masked
	}
	m.Warnings, report.Obstacles, report.Name = texts(m.Warnings), texts(report.Obstacles), secrets.Text(report.Name)
	m.Upstream = slices.Clone(m.Upstream)
	for i, u := range m.Upstream {
		m.Upstream[i].Name = secrets.Text(u.Name)
	}
	if m.Git != nil {
		m.Git = &repro.Git{Commit: m.Git.Commit, Branch: m.Git.Branch, Remote: secrets.Text(m.Git.Remote)}
	}
	m.Reported = &report
	return &m
}

// addEnd adds an end that replaces the run's earlier ones. This attempt must have stored
// the log.
func addEnd(ctx context.Context, tx *snapshot.Tx, repo *snapshot.Repository, r *repro.Run) error {
	m := masked(r, redact.New(os.Environ(), nil))
	m.Reported.Revision = revisionOf(r)
	if len(m.Inputs)+len(m.Upstream) > maxReportedInputs {
		return errReportSize
	}
	kept, err := manifest.Store(ctx, tx, m)
	if errors.Is(err, manifest.ErrTooLarge) {
		return errReportSize
	} else if err != nil {
		return err
	}
	end := lineage.End{Run: r.ID, Status: r.Status, Manifest: kept.ID, Upstream: m.Upstream, Reported: true}
	for _, in := range m.Inputs {
		end.Read = append(end.Read, in.Version)
	}
	record := &snapshot.Record{Kind: lineage.KindEnd, Time: slices.MaxFunc([]time.Time{r.Started, r.Ended}, time.Time.Compare), About: []snapshot.ID{r.ID}, Keeps: []snapshot.Keep{kept}}
	// Of two clones' first ends, the one with more links is the later.
	record.Time = record.Time.Add(time.Duration(len(m.Inputs) + len(m.Outputs)))
	if !r.Log.IsZero() {
		record.Keeps = append(record.Keeps, snapshot.Keep{ID: r.Log})
	}
	about, err := repo.About(ctx, r.ID)
	if err != nil {
		return err
	}
	for _, earlier := range about {
		if earlier.Kind == lineage.KindEnd && !record.Time.After(earlier.Time) {
			record.Time = earlier.Time.Add(time.Nanosecond)
		}
	}
	return tx.AddAs(ctx, record, end, snapshot.Note{Author: r.Author})
}
