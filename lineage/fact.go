package lineage

import (
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/blake3"

	"lineal/lineage/internal/naming"
	"lineal/snapshot"
)

// A Fact is one statement about the world outside the repository. What is known
// depends on the set of facts, never on their order.
//
// With a Job and a Run it tells of that run, and adds to the others that do. With only
// a Job it declares all that the job uses. With neither it tells of its one output,
// and of the inputs that lead straight there.
type Fact struct {
	Time     time.Time
	Evidence Evidence
	// Producer says what made the statement.
	Producer string
	Job      Name
	Run      RunID
	State    State
	// Env is the environment of the run, such as prod.
	Env                  string
	Inputs, Outputs      []Use
	JobFacets, RunFacets *Facets
	// Unread tells apart statements that differ only in what a fact has no place for.
	Unread [12]byte

	// record is set if the fact restates a record of the repository's own.
	record snapshot.ID
}

// A Name is that of an asset or a job, as its producer spelled it.
type Name struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

func (n Name) String() string { return naming.Join(n.Namespace, n.Name) }

// A Use is an input or an output.
type Use struct {
	Name
	Facets *Facets
	// observed is set if lineal saw it.
	observed bool
}

// A RunID is the UUID of a run outside the repository.
type RunID [16]byte

// RunIDOf reads a UUID. It makes one of any other text, the same each time.
func RunIDOf(text string) (id RunID) {
	if digits := strings.ReplaceAll(text, "-", ""); len(digits) == 2*len(id) {
		if _, err := hex.Decode(id[:], []byte(digits)); err == nil && id != (RunID{}) {
			return id
		}
	}
	return runIDFor(blake3.Sum256([]byte(text)))
}

// runIDFor makes a UUID of version 8 that begins as a hash does.
func runIDFor(hash snapshot.ID) RunID {
	id := RunID(hash[:])
	id[6], id[8] = id[6]&0x0f|0x80, id[8]&0x3f|0x80
	return id
}

func (id RunID) String() string {
	s := hex.EncodeToString(id[:])
	return s[:8] + "-" + s[8:12] + "-" + s[12:16] + "-" + s[16:20] + "-" + s[20:]
}

// A State is what a fact says has become of its run.
type State byte

// The states. Of two facts of one instant, that with the greater state is the later.
const (
	StateOther State = iota
	StateStart
	StateRunning
	StateComplete
	StateAbort
	StateFail
)

func (s State) status() Status {
	switch s {
	case StateComplete:
		return Succeeded
	case StateAbort:
		return Interrupted
	case StateFail:
		return Failed
	}
	return Unfinished
}

// The limits of one fact.
const (
	maxName = 4096
	maxUses = 100_000
	// maxFacets bounds the bytes of all its facets, as they are stored.
	maxFacets = 24 << 20
)

// Check reports a fact that cannot be stored.
func (f *Fact) Check() error {
	switch {
	case f.Time.UnixNano() <= 0 || f.Time.Year() < 1970 || f.Time.Year() > 2200:
		return fmt.Errorf("its time, %s, is not between 1970 and 2200", f.Time.Format(time.RFC3339))
	case len(f.Inputs)+len(f.Outputs) > maxUses:
		return fmt.Errorf("it names more than %d datasets", maxUses)
	case f.Job == Name{} && (len(f.Outputs) != 1 || f.Run != RunID{}):
		return errors.New("with no job, it must have one output and no run")
	case !slices.Contains(evidences[:], f.Evidence) || f.State > StateFail:
		return errors.New("its evidence or its state is unknown")
	case len(f.Env) > maxName || len(f.Producer) > maxName:
		return fmt.Errorf("its producer or environment is longer than %d bytes", maxName)
	}
	if f.Job != (Name{}) {
		if err := f.Job.check("its job"); err != nil {
			return err
		}
	}
	size := len(f.JobFacets.stored()) + len(f.RunFacets.stored())
	for _, uses := range [][]Use{f.Inputs, f.Outputs} {
		for _, u := range uses {
			if err := u.check("a dataset"); err != nil {
				return err
			}
			if err := u.Facets.check(); err != nil {
				return fmt.Errorf("%.200s: %w", u.Name, err)
			}
			size += len(u.Facets.stored())
		}
	}
	if size > maxFacets {
		return fmt.Errorf("its facets take more than %d MiB", maxFacets>>20)
	}
	return nil
}

func (n Name) check(what string) error {
	if strings.TrimSpace(n.Namespace) == "" {
		return fmt.Errorf("%s has no namespace", what)
	}
	if n.Name == "" {
		return fmt.Errorf("%s has no name", what)
	}
	return checkText(what, n.Namespace, n.Name)
}

func checkText(what string, names ...string) error {
	for _, name := range names {
		if len(name) > maxName || strings.IndexByte(name, 0) >= 0 {
			return fmt.Errorf("%s has a name that is longer than %d bytes, or holds a NUL", what, maxName)
		}
	}
	return nil
}
