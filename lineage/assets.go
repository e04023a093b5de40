package lineage

import (
	"iter"
	"math"
	"slices"
	"strings"

	"lineal/lineage/internal/nodes"
)

// At the level of assets and jobs, a walk follows current edges, or with Since every edge
// of that period. Those of a plain job are stored, and any other's are refolded.

// elsewhere reports whether an environment is stated, and is not the query's.
func (s *scope) elsewhere(env string) bool {
	return s.env != "" && env != "" && !strings.EqualFold(env, s.env)
}

// job returns one with the edges that the query sees. It is valid as long as a Peek is.
func (s *scope) job(n nodes.Number) *nodes.Record {
	if job := s.Peek(n); s.stored(job) {
		return job
	}
	return &s.refold(n).Record
}

// stored reports whether a job's stored edges are those that the query sees.
func (s *scope) stored(job *nodes.Record) bool {
	return job.Plain() && job.Last <= min(s.at, s.horizon) && s.since <= job.First && (s.env == "" || !s.elsewhere(string(job.Env)))
}

// flow returns a job's edge with one name of an asset, if it has one.
func (s *scope) flow(n nodes.Number, side nodes.Side, asset nodes.Number) (link, bool) {
	job := s.job(n)
	e, ok := job.Edge(side, asset)
	changed := job.Flags&nodes.Changed != 0
	return link{Edge: e, changed: changed, narrow: e.Past || job.Flags&nodes.Irregular != 0 || changed && s.since > 0}, ok
}

func (s *scope) follows(e nodes.Edge) bool { return !e.Past || s.since > 0 }

// takes is follows for an edge that the answer would otherwise have.
func (s *scope) takes(e nodes.Edge) bool {
	s.pastSkipped = s.pastSkipped || !s.follows(e)
	return s.follows(e)
}

// onward yields the edges on one side of a job that the edge it was entered by leads to.
func (s *scope) onward(n nodes.Number, side nodes.Side, entered link) iter.Seq[nodes.Edge] {
	return func(yield func(nodes.Edge) bool) {
		if entered.narrow {
			for _, e := range s.passage(n, side, entered.Edge) {
				if !yield(e) {
					return
				}
			}
			return
		}
		job := *s.job(n)
		for e := range job.Edges(side) {
			if s.takes(e) && !yield(e) {
				return
			}
		}
	}
}

// users yields the jobs on one side of any name of an asset, each with its edge. If terse, it
// leaves out the jobs to skip, and the edges of steady ones are blank.
func (s *scope) users(asset nodes.Number, side nodes.Side, terse bool) iter.Seq2[nodes.Number, link] {
	return func(yield func(nodes.Number, link) bool) {
		names := []nodes.Number{asset}
		if s.Peek(asset).Flags&nodes.Joined != 0 {
			names = s.names(asset)
		}
		for _, name := range names {
			for job := range s.Jobs(name, side) {
				if terse && s.skip(namedRef(job)) {
					continue
				}
				l, ok := link{}, true
				if !terse || !s.steady(job) {
					l, ok = s.flow(job, side.Other(), name)
				}
				if ok && !yield(job, l) {
					return
				}
			}
		}
	}
}

// steady reports whether a job is outside the repository, and the query follows every edge
// that it ever had.
func (s *scope) steady(n nodes.Number) bool {
	job := s.Peek(n)
	return job.Class == nodes.Job && len(job.Namespace) > 0 && job.Flags&nodes.Changed == 0 && s.stored(job)
}

// sources yields the jobs that a walk follows from an asset. One that no job writes any
// more still came from somewhere, so upstream that is its last writer.
func (s *scope) sources(asset nodes.Number, side nodes.Side) iter.Seq2[nodes.Number, link] {
	return s.followed(asset, side, false)
}

func (s *scope) followed(asset nodes.Number, side nodes.Side, terse bool) iter.Seq2[nodes.Number, link] {
	return func(yield func(nodes.Number, link) bool) {
		last, skipped := int64(0), false
		for job, l := range s.users(asset, side, terse) {
			if last = max(last, l.Last); !s.follows(l.Edge) && !s.byRuns(job, side) {
				skipped = true
			} else if last = math.MaxInt64; !yield(job, l) {
				return
			}
		}
		if side == nodes.Out || last == math.MaxInt64 {
			s.pastSkipped = s.pastSkipped || skipped
			return
		}
		for job, l := range s.users(asset, side, terse) {
			if l.Last != last {
				s.pastSkipped = true
			} else if !yield(job, l) {
				return
			}
		}
	}
}

// byRuns reports whether a walk leaves the level of assets at a job, as it does where it
// enters the repository downstream.
func (s *scope) byRuns(job nodes.Number, side nodes.Side) bool {
	if side == nodes.In || s.byAssets {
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
	for job, l := range s.followed(asset, side, s.skip != nil && side == nodes.Out) {
		if !s.enter(job, side, l, visit) {
			return false
		}
	}
	return s.acrossRenames(asset, "", side, visit)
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
	if s.Peek(job).Class != nodes.Direct {
		return visit(namedRef(job), l)
	}
	// Of the two edges of a direct job, that on the side of its inputs counts.
	return s.aroundJob(job, side, l, func(to ref, far link) bool {
		if far.uncertain = l.uncertain; side == nodes.Out {
			far = l
		}
		return visit(to, far)
	})
}

// aroundJob takes the edge by which the job was entered, or none.
func (s *scope) aroundJob(job nodes.Number, side nodes.Side, entered link, visit visitor) bool {
	for e := range s.onward(job, side, entered) {
		if !visit(namedRef(s.chief(e.Asset)), link{Edge: e}) {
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
