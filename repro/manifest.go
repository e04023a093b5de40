package repro

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"time"

	"lineal/lineage"
	"lineal/repro/internal/manifest"
	"lineal/repro/internal/slash"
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

// An Input is a version that a run was given, or was seen to use.
type Input struct {
	Dataset string      `json:"dataset"`
	Version snapshot.ID `json:"version"`
	// Committed is set if the run had to make the version.
	Committed bool `json:"committed,omitempty"`
	// Source is where a dataset outside the workspace was.
	Source string `json:"source,omitempty"`
	// Part is set if the version has only those files there that were read.
	Part bool `json:"part,omitempty"`
	// Read counts the files that the run was seen to open. For a folder, Listing
	// names a file that lists them.
	Read    int64       `json:"read,omitempty"`
	Listing snapshot.ID `json:"listing,omitzero"`
	// Touched is set if the run also wrote there, and Appended if it only added to the
	// ends of files. Nothing else that it made then depends on the input.
	Touched  bool `json:"touched,omitempty"`
	Appended bool `json:"appended,omitempty"`
	// Ref is the name by which the Python client read it from the store, and not from disk.
	Ref string `json:"ref,omitempty"`
	// Parts are the paths in it that the client knew to be read, unless those are all or many.
	Parts []string `json:"parts,omitempty"`
	// Late is set if the client added it after the start, and Declared if only on the program's
	// word. Earlier is set if the program read it only before the run, and Remade if the
	// program had made it, as it will in a replay.
	Late     bool `json:"late,omitempty"`
	Declared bool `json:"declared,omitempty"`
	Earlier  bool `json:"earlier,omitempty"`
	Remade   bool `json:"remade,omitempty"`
}

// input returns that of a dataset: the one on disk, or else the first that was read by a ref.
func (m *Manifest) input(dataset string) *Input {
	if i := slices.IndexFunc(m.Inputs, func(in Input) bool { return in.Dataset == dataset }); i >= 0 {
		return cmp.Or(m.fileInput(dataset), &m.Inputs[i])
	}
	return nil
}

func (m *Manifest) fileInput(dataset string) *Input {
	if i := slices.IndexFunc(m.Inputs, func(in Input) bool { return in.Dataset == dataset && in.Ref == "" }); i >= 0 {
		return &m.Inputs[i]
	}
	return nil
}

// used returns the inputs on which the run's results depend.
func (m *Manifest) used() []Input {
	return slices.DeleteFunc(slices.Clone(m.Inputs), func(in Input) bool { return in.Appended })
}

func (m *Manifest) output(dataset string) *Output {
	if i := slices.IndexFunc(m.Outputs, func(out Output) bool { return out.Dataset == dataset }); i >= 0 {
		return &m.Outputs[i]
	}
	return nil
}

// An Output is a version that a run made.
type Output struct {
	Dataset string      `json:"dataset"`
	Version snapshot.ID `json:"version"`
	// Source is where a dataset outside the workspace was.
	Source string `json:"source,omitempty"`
	// Observed is set if it was not declared.
	Observed bool `json:"observed,omitempty"`
	// Paths are those in the dataset that the run made, "" being all of it.
	Paths []string `json:"paths"`
	// Kept are files and folders under Paths that the run found and left alone.
	Kept []string `json:"kept,omitempty"`
	// KeptMore is set if there were too many to list.
	KeptMore bool `json:"kept_more,omitempty"`
	// Leftovers are the first model files in the version that the run did not write,
	// where it overwrote an earlier model.
	Leftovers []string `json:"leftovers,omitempty"`
	// Existed is set if any of Paths was there before the run.
	Existed bool `json:"existed,omitempty"`
}

// Covers reports whether the run wrote all that is at or under a path in the version.
func (o *Output) Covers(inner string) bool {
	return o.wrote(inner) && !o.KeptMore && o.spans(inner) && !slices.ContainsFunc(o.Kept, func(kept string) bool { return slash.Under(kept, inner) })
}

func (o *Output) spans(inner string) bool {
	return slices.ContainsFunc(o.Paths, func(top string) bool { return slash.Under(inner, top) })
}

// wrote reports whether the run may have written anything at or under a path in
// the version.
func (o *Output) wrote(inner string) bool {
	for dir := range slash.Up(inner) {
		if _, kept := slices.BinarySearch(o.Kept, dir); kept {
			return false
		}
	}
	return slices.ContainsFunc(o.Paths, func(top string) bool { return slash.Under(inner, top) || slash.Under(top, inner) })
}

func (o *Output) wrotePath(name string) bool {
	return o.Source == "" && slash.Under(name, o.Dataset) && o.wrote(slash.Inside(name, o.Dataset))
}

// key returns a path in the output from the top of the workspace, or else absolute.
func (o *Output) key(inner string) string {
	if o.Source != "" {
		return path.Join(o.Source, inner)
	}
	return path.Join(o.Dataset, inner)
}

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
