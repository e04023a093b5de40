// Package repro records what a command ran on and what it made, and runs it again.
//
// It has five jobs, and the files of each begin with its name:
//
//   - record: [Record] runs a command and stores it as a [Run], which [Load] and [Select] read.
//   - replay: [Replay] repeats a run in a fresh folder, and gives a [Verdict].
//   - update: [Stale] finds the runs whose outputs are out of date, and [PlanUpdate] runs them again.
//   - why: [Why] says how two runs differ.
//   - client: [Serve] answers the Python client.
//
// [Find], [ToReplay] and [Resolve] lead from what a user typed to a run or a version.
package repro

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/zeebo/blake3"

	"lineal/lineage"
	"lineal/repro/internal/env"
	"lineal/repro/internal/gitinfo"
	"lineal/repro/internal/manifest"
	"lineal/snapshot"
)

type (
	// An Environment is the software around a command.
	Environment = env.Environment
	// A Machine is the hardware and kernel under it.
	Machine = env.Machine
	// A Drift is one thing about either that is not now as it was recorded.
	Drift = env.Difference
	// Git is the state of the git work tree that held the code.
	Git = gitinfo.Info
	// A Place is where an environment lay on the machine of a run.
	Place = env.Place
)

// A Run is one execution of a command.
type Run struct {
	ID     snapshot.ID    `json:"run"`
	Job    string         `json:"job"`
	Status lineage.Status `json:"status"`
	Author string         `json:"author"`
	Code   snapshot.Node  `json:"code"`
	Env    snapshot.ID    `json:"env"`
	// Replays is the run that this one repeats, if any.
	Replays snapshot.ID `json:"replays,omitzero"`
	// Members are set if it stands for all the runs of a group.
	Members []snapshot.ID `json:"members,omitempty"`
	Manifest
}

// Load reads the run with the given id.
func Load(ctx context.Context, repo *snapshot.Repository, id snapshot.ID) (*Run, error) {
	record, err := repo.Record(ctx, id)
	if err != nil {
		return nil, err
	}
	return load(ctx, repo, record)
}

func load(ctx context.Context, repo *snapshot.Repository, record *snapshot.Record) (*Run, error) {
	start, ok := lineage.StartOf(record)
	if !ok {
		return nil, fmt.Errorf("%s is no run", record)
	}
	r := &Run{ID: record.ID, Job: start.Job, Status: lineage.Unfinished, Code: start.Code, Env: start.Env, Replays: start.Replays}
	about, err := repo.About(ctx, r.ID)
	if err != nil {
		return nil, err
	}
	latest, ends := start.Manifest, 0
	for _, other := range about {
		if end, ok := lineage.EndOf(other); ok && end.Run == r.ID {
			r.Status, latest, ends = end.Status, end.Manifest, ends+1
			r.Code, r.Env = cmp.Or(end.Code, r.Code), cmp.Or(end.Env, r.Env)
		}
	}
	note, err := repo.Note(ctx, record.Note)
	if r.Author = note.Author; err != nil {
		return nil, err
	}
	if err := manifest.Read(ctx, repo, latest, &r.Manifest); err != nil {
		return nil, fmt.Errorf("read the manifest of %s: %w", r, err)
	}
	if ends > 1 && !start.Reported {
		r.ExitCode, r.Warnings = nil, append(r.Warnings, "several records claim to end this run, so what it says of itself cannot be trusted")
	}
	r.fill()
	return r, nil
}

// String names the run as a user would.
func (r *Run) String() string { return "run " + r.ID.Short() + " (" + r.Job + ")" }

// Environment reads the run's environment.
func (r *Run) Environment(ctx context.Context, repo *snapshot.Repository) (Environment, error) {
	data, err := repo.ReadFile(ctx, r.Env, env.MaxSize)
	if err != nil {
		return Environment{}, fmt.Errorf("read the environment of %s: %w", r, err)
	}
	return env.Decode(data)
}

