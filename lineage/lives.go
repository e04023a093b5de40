package lineage

import (
	"context"
	"iter"
	"slices"
	"time"

	"lineal/lineage/internal/nodes"
	"lineal/snapshot"
)

// A Life is an asset with all its versions and stated columns, or a job with all its runs.
type Life struct {
	*Node
	Parts []Part
	// Sources are what leads to an asset with no job between, or by a job that never ran.
	Sources []*Node
}

// A Part is a version, a column or a run, and what is just upstream of it.
type Part struct {
	*Node
	Sources []*Node
	// Ended and Parent are set for a run that has them.
	Ended  time.Time
	Parent snapshot.ID
}

// Lives yields every asset and job, or with a part only its nodes. It holds the index for
// a few at a time.
func (g *Graph) Lives(ctx context.Context, part *Result) iter.Seq2[*Life, error] {
	return func(yield func(*Life, error) bool) {
		wanted := selectionOf(part)
		var left []nodes.Number
		var count nodes.Number
		err := g.explore(ctx, Query{}, func(s *scope) error {
			if count = s.Count(); part != nil {
				left, count = s.subjectsOf(part), 0
			}
			return nil
		})
		for next := nodes.Number(1); err == nil && (next <= count || len(left) > 0); left = nil {
			for ; next <= count && len(left) < 256; next++ {
				left = append(left, next)
			}
			var lives []*Life
			err = g.revisit(ctx, Query{}, func(s *scope) error {
				lives = nil
				for _, n := range left {
					if s.Peek(n).Class != nodes.Direct && s.chief(n) == n {
						lives = append(lives, s.life(n, wanted))
					}
				}
				return context.Cause(ctx)
			})
			if err == nil && slices.ContainsFunc(lives, func(l *Life) bool { return !yield(l, nil) }) {
				return
			}
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

func (s *scope) subjectsOf(part *Result) (all []nodes.Number) {
	for _, n := range part.Nodes {
		class := nodes.Asset
		if n.Kind == KindRun || n.Kind == KindJob {
			class = nodes.Job
		}
		if found := s.Find(class, n.Namespace, n.Name); found != 0 && n.Kind != KindCode && n.Kind != KindEnv {
			all = append(all, s.chief(found))
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (s *scope) life(n nodes.Number, wanted selection) *Life {
	life, met := &Life{Node: s.nodeAt(namedRef(n))}, map[ref]bool{}
	add := func(r ref) *Part {
		p := Part{Node: s.nodeAt(r)}
		if met[r] || wanted != nil && !wanted[life.ID] && !wanted[p.ID] {
			return &p
		}
		met[r], p.Sources = true, s.upstreamOf(r)
		life.Parts = append(life.Parts, p)
		return &life.Parts[len(life.Parts)-1]
	}
	if life.Kind == KindJob {
		for _, run := range s.runsOf(n) {
			if !run.Declared {
				p := add(s.runRef(run))
				if p.Parent = s.parentOf(run); run.End != 0 {
					p.Ended = timeAt(run.Last)
				}
			}
		}
		return life
	}
	for _, w := range s.writes(n) {
		for _, version := range s.made(w) {
			add(version)
		}
	}
	for _, column := range s.statedColumns(n) {
		add(s.column(n, column))
	}
	for job, l := range s.sources(n, nodes.In) {
		if l.Count == 0 {
			s.aroundJob(job, nodes.In, link{}, func(r ref, _ link) bool { life.Sources = append(life.Sources, s.nodeAt(r)); return true })
		}
	}
	return life
}

// upstreamOf leaves out what is only a guess.
func (s *scope) upstreamOf(r ref) (sources []*Node) {
	met := map[ref]bool{}
	s.neighbours(r, nodes.In, func(from ref, l link) bool {
		if !met[from] && !l.uncertain {
			met[from], sources = true, append(sources, s.nodeAt(from))
		}
		return true
	})
	return sources
}

// parentOf returns the id that a run's parent has, or would have if it reported.
func (s *scope) parentOf(run *nodes.Run) snapshot.ID {
	parent := valueOf[*Parent](s, s.latest([]string{runHolder(run)}, "parent"))
	if parent == nil {
		return snapshot.ID{}
	}
	id := RunIDOf(parent.Run)
	for _, job := range s.RunsAt(id[:]) {
		return s.nodeAt(s.runRef(s.Run(job, id))).ID
	}
	return idOf(runClass, parent.Job, id.String())
}
