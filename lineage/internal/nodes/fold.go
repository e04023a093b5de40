package nodes

import (
	"cmp"
	"slices"
)

// A Fold is the edges of a job, by the numbers of their assets.
type Fold [2][]Edge

// Add takes a use into the edge, counting it if asked.
func (e *Edge) Add(r *Run, u *Use, count bool) {
	if e.Asset == 0 {
		e.Asset, e.First = u.Asset, r.First
	}
	e.First, e.Last, e.Evidence = min(e.First, r.First), max(e.Last, r.Last), max(e.Evidence, u.Evidence)
	if count && !r.Declared {
		e.Count++
	}
}

// add is Add for the edge of the use's asset, and reports whether that is new.
func (f *Fold) add(side Side, r *Run, u *Use, count bool) (isNew bool) {
	at, found := slices.BinarySearchFunc(f[side], u.Asset, func(e Edge, n Number) int { return cmp.Compare(e.Asset, n) })
	if !found {
		f[side] = slices.Insert(f[side], at, Edge{})
	}
	f[side][at].Add(r, u, count)
	return !found
}

// SetFold gives a job its edges, whose times are within its own.
func (r *Record) SetFold(f *Fold) {
	r.Flags &^= Changed
	for side, edges := range f {
		if r.setEdges(Side(side), edges); slices.ContainsFunc(edges, func(e Edge) bool { return e.Past }) {
			r.Flags |= Changed
		}
	}
}

// Plain reports whether a job's stored edges have the right times and are rightly marked
// past. If not, only its runs can tell.
func (r *Record) Plain() bool {
	if r.Flags&(Irregular|Streamed) != Streamed {
		return r.Flags&Irregular == 0
	}
	return (r.baseline[In] != 0 || len(r.sides[In]) == 0) && (r.baseline[Out] != 0 || len(r.sides[Out]) == 0)
}

// takeIn adds a changed run to its job's span. Stored edges can only grow, so a run that
// takes back what it was counted with makes the job irregular.
func (r *Record) takeIn(run *editedRun) {
	env := ""
	if len(run.Envs) > 0 {
		env = run.Envs[0]
	}
	if r.Last == 0 {
		r.First, r.Env = run.First, []byte(env)
	}
	r.First, r.Last = min(r.First, run.First), max(r.Last, run.Heard)
	for side := range r.baseline {
		if run.Settles(Side(side)) {
			r.baseline[side] = max(r.baseline[side], run.Last)
		}
	}
	was := run.counted
	takesBack := was != nil && (run.Last < was.Last || was.Completed && !run.Completed)
	if takesBack || len(run.Envs) > 1 || env != string(r.Env) || run.Clears && len(run.Uses[In]) == 0 {
		r.Flags |= Irregular
	}
	if run.Running != 0 {
		r.Flags |= Streamed
	}
}

// settle marks the edges that no run has had since the baseline of their side.
func (r *Record) settle(f *Fold) {
	for side, edges := range f {
		for i := range edges {
			edges[i].Past = edges[i].Last < r.baseline[side]
		}
	}
	r.SetFold(f)
}
