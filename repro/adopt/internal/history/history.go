// Package history stores the versions, runs and refs that a reader of another tool
// describes. Start at [Into] and [Importer.Add].
//
// Each thing has a key, by which a later import knows it. Its record depends only on what
// the tool says, so clones that import on their own write the same records.
package history

import (
	"context"
	"io"
	"strings"
	"time"

	"github.com/zeebo/blake3"

	"lineal/lineage"
	"lineal/repro"
	"lineal/snapshot"
)

// Key returns the key that the parts make together.
func Key(parts ...string) (key snapshot.ID) {
	blake3.DeriveKey("lineal 1 import key", []byte(strings.Join(parts, "\x00")), key[:])
	return key
}

// An Opener reads one copy of a file. Read must not give io.EOF unless the bytes were right.
type Opener func(context.Context) (io.ReadCloser, error)

// A File is one file or link at its source.
type File struct {
	// Path is empty if the file is all of a version.
	Path string
	// Object names its bytes for good: those that were read under this name are not read again.
	Object     string
	Executable bool
	// Link is the target of a symbolic link, which has no Object.
	Link string
	// Copies are tried in order.
	Copies []Opener
}

// A Version is one state of a dataset in the tool.
type Version struct {
	Key snapshot.ID
	// Name says which, in the tool's terms.
	Name          string
	Dataset, Kind string
	// Outside is set if the dataset's name is no path in the workspace.
	Outside  bool
	Standing snapshot.Standing
	Time     time.Time
	snapshot.Note
	After []*Version
	// Run made it, if the tool says so. Origin is the URL that it was taken from.
	Run    *Run
	Origin string
	// Files is called only if the repository lacks the version.
	Files func(context.Context) ([]File, error)

	// Stored is the version in the repository, once it is there.
	Stored *snapshot.Version
}

// A Run is one execution that the tool knows of.
type Run struct {
	Key         snapshot.ID
	Job, Author string
	Status      lineage.Status
	// Manifest has a Report, and neither inputs nor outputs. Its secrets are masked later.
	repro.Manifest
	Inputs, Outputs []*Version
	// Final is set if the tool will never say more of it.
	Final bool

	// Code lists its code, and adds what is amiss with that to the manifest that it is given.
	// Describe completes the run, once all versions that can be are stored. Each is called
	// only if that is needed, and may be nil, as may LogFile.
	Code     func(context.Context, *repro.Manifest) ([]File, error)
	Describe func(context.Context) error
	LogFile  *File

	// began and now are the run in the repository, once it is there.
	began, now *repro.Run
}

// A Ref is a tag or branch in the tool.
type Ref struct {
	Name    string
	Tag     bool
	Version *Version
}

// A Result says what an import added, and what it could not bring.
type Result struct {
	Versions int `json:"versions"`
	Runs     int `json:"runs"`
	// Amended counts the runs of earlier imports about which there was more to say.
	Amended int `json:"amended"`
	Refs    int `json:"refs"`
	// Known counts the versions and runs that were there already.
	Known int `json:"known"`
	// Datasets are those that gained a version.
	Datasets []string `json:"datasets"`
	// Objects and Bytes count what was read from the source and found sound.
	Objects int64     `json:"objects"`
	Bytes   int64     `json:"bytes"`
	Missing []Missing `json:"missing"`
}

// A Missing is one thing that an import could not bring.
type Missing struct {
	Name string `json:"name"`
	// File is set if it failed for the sake of one of its files.
	File   string `json:"file,omitempty"`
	Reason string `json:"reason"`
}

// sensible returns the nearest time that a record may have.
func sensible(t time.Time) time.Time {
	if last := time.Date(2199, 1, 1, 0, 0, 0, 0, time.UTC); t.After(last) {
		return last
	}
	return later(t, time.Unix(0, 0)).UTC()
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
