package repro

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/blake3"

	"lineal/lineage"
	"lineal/repro/internal/redact"
	"lineal/snapshot"
)

// A Report is what another tool says of a run that lineal did not see.
//
// The start of such a run has only what cannot change. The rest is in its end, which a
// later import replaces if the tool has more to say, or more could be read.
type Report struct {
	Tool string `json:"tool"`
	// Name is what the tool calls the run.
	Name string            `json:"name"`
	Tags map[string]string `json:"tags,omitempty"`
	// Obstacles say why it cannot be replayed.
	Obstacles []string `json:"obstacles,omitempty"`
	// Partial is set if a later import may bring more of it.
	Partial bool `json:"partial,omitempty"`
	// Revision changes with what the tool says, whichever secrets the importer knew.
	Revision snapshot.ID `json:"revision,omitzero"`
}

// maxReportedInputs keeps an end within the size of a record.
const maxReportedInputs = 5000

// ErrReportSize reports a run of which too much is said for its record.
var ErrReportSize = errors.New("it is above the limit of 5,000 inputs, or that of a manifest")

// KindByName guesses what a dataset is from the names of its files, as a run does.
func KindByName(paths []string, isFile bool) string { return kindOf(paths, isFile) }

// FindReported returns the run that was imported under a key, as it began and as it is now,
// or else nil.
func FindReported(ctx context.Context, repo *snapshot.Repository, key snapshot.ID) (began, now *Run, err error) {
	about, err := repo.About(ctx, key)
	for _, record := range about {
		start, ok := lineage.StartOf(record)
		if !ok || !start.Reported {
			continue
		}
		if now, err = load(ctx, repo, record); err != nil {
			return nil, nil, err
		}
		began = &Run{ID: record.ID, Code: start.Code}
		data, err := repo.ReadFile(ctx, start.Manifest, maxManifestSize)
		if err == nil {
			err = checkManifest(data)
		}
		if err == nil {
			err = json.Unmarshal(data, &began.Manifest)
		}
		if err == nil && (began.Reported == nil || now.Reported == nil) {
			err = fmt.Errorf("%w: the manifest of %s does not say who reported it", snapshot.ErrDamaged, now)
		}
		return began, now, err
	}
	return nil, nil, err
}

// StartReported adds the start of a run that has a Report, and gives it its id. This attempt
// must have stored the code.
func (r *Run) StartReported(ctx context.Context, tx *snapshot.Tx, key snapshot.ID) error {
	environment, err := tx.StoreMetadata(ctx, Environment{System: "unknown", Architecture: "unknown"}.Encode())
	if err != nil {
		return err
	}
	manifest, err := r.storeManifest(ctx, tx)
	if err != nil {
		return err
	}
	record := &snapshot.Record{Kind: lineage.KindRun, Time: r.Started, About: []snapshot.ID{key}, Keeps: []snapshot.Keep{environment, manifest, snapshot.KeepOf(r.Code)}}
	err = tx.AddAs(ctx, record, lineage.Start{Job: r.Job, Code: r.Code, Env: environment.ID, Manifest: manifest.ID, Reported: true}, snapshot.Note{Author: r.Author})
	r.ID = record.ID
	return err
}

// Revision returns what EndReported would store as the Report's.
func (r *Run) Revision() (id snapshot.ID) {
	m := r.masked(redact.New(nil, nil))
	m.Log = snapshot.ID{}
	data, _ := json.Marshal(m) // storing it reports a failure
	blake3.DeriveKey("lineal 1 reported run", append(data, r.Status...), id[:])
	return id
}

// masked returns the manifest with no secrets.
func (r *Run) masked(secrets *redact.Secrets) *Manifest {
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
	m.Warnings, report.Obstacles, report.Name = mapped(m.Warnings, secrets.Text), mapped(report.Obstacles, secrets.Text), secrets.Text(report.Name)
	m.Upstream = slices.Clone(m.Upstream)
	for i, u := range m.Upstream {
		m.Upstream[i].Name = secrets.Text(u.Name)
	}
	if m.Git != nil {
		m.Git = &Git{Commit: m.Git.Commit, Branch: m.Git.Branch, Remote: secrets.Text(m.Git.Remote)}
	}
	m.Reported = &report
	return &m
}

// EndReported adds an end that replaces the run's earlier ones. This attempt must have stored
// the log.
func (r *Run) EndReported(ctx context.Context, tx *snapshot.Tx, repo *snapshot.Repository) error {
	m := r.masked(redact.New(os.Environ(), nil))
	m.Reported.Revision = r.Revision()
	if data, _ := json.Marshal(m); checkManifest(data) != nil || len(m.Inputs)+len(m.Upstream) > maxReportedInputs {
		return ErrReportSize
	}
	manifest, err := m.storeManifest(ctx, tx)
	if err != nil {
		return err
	}
	end := lineage.End{Run: r.ID, Status: r.Status, Manifest: manifest.ID, Upstream: m.Upstream, Reported: true}
	for _, in := range m.Inputs {
		end.Read = append(end.Read, in.Version)
	}
	record := &snapshot.Record{Kind: lineage.KindEnd, Time: slices.MaxFunc([]time.Time{r.Started, r.Ended}, time.Time.Compare), About: []snapshot.ID{r.ID}, Keeps: []snapshot.Keep{manifest}}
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

// checkReported refuses a run of which another tool kept too little for a replay.
func (r *Run) checkReported() error {
	if r.Reported == nil || len(r.Reported.Obstacles) == 0 {
		return nil
	}
	return fmt.Errorf("%s was imported from %s, and cannot be replayed: %s", r, r.Reported.Tool, strings.Join(r.Reported.Obstacles, "; "))
}
