package lineage

import (
	"iter"
	"math"
	"slices"
	"strings"

	"lineal/lineage/internal/nodes"
)

// At the level of assets and jobs, an edge is current if a run used it that ended no
// earlier than the job's last complete one. A walk follows current edges, or with Since
// every edge of that period.

// A refolded job is one as of another time, or in one environment.
type refolded struct {
	fold     nodes.Fold
	baseline int64
}

// runsOf returns the runs of a job that had begun by the query's time, in its
// environment, as they were then.
func (s *scope) runsOf(job nodes.Number) []*nodes.Run {
	runs, ok := s.runs[job]
	if !ok {
		runs = slices.DeleteFunc(s.Runs(job), func(r *nodes.Run) bool { return r.First > s.at || s.elsewhere(r.Env) })
		for _, r := range runs {
			if r.Last = min(r.Last, s.at); r.EndedAt > s.at {
				r.End, r.Completed = 0, false
			}
		}
		s.runs[job] = runs
	}
	return runs
}

// elsewhere reports whether an environment is stated, and is not the query's.
func (s *scope) elsewhere(env string) bool {
	return s.Env != "" && env != "" && !strings.EqualFold(env, s.Env)
}

// keepsEdges reports whether a job's stored edges are those that the query sees.
func (s *scope) keepsEdges(job *nodes.Record) bool {
	return s.Env == "" && s.at >= job.Last && s.since <= job.First
}

func (s *scope) refold(job *nodes.Record) *refolded {
	f := s.folds[job.Number]
	if f == nil {
		f = &refolded{}
		s.folds[job.Number] = f
		for _, r := range s.runsOf(job.Number) {
			if r.Settles(job.Class) {
				f.baseline = max(f.baseline, r.Last)
			}
		}
		for _, r := range s.runsOf(job.Number) {
			// A declaration holds until it is replaced, and a stream until it ends.
			if r.Last >= s.since || r.Last >= f.baseline && (r.Declared || r.End == 0) {
				for side, uses := range r.Uses {
					for i := range uses {
						f.fold.Add(nodes.Side(side), r, &uses[i], true)
					}
				}
			}
		}
	}
	return f
}

// flows yields a job's edges on one side, past ones too.
func (s *scope) flows(n nodes.Number, side nodes.Side) iter.Seq[link] {
	return func(yield func(link) bool) {
		job := s.Read(n)
		if !s.keepsEdges(&job) {
			f := s.refold(new(job))
			for _, e := range f.fold[side] {
				if !yield(link{Edge: e, past: e.Last < f.baseline}) {
					return
				}
			}
			return
		}
		for e := range job.Edges(side) {
			if !yield(link{Edge: e, past: e.Last < job.Baseline}) {
				return
			}
		}
	}
}

// flow returns a job's edge with one name of an asset, if it has one.
func (s *scope) flow(job nodes.Number, side nodes.Side, asset nodes.Number) (link, bool) {
	record := s.Peek(job)
	if !s.keepsEdges(record) {
		f := s.refold(new(*record))
		e, ok := f.fold.Edge(side, asset)
		return link{Edge: e, past: e.Last < f.baseline}, ok
	}
	e, ok := record.Edge(side, asset)
	return link{Edge: e, past: e.Last < record.Baseline}, ok
}

func (s *scope) follows(l link) bool { return !l.past || s.since > 0 }

// users yields the jobs on one side of any name of an asset, each with its edge.
func (s *scope) users(asset nodes.Number, side nodes.Side) iter.Seq2[nodes.Number, link] {
	return func(yield func(nodes.Number, link) bool) {
		names := []nodes.Number{asset}
		if s.Peek(asset).Flags&nodes.Joined != 0 {
			names = s.names(asset)
		}
		for _, name := range names {
			for job := range s.Jobs(name, side) {
				if s.skip != nil && side == nodes.Out && s.skip(namedRef(job)) {
					continue
				}
				if l, ok := s.flow(job, side.Other(), name); ok && !yield(job, l) {
					return
				}
			}
		}
	}
}

// sources yields the jobs that a walk follows from an asset. One that no job writes any
// more still came from somewhere, so upstream that is its last writer.
func (s *scope) sources(asset nodes.Number, side nodes.Side) iter.Seq2[nodes.Number, link] {
	return func(yield func(nodes.Number, link) bool) {
		last := int64(0)
		for job, l := range s.users(asset, side) {
			if last = max(last, l.Last); s.follows(l) || s.byRuns(job, side) {
				if last = math.MaxInt64; !yield(job, l) {
					return
				}
			}
		}
		if side == nodes.In && last != math.MaxInt64 {
			for job, l := range s.users(asset, side) {
				if l.Last == last && !yield(job, l) {
					return
				}
			}
		}
	}
}

// byRuns reports whether a walk leaves the level of assets at a job, as it does where it
// enters the repository downstream.
func (s *scope) byRuns(job nodes.Number, side nodes.Side) bool {
	if side == nodes.In || s.Assets {
		return false
	}
	r := s.Peek(job)
	return len(r.Namespace) == 0 && s.folded(r)
}

// folded reports whether any run of a job is one of the repository's records.
func (s *scope) folded(job *nodes.Record) bool {
	return job.Flags&nodes.Reported == 0 || slices.ContainsFunc(s.runsOf(job.Number), func(r *nodes.Run) bool { return len(r.Record) > 0 })
}

func (s *scope) aroundAsset(asset nodes.Number, side nodes.Side, visit visitor) bool {
	for job, l := range s.sources(asset, side) {
		if !s.enter(job, side, l, visit) {
			return false
		}
	}
	return true
}

// enter visits what an edge from an asset to a job leads to.
func (s *scope) enter(job nodes.Number, side nodes.Side, l link, visit visitor) bool {
	if s.byRuns(job, side) {
		for _, r := range s.runsOf(job) {
			if u := r.Use(nodes.In, l.Asset); u != nil && !r.Declared && !s.reach(r, link{Edge: nodes.Edge{Evidence: u.Evidence}, uncertain: l.uncertain}, visit) {
				return false
			}
		}
		return true
	}
	if s.Peek(job).Class == nodes.Direct {
		return s.aroundJob(job, side, l, visit)
	}
	return visit(namedRef(job), l)
}

// aroundJob takes the edge by which a direct job was entered, which is the one that
// counts downstream.
func (s *scope) aroundJob(job nodes.Number, side nodes.Side, entered link, visit visitor) bool {
	for l := range s.flows(job, side) {
		if !s.follows(l) {
			continue
		}
		to := namedRef(s.chief(l.Asset))
		if l.uncertain = entered.uncertain; entered.Asset != 0 && side == nodes.Out {
			l = entered
		}
		if !visit(to, l) {
			return false
		}
	}
	return true
}

// EnvOf returns the environment that tags state of the whole of what they are on.
func EnvOf(tags []Tag) string {
	for _, tag := range tags {
		if tag.Field == "" && (strings.EqualFold(tag.Key, "env") || strings.EqualFold(tag.Key, "environment")) {
			return tag.Value
		}
	}
	return ""
}
