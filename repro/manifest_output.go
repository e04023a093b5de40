package repro

import (
	"path"
	"slices"

	"lineal/repro/internal/observe"

	"lineal/repro/internal/slash"
	"lineal/snapshot"
)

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

func (m *Manifest) output(dataset string) *Output {
	if i := slices.IndexFunc(m.Outputs, func(out Output) bool { return out.Dataset == dataset }); i >= 0 {
		return &m.Outputs[i]
	}
	return nil
}

// IsCaptured reports whether a version is what a run read or wrote at some path outside
// the workspace. Nobody restores those.
func IsCaptured(v *snapshot.Version) bool {
	return v != nil && v.Outside && observe.IsOutsideName(v.Dataset)
}
