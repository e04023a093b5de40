package nodes

import (
	"cmp"
	"slices"

	"lineal/lineage/internal/wire"
)

// A RunID is a UUID.
type RunID = [16]byte

// A Run is the sum of all that was said of one run of one job. Each field only grows
// or only shrinks as facts are added, so their order does not matter.
type Run struct {
	Job         Number
	ID          RunID
	First, Last int64
	// End is the rank of the last state that ended it, or 0, and EndedAt its time.
	End     byte
	EndedAt int64
	// Completed is set if any fact said so, and Declared if it is no run at all, but a
	// statement of what the job uses.
	Completed, Declared bool
	Env                 string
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

// Settles reports whether the run shows what its job uses from then on. One that
// names no asset shows nothing, and nor does a version that came from nowhere.
func (r *Run) Settles(class Class) bool {
	return r.Completed && (len(r.Uses[In]) > 0 || len(r.Uses[Out]) > 0 && class != Direct)
}

func bit(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}

func (r *Run) encode() []byte {
	out := make(wire.Writer, 0, 24+4*(len(r.Uses[In])+len(r.Uses[Out])))
	out.Uint(uint64(r.End)<<2 | bit(r.Completed)<<1 | bit(r.Declared))
	out.Int(r.Last)
	if out.Int(r.Last - r.First); r.End != 0 {
		out.Int(r.Last - r.EndedAt)
	}
	out.Text(r.Env)
	out.Bytes(r.Record)
	for _, uses := range r.Uses {
		out.Len(len(uses))
		before := r.Job
		for _, u := range uses {
			out.Int(int64(u.Asset) - int64(before))
			out.Uint(uint64(len(u.Versions))<<3 | uint64(u.Evidence)<<1 | bit(u.Replaces))
			for _, version := range u.Versions {
				out.Text(version)
			}
			before = u.Asset
		}
	}
	return out
}

func decodeRun(job Number, id RunID, data []byte) *Run {
	in := wire.Reader{Rest: data}
	marks := in.Uint()
	r := &Run{Job: job, ID: id, End: byte(marks >> 2), Completed: marks&2 != 0, Declared: marks&1 != 0, Last: in.Int()}
	if r.First = r.Last - in.Int(); r.End != 0 {
		r.EndedAt = r.Last - in.Int()
	}
	r.Env, r.Record = in.Text(), in.Bytes()
	for side := range r.Uses {
		r.Uses[side] = make([]Use, in.Len())
		asset := job
		for i := range r.Uses[side] {
			asset += Number(in.Int())
			marks := in.Uint()
			u := Use{Asset: asset, Evidence: byte(marks >> 1 & 3), Replaces: marks&1 != 0}
			for range marks >> 3 {
				u.Versions = append(u.Versions, in.Text())
			}
			r.Uses[side][i] = u
		}
	}
	return r
}

// A Fold is the edges of a job, by the numbers of their assets.
type Fold [2][]Edge

func (f *Fold) find(side Side, asset Number) (int, bool) {
	return slices.BinarySearchFunc(f[side], asset, func(e Edge, n Number) int { return cmp.Compare(e.Asset, n) })
}

// Edge returns that of one asset, if there is one.
func (f *Fold) Edge(side Side, asset Number) (Edge, bool) {
	if at, found := f.find(side, asset); found {
		return f[side][at], true
	}
	return Edge{}, false
}

// Add takes a use into its edge, counting it if asked, and reports whether the edge
// is new.
func (f *Fold) Add(side Side, r *Run, u *Use, count bool) (isNew bool) {
	at, found := f.find(side, u.Asset)
	if !found {
		f[side] = slices.Insert(f[side], at, Edge{Asset: u.Asset, First: r.First})
	}
	e := &f[side][at]
	e.First, e.Last, e.Evidence = min(e.First, r.First), max(e.Last, r.Last), max(e.Evidence, u.Evidence)
	if count && !r.Declared {
		e.Count++
	}
	return !found
}
