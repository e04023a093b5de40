package repro

import (
	"context"
	"errors"
	"fmt"
	"time"

	"lineal/lineage"
	"lineal/repro/internal/manifest"
	"lineal/snapshot"
)

// A Manifest is all else that is known of a run. In its command, parameters and
// variables, each secret has given way to {secret:NAME}.
type Manifest struct {
	// Command is as it was started, with its parameters filled in.
	Command []string `json:"command"`
	// Exact repeats Command if that is not all UTF-8.
	Exact [][]byte `json:"exact_command,omitempty"`
	// Params has the command's own options, and those that were Given to it.
	Params map[string]string `json:"params"`
	Given  map[string]string `json:"given,omitempty"`
	// Variables are those that were set and can matter. Named are those that the code
	// or the user named, set or not.
	Variables map[string]string `json:"variables"`
	Named     []string          `json:"named_variables,omitempty"`
	Declared  Declarations      `json:"declared,omitzero"`
	Group     string            `json:"group,omitempty"`

	// Root is where the workspace was, and Dir the command's folder in it. Aliases lead
	// from other absolute paths to its own, where links made those the same place.
	Root    string            `json:"root"`
	Dir     string            `json:"dir"`
	Aliases map[string]string `json:"aliases,omitempty"`
	Home    string            `json:"home,omitempty"`
	Host    string            `json:"host"`
	Machine Machine           `json:"machine"`
	// Place is where the environment was, and Probe how it was found.
	Place Place `json:"place,omitzero"`
	Probe Probe `json:"probe,omitempty"`
	Git   *Git  `json:"git,omitempty"`
	// Scripts has the installed Python commands that it ran, less their first lines. An
	// environment that is rebuilt lacks those of the project's own package.
	Scripts map[string]string `json:"scripts,omitempty"`

	// Client is set if the command used the Python client.
	Client *Client `json:"client,omitempty"`

	// Watch says how the files were known, and Untraced why that was not by tracing.
	Watch    Watch   `json:"watch,omitempty"`
	Untraced string  `json:"untraced,omitempty"`
	Inputs   []Input `json:"inputs"`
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
	// Upstream are the models and datasets that it read from a hub's cache.
	Upstream []lineage.Published `json:"upstream,omitempty"`
	// Listing names a file that lists what it used outside any dataset.
	Listing snapshot.ID `json:"listing,omitzero"`
	// Stdin is the path of the file that was its input, or "|" for a pipe.
	Stdin string `json:"stdin,omitempty"`
	// Hosts are the first addresses that it reached for.
	Hosts []string `json:"hosts,omitempty"`
	// Blind is set if it was traced, and may all the same have used files unseen.
	Blind bool `json:"blind,omitempty"`
	// Patterns are the outputs that were declared as such.
	Patterns []string `json:"patterns,omitempty"`
	// Unstored are the outputs of which no file was stored or hashed.
	Unstored []string `json:"unstored,omitempty"`
	// Folders are those that were there beforehand, and that it may rely on.
	Folders []string `json:"folders,omitempty"`
	// Log names a file with all that the command printed.
	Log snapshot.ID `json:"log,omitzero"`

	// Reported is set if it came from another tool's history.
	Reported *Report `json:"reported,omitempty"`

	// Verdict, Drift and Sandbox are set for a replay.
	Verdict Verdict `json:"verdict,omitempty"`
	Drift   []Drift `json:"drift,omitempty"`
	Sandbox Sandbox `json:"sandbox,omitempty"`
	// Within is the tolerance that an Equivalent one was judged by.
	Within float64 `json:"within,omitempty"`
	// Redacted is set if it went without a file or row that the recorded run read and an
	// erasure took. That it differs or fails then says nothing against the record.
	Redacted bool `json:"redacted,omitempty"`
}

// A Watch says how a run's inputs and outputs are known, besides being declared.
type Watch string

// The ways of watching.
const (
	// Traced runs had each use of a file seen.
	Traced Watch = "traced"
	// Scanned runs claim what changed in the workspace. What they read is unknown.
	Scanned Watch = "scanned"
	// Unwatched runs were not traced and overlapped another, and so claim only what
	// was declared.
	Unwatched Watch = "declared"
)

// sawAll reports whether every use of a file was seen.
func (m *Manifest) sawAll() bool { return m.Watch == Traced && !m.Blind }

// fill makes the lists that are absent empty, and the command the one that would run.
func (m *Manifest) fill() {
	if m.Exact != nil {
		m.Command = nil
		for _, arg := range m.Exact {
			m.Command = append(m.Command, string(arg))
		}
	}
	m.Command, m.Warnings = append([]string{}, m.Command...), append([]string{}, m.Warnings...)
	m.Inputs, m.Outputs = append([]Input{}, m.Inputs...), append([]Output{}, m.Outputs...)
	if m.Params == nil {
		m.Params = map[string]string{}
	}
	if m.Variables == nil {
		m.Variables = map[string]string{}
	}
	if m.Metrics == nil {
		m.Metrics = map[string]Metric{}
	}
}

func (m *Manifest) storeManifest(ctx context.Context, tx *snapshot.Tx) (snapshot.Keep, error) {
	m.fill()
	keep, err := manifest.Store(ctx, tx, m)
	if errors.Is(err, manifest.ErrTooLarge) {
		err = fmt.Errorf("store the run's manifest: %w; declare fewer paths", err)
	}
	return keep, err
}
