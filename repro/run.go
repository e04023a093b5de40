// Package repro records what a command ran on and what it made, and runs it again.
//
// Start at [Record] to make a run, [Load] to read one, and [Replay] to repeat it.
package repro

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"time"

	"lineal/lineage"
	"lineal/repro/internal/env"
	"lineal/repro/internal/gitinfo"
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
	Manifest
}

// A Manifest is all else that is known of a run. Passwords in URLs are masked.
type Manifest struct {
	// Command is as it was started, with its parameters filled in.
	Command []string `json:"command"`
	// Exact repeats Command if that is not all UTF-8.
	Exact [][]byte `json:"exact_command,omitempty"`
	// Masked is set if the command or a parameter lost a password.
	Masked bool              `json:"masked,omitempty"`
	Params map[string]string `json:"params"`
	// Root is where the workspace was, and Dir the command's folder in it.
	Root    string  `json:"root"`
	Dir     string  `json:"dir"`
	Host    string  `json:"host"`
	Machine Machine `json:"machine"`
	Git     *Git    `json:"git,omitempty"`
	Inputs  []Input `json:"inputs"`
	// MetricsFiles are paths from the top of the workspace.
	MetricsFiles []string  `json:"metrics_files,omitempty"`
	Started      time.Time `json:"started"`
	// Warnings say what was not captured, or not as declared.
	Warnings []string `json:"warnings"`

	// The rest is known when the run ends.
	Ended    time.Time         `json:"ended,omitzero"`
	ExitCode *int              `json:"exit_code"`
	Signal   string            `json:"signal,omitempty"`
	Outputs  []Output          `json:"outputs"`
	Metrics  map[string]Metric `json:"metrics"`
	// Patterns are the outputs that were declared as such.
	Patterns []string `json:"patterns,omitempty"`
	// Unstored are the declared outputs of which no file was stored.
	Unstored []string `json:"unstored,omitempty"`
	// Folders are those at or above a declared output that were there beforehand.
	Folders []string `json:"folders,omitempty"`
	// Log names a file with all that the command printed.
	Log snapshot.ID `json:"log,omitzero"`
	// Verdict and Drift are set for a replay.
	Verdict Verdict `json:"verdict,omitempty"`
	Drift   []Drift `json:"drift,omitempty"`
}

// An Input is a version that a run was given.
type Input struct {
	Dataset string      `json:"dataset"`
	Version snapshot.ID `json:"version"`
	// Committed is set if the run had to make the version.
	Committed bool `json:"committed,omitempty"`
	// Source is where a dataset outside the workspace was.
	Source string `json:"source,omitempty"`
}

const (
	maxManifestSize = 32 << 20
	// maxManifestObjects bounds the memory that a manifest takes once it is decoded.
	maxManifestObjects = 100_000
)

func checkManifest(data []byte) error {
	if len(data) > maxManifestSize || bytes.Count(data, []byte("{")) > maxManifestObjects || bytes.Count(data, []byte(",")) > 10*maxManifestObjects {
		return fmt.Errorf("it is above the limit of %d MiB, %d objects or %d values", maxManifestSize>>20, maxManifestObjects, 10*maxManifestObjects)
	}
	return nil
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
	manifest, ends := start.Manifest, 0
	for _, other := range about {
		if end, ok := lineage.EndOf(other); ok && end.Run == r.ID {
			r.Status, manifest, ends = end.Status, end.Manifest, ends+1
		}
	}
	note, err := repo.Note(ctx, record.Note)
	if r.Author = note.Author; err != nil {
		return nil, err
	}
	data, err := repo.ReadFile(ctx, manifest, maxManifestSize)
	if err == nil {
		err = checkManifest(data)
	}
	if err == nil {
		err = json.Unmarshal(data, &r.Manifest)
	}
	if err != nil {
		return nil, fmt.Errorf("read the manifest of %s: %w", r, err)
	}
	if r.Exact != nil { // what is shown must be what would run
		r.Command = nil
		for _, arg := range r.Exact {
			r.Command = append(r.Command, string(arg))
		}
	}
	if ends > 1 {
		r.ExitCode, r.Warnings = nil, append(r.Warnings, "several records claim to end this run, so what it says of itself cannot be trusted")
	}
	r.fill()
	return r, nil
}

// fill makes the lists that are absent empty.
func (m *Manifest) fill() {
	m.Command, m.Warnings = append([]string{}, m.Command...), append([]string{}, m.Warnings...)
	m.Inputs, m.Outputs = append([]Input{}, m.Inputs...), append([]Output{}, m.Outputs...)
	if m.Params == nil {
		m.Params = map[string]string{}
	}
	if m.Metrics == nil {
		m.Metrics = map[string]Metric{}
	}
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
func (r *Run) Repeats(ctx context.Context, repo *snapshot.Repository) (replays []*Run, err error) {
	about, err := repo.About(ctx, r.ID)
	for _, record := range about {
		if start, ok := lineage.StartOf(record); ok && start.Replays == r.ID {
			replay, err := load(ctx, repo, record)
			if err != nil {
				return nil, err
			}
			replays = append(replays, replay)
		}
	}
	return replays, err
}

func (r *Run) storeManifest(ctx context.Context, tx *snapshot.Tx) (snapshot.Keep, error) {
	r.fill()
	data, err := json.Marshal(r.Manifest)
	if err != nil {
		return snapshot.Keep{}, err
	}
	if err := checkManifest(data); err != nil {
		return snapshot.Keep{}, fmt.Errorf("store the run's manifest: %w; declare fewer paths", err)
	}
	return tx.StoreMetadata(ctx, data)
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
	start := lineage.Start{Job: r.Job, Code: r.Code, Env: environment.ID, Manifest: manifest.ID, Replays: r.Replays}
	for _, input := range r.Inputs {
		start.Inputs = append(start.Inputs, input.Version)
	}
	record := &snapshot.Record{Kind: lineage.KindRun, Keeps: []snapshot.Keep{environment, manifest}}
	if r.Replays.IsZero() {
		record.Keeps = append(record.Keeps, snapshot.KeepOf(r.Code))
	} else {
		record.About = []snapshot.ID{r.Replays}
	}
	err = tx.Add(ctx, record, start, "")
	r.ID, r.Env = record.ID, environment.ID
	return err
}

// addEnd adds the record that ends the run. This attempt must have stored the log.
func (r *Run) addEnd(ctx context.Context, tx *snapshot.Tx) error {
	manifest, err := r.storeManifest(ctx, tx)
	if err != nil {
		return err
	}
	record := &snapshot.Record{Kind: lineage.KindEnd, About: []snapshot.ID{r.ID}, Keeps: []snapshot.Keep{manifest}}
	if !r.Log.IsZero() {
		record.Keeps = append(record.Keeps, snapshot.Keep{ID: r.Log})
	}
	return tx.Add(ctx, record, lineage.End{Run: r.ID, Status: r.Status, Manifest: manifest.ID}, "")
}
