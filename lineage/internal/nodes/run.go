package nodes

import (
	"cmp"
	"slices"
	"strings"
)

// A RunID is a UUID.
type RunID = [16]byte

// A Run is the sum of all that was said of one run of one job, in whatever order.
type Run struct {
	Job Number
	ID  RunID
	// First and Heard are the times of its first and last facts. Last is when it ended,
	// or else Heard, so a late word on an old run does not make it a recent one.
	First, Last, Heard int64
	// Running is when it was first said to be running, or 0.
	Running int64
	// End is the rank of the last state that ended it, or 0, and Completed is set if that
	// was a success.
	End       byte
	Completed bool
	// Declared is set if it is no run at all, but a statement of what the job uses, and
	// Clears if that ends the Derived uses before it.
	Declared, Clears bool
	// Envs are the environments that it was said to be in, sorted and in lower case.
	Envs []string
	// Record is the id of the repository's own record of it, or empty.
	Record []byte
	// Uses are by the numbers of their assets.
	Uses [2][]Use
}

// A Use is a run's reading or writing of one asset.
type Use struct {
	Asset    Number
	Evidence byte
	// Replaces is set if nothing of the asset outlived the write.
	Replaces bool
	// Derived is set if it was drawn from column lineage.
	Derived bool
	// Early is set if the Versions were stated only before the write, when they may be
	// those that it began from.
	Early bool
	// Named is the time of the first fact that had it.
	Named int64
	// Versions are those that the facts stated, sorted.
	Versions []string
}

func runKey(job Number, id RunID) string { return keyRun + job.Key() + string(id[:]) }

// Use returns the run's use of an asset, or nil.
func (r *Run) Use(side Side, asset Number) *Use {
	if at, found := r.find(side, asset); found {
		return &r.Uses[side][at]
	}
	return nil
}

func (r *Run) find(side Side, asset Number) (int, bool) {
	return slices.BinarySearchFunc(r.Uses[side], asset, func(u Use, n Number) int { return cmp.Compare(u.Asset, n) })
}

// Settles reports whether the run shows what its job uses on one side from then on. One
// that names nothing there shows nothing, unless it was parsed from the job's whole text.
func (r *Run) Settles(side Side) bool {
	return r.Completed && (len(r.Uses[side]) > 0 || r.Declared && len(r.Uses[Out]) > 0 && r.Uses[Out][0].Evidence == ParsedRank)
}

// ParsedRank is the Evidence of what was drawn from SQL.
const ParsedRank = 1

// Add adds to what a run is known to use. The version may be empty.
func (r *Run) Add(side Side, with Use, version string) {
	at, found := r.find(side, with.Asset)
	if !found {
		r.Uses[side] = slices.Insert(r.Uses[side], at, Use{Asset: with.Asset, Named: with.Named})
	}
	u := &r.Uses[side][at]
	u.Evidence, u.Named = max(u.Evidence, with.Evidence), min(u.Named, with.Named)
	u.Replaces, u.Derived = u.Replaces || with.Replaces, u.Derived || with.Derived
	if version == "" || with.Early && !u.Early && u.Versions != nil {
		return
	}
	if u.Early != with.Early {
		u.Early, u.Versions = with.Early, nil
	}
	u.Versions = including(u.Versions, version)
}

// AddEnv adds an environment, unless it is empty.
func (r *Run) AddEnv(env string) {
	if env != "" {
		r.Envs = including(r.Envs, strings.ToLower(env))
	}
}

func including(sorted []string, text string) []string {
	if at, found := slices.BinarySearch(sorted, text); !found {
		return slices.Insert(sorted, at, text)
	}
	return sorted
}

// Rewind makes the run what it was known to be at a time, which is not before First.
func (r *Run) Rewind(to int64) {
	if r.Heard <= to {
		return
	}
	if r.Heard = to; r.Last > to {
		r.Last, r.End, r.Completed = to, 0, false
	}
	if r.Running > to {
		r.Running = 0
	}
	for side := range r.Uses {
		r.Uses[side] = slices.DeleteFunc(r.Uses[side], func(u Use) bool { return u.Named > to })
	}
}
