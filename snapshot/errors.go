package snapshot

import (
	"errors"
	"fmt"
	"strings"

	"lineal/snapshot/internal/content"
	"lineal/snapshot/internal/scan"
)

// The classes of error that a caller may want to explain. Test with errors.Is.
var (
	// ErrNoWorkspace reports a folder that is in no workspace.
	ErrNoWorkspace = errors.New("not in a lineal workspace")
	// ErrNoRepository reports a location that holds no repository.
	ErrNoRepository = errors.New("holds no lineal repository")
	// ErrNewerFormat reports a repository that needs a later release.
	ErrNewerFormat = errors.New("needs a newer lineal")
	// ErrUnrelated reports a remote that belongs to another repository.
	ErrUnrelated = errors.New("holds a different repository")
	// ErrNoRemote reports a remote that is not configured.
	ErrNoRemote = errors.New("no remote")
	// ErrUnknown reports a dataset, ref, record or path that does not exist.
	ErrUnknown = errors.New("unknown")
	// ErrAmbiguous reports an id prefix that fits several records.
	ErrAmbiguous = errors.New("ambiguous")
	// ErrExists reports a ref or remote whose name is taken.
	ErrExists = errors.New("already exists")
	// ErrNested reports a dataset that would lie in another, or hold one.
	ErrNested = errors.New("datasets cannot nest")
	// ErrOutside reports a path or dataset that lies outside the workspace.
	ErrOutside = errors.New("outside the workspace")
	// ErrPartial reports a dataset of which only a part was restored.
	ErrPartial = errors.New("was only restored in part")
	// ErrBehind reports a dataset whose newest version was never restored here.
	ErrBehind = errors.New("has a newer version than the files here")
	// ErrUncommitted reports files that differ from their version.
	ErrUncommitted = errors.New("has uncommitted changes")
	// ErrExpired reports content that was given up on purpose.
	ErrExpired = errors.New("was expired")
	// ErrErased reports content that was removed from all history on purpose.
	ErrErased = content.ErrErased
	// ErrUnscrubbed reports a store that has an erasure, and may still have its bytes.
	ErrUnscrubbed = errors.New("may still hold erased bytes")
	// ErrNoRow reports a key that no row has.
	ErrNoRow = errors.New("there is no row")
	// ErrDoubtfulRow reports a row that a stray quote may have joined to others.
	ErrDoubtfulRow = errors.New("nothing was erased, since it is not certain where the row ends")
	// ErrDamaged reports stored bytes that are lost or wrong.
	ErrDamaged = content.ErrDamaged
	// ErrMissing reports content that no store lists.
	ErrMissing = content.ErrMissing
	// ErrLeftOut comes with ErrMissing if the store is an excerpt.
	ErrLeftOut = content.ErrLeftOut
)

// A DivergedError reports a ref that was moved two ways.
type DivergedError struct {
	Ref Ref
}

func (e *DivergedError) Error() string {
	targets := make([]string, len(e.Ref.Diverged))
	for i, id := range e.Ref.Diverged {
		if targets[i] = id.Short(); id.IsZero() {
			targets[i] = "nothing"
		}
	}
	return fmt.Sprintf("%s@%s has diverged: it was moved to %s", e.Ref.Dataset, e.Ref.Name, strings.Join(targets, " and to "))
}

// An UnsavedError reports files that a restore would destroy, and whose bytes no
// version can give back.
type UnsavedError struct {
	Dataset string
	// Paths has the first of the Count files.
	Paths []string
	Count int
}

func (e *UnsavedError) Error() string {
	return "restoring would destroy work that no version holds: " + sample(e.Paths, e.Count)
}

// A ConflictError reports paths that both sides of a merge changed, and not in separate lines.
type ConflictError struct {
	Dataset string
	// Theirs is the version that was being joined.
	Theirs *Version
	// Paths has the first of the Count paths.
	Paths []string
	Count int
}

func (e *ConflictError) Error() string {
	return fmt.Sprintf("both sides changed %s", sample(e.Paths, e.Count))
}

// maxListed bounds the paths that an error carries.
const maxListed = 20

// some lists the first few items, and counts the rest.
func some(items []string, few int) string { return sample(items[:min(len(items), few)], len(items)) }

// sample lists items, which are the first of count.
func sample(items []string, count int) string {
	text := strings.Join(items, ", ")
	if count > len(items) {
		text += fmt.Sprintf(" and %d more", count-len(items))
	}
	return text
}

// A ChangingError reports a file that changed each time it was read.
type ChangingError = scan.ChangingError
