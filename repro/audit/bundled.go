package audit

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"lineal/repro/audit/internal/words"
)

// Bundled says whose bytes a bundle holds.
type Bundled struct {
	// Carried and LeftOut share between them the code and inputs that a replay puts in place.
	// Carried has the subject and its run's outputs too. A bundle without data carries nothing,
	// and LeftOut has only the files that it names and no run is known to need.
	Carried []FileSet `json:"carried"`
	LeftOut []FileSet `json:"left_out"`
	// Warnings tell of what it may hold that its signer did not mean to send.
	Warnings []string `json:"warnings"`
}

// A FileSet is those files of a version, or of a run's code, to which one reason applies.
type FileSet struct {
	Of    string `json:"of"`
	Why   string `json:"why"`
	Files int    `json:"files"`
	Bytes int64  `json:"bytes"`
	// Paths has the first 1,000. It is empty for a version that is one file.
	Paths []string `json:"paths"`
}

// String tells of the set in a line.
func (s FileSet) String() string {
	size := humanize.IBytes(uint64(max(s.Bytes, 0)))
	if len(s.Paths) == 0 {
		return fmt.Sprintf("%s (%s; %s)", s.Of, size, s.Why)
	}
	return fmt.Sprintf("%s of %s (%s; %s): %s", words.Count(s.Files, "file"), s.Of, size, s.Why, words.SomeOf(s.Paths, s.Files, ", "))
}
