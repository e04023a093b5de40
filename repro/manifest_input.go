package repro

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"

	"lineal/repro/internal/slash"
	"lineal/snapshot"
)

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

// inputKey returns where an input is from the top of the workspace, or else absolute.
func inputKey(in Input) string {
	if in.Source != "" {
		return filepath.ToSlash(in.Source)
	}
	return in.Dataset
}

// stdinKey returns where the file that was the command's input was.
func (m *Manifest) stdinKey() string {
	for _, in := range m.Inputs {
		if in.Source != "" && slash.Under(m.Stdin, in.Dataset) {
			return path.Join(inputKey(in), slash.Inside(m.Stdin, in.Dataset))
		}
	}
	return m.Stdin
}