// All yields every run, newest first.
func All(ctx context.Context, repo *snapshot.Repository) iter.Seq2[*Run, error] {
	return func(yield func(*Run, error) bool) {
		for record, err := range repo.Records(ctx, lineage.KindRun) {
			var r *Run
			if err == nil {
				r, err = load(ctx, repo, record)
			}
			if !yield(r, err) || err != nil {
				return
			}
		}
	}
}

// Repeats returns the replays of the run, oldest first.
func (r *Run) Repeats(ctx context.Context, repo *snapshot.Repository) ([]*Run, error) {
	return startsAbout(ctx, repo, r.ID, func(s lineage.Start) bool { return s.Replays == r.ID })
}

// addStart adds the record that gives the run its id. This attempt must have
// stored the code, unless the run replays one that keeps it.
func (r *Run) addStart(ctx context.Context, tx *snapshot.Tx, software Environment) error {
	environment, err := tx.StoreMetadata(ctx, software.Encode())
	if err != nil {
		return err
	}
	manifest, err := r.storeManifest(ctx, tx)
	if err != nil {
		return err
	}
	start := lineage.Start{Job: r.Job, Code: r.Code, Env: environment.ID, Manifest: manifest.ID, Replays: r.Replays, Group: groupID(r.Group)}
	for _, input := range r.Inputs {
		start.Inputs = append(start.Inputs, input.Version)
	}
	record := &snapshot.Record{Kind: lineage.KindRun, Keeps: []snapshot.Keep{environment, manifest}, About: []snapshot.ID{r.Replays}}
	if r.Replays.IsZero() {
		record.Keeps, record.About = append(record.Keeps, snapshot.KeepOf(r.Code)), []snapshot.ID{r.recipe()}
	}
	if r.Group != "" {
		record.About = append(record.About, start.Group)
	}
	err = tx.Add(ctx, record, start, "")
	r.ID, r.Env = record.ID, environment.ID
	return err
}

// addEnd adds the record that ends the run, filling in what end and record lack. This
// attempt must have stored the log, and what the record keeps.
func (r *Run) addEnd(ctx context.Context, tx *snapshot.Tx, end lineage.End, record snapshot.Record) error {
	manifest, err := r.storeManifest(ctx, tx)
	if err != nil {
		return err
	}
	record.Kind, record.About, record.Keeps = lineage.KindEnd, slices.Concat([]snapshot.ID{r.ID}, record.About), slices.Concat([]snapshot.Keep{manifest}, record.Keeps)
	if !r.Log.IsZero() {
		record.Keeps = append(record.Keeps, snapshot.Keep{ID: r.Log})
	}
	end.Run, end.Status, end.Manifest = r.ID, r.Status, manifest.ID
	return tx.Add(ctx, &record, end, "")
}

// recipe is the same for the runs of one command line in one folder, in any workspace.
func (m *Manifest) recipe() (id snapshot.ID) {
	parts := append([]string{m.Dir}, m.Command...)
	for _, key := range slices.Sorted(maps.Keys(m.Given)) {
		parts = append(parts, "", key, m.Given[key])
	}
	text := strings.Join(parts, "\x00")
	if len(m.Root) > 1 {
		text = strings.ReplaceAll(text, m.Root, "\x01")
	}
	blake3.DeriveKey("lineal 1 recipe", []byte(text), id[:])
	return id
}

// startsAbout returns the runs whose start names an id, oldest first.
func startsAbout(ctx context.Context, repo *snapshot.Repository, id snapshot.ID, wanted func(lineage.Start) bool) (runs []*Run, err error) {
	about, err := repo.About(ctx, id)
	for _, record := range about {
		if start, ok := lineage.StartOf(record); ok && wanted(start) {
			r, err := load(ctx, repo, record)
			if err != nil {
				return nil, err
			}
			runs = append(runs, r)
		}
	}
	return runs, err
}
