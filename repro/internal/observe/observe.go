// Package observe works out what a command read and wrote, from a tracer's events or
// else from a scan before and after it. Start at [Watch] or [Scan].
//
// A file is known by its key: its path from the top of the workspace, or its
// dataset's name and the path in that, or else its absolute path.
package observe

import (
	"path"
	"path/filepath"
	"time"

	"lineal/lineage"
	"lineal/repro/internal/trace"
	"lineal/snapshot"
)

// An Observation is all that was seen of one command. It survives encoding/gob.
type Observation struct {
	// Visits are the datasets that it used, and Files what else it read.
	Visits []*Visit
	Files  []*File
	// Links are the targets of the workspace's links that it followed, by key.
	Links map[string]string
	// Listed has the folders whose entries it read, and Missed the paths at which it
	// found nothing to read.
	Listed, Missed map[string]bool
	// Written has the files and links that it wrote and left, Made its new folders,
	// Removed what was there and is gone, and Folders the old ones that it wrote in.
	Written                map[string]Written
	Made, Removed, Folders map[string]bool
	// Appended has the inputs that it only added to, and never looked at.
	Appended map[string]bool
	// Scripts has the text of the installed Python commands that it ran, by name.
	Scripts map[string]string

	Upstream []lineage.Published
	// Credentials are the keys of the secret files that it read.
	Credentials []string
	// Hosts are the addresses that it reached for.
	Hosts []string
	// Gaps say what was not seen. Blind is set if that may be files.
	Gaps  []string
	Blind bool
}

// A Visit is the use of a dataset.
type Visit struct {
	Dataset string
	// Source is where an outside dataset is, and Real where any really is.
	Source, Real string
	// Version holds the files as they were found. Committed is set if it is new.
	Version   snapshot.ID
	Committed bool
	// Read has the paths in it that were read. Used is also set by a listing.
	Read map[string]bool
	Used bool
	// Touched has the paths in it that were written or removed.
	Touched map[string]bool

	// opened has the stamps of what was read. By ended the version was made.
	opened map[string]trace.Stamp
	ended  time.Time
	saved  chan struct{}
}

// A File is one that was read and is in no dataset.
type File struct {
	Key, Real string
	// Stamp and Node are as it was when it was opened. Stored is set if its bytes
	// went to the store, though nothing keeps them alive yet.
	Stamp  trace.Stamp
	Node   snapshot.Node
	Stored bool
	Role   Role
	// Left says why code was left out.
	Left string
	// Mentions are what its text names, if it is code.
	Mentions Mentions

	saved chan struct{}
}

// A Role says what becomes of a file that was read.
type Role int

// The roles.
const (
	// Data becomes a dataset, or a part of one.
	Data Role = iota
	Code
	// Hashed is known only by its path and hash.
	Hashed
)

// A Written file is as the command left it.
type Written struct {
	Real  string
	Stamp trace.Stamp
	// Litter is set for caches and temporary files, which alone make no output.
	Litter bool
}

func newObservation() Observation {
	return Observation{
		Links: map[string]string{}, Listed: map[string]bool{}, Missed: map[string]bool{}, Appended: map[string]bool{}, Scripts: map[string]string{},
		Written: map[string]Written{}, Made: map[string]bool{}, Removed: map[string]bool{}, Folders: map[string]bool{},
	}
}

// IsOutside reports whether a key is an absolute path.
func IsOutside(key string) bool { return path.IsAbs(key) || filepath.IsAbs(key) }
