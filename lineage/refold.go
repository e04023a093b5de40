package lineage

import (
	"cmp"
	"maps"
	"slices"
	"sort"

	"lineal/lineage/internal/nodes"
)

// Each environment of a job has its own current edges, and the runs that state none are
// one more. On each side, an edge is current if the last complete run that named anything
// there had it, or a later run did. Where no run has completed, as in a stream, those that
// had ended count only until another is running.

// A refolded job has the edges that its runs give it, as one query sees them. It is
// Irregular if they are of several environments.
type refolded struct {
	nodes.Record
	edges [2]map[nodes.Number]nodes.Edge
	// hasPast is set for a side with past edges.
	hasPast [2]bool
	envs    map[string]*environment
}

// An environment is the runs of a job in one.
type environment struct {
	// naming has the runs that name anything on each side, by when they ended.
	naming [2][]*nodes.Run
	// cleared is when column lineage last ended the uses that were derived from it.
	cleared int64
	current [2]map[nodes.Number]bool
	// users has the runs of each asset, once they are needed.
	users [2]map[nodes.Number][]*nodes.Run
}

// envsOf returns those of a run's environments that the query sees. That of a run which
// states none is "".
func (s *scope) envsOf(r *nodes.Run) []string {
	if r.Envs == nil {
		return []string{""}
	} else if slices.ContainsFunc(r.Envs, s.elsewhere) {
		return slices.DeleteFunc(slices.Clone(r.Envs), s.elsewhere)
	}
	return r.Envs
}

// runsOf returns the runs of a job that had begun by the query's time, in its
// environment, as they were then.
func (s *scope) runsOf(job nodes.Number) []*nodes.Run {
	runs, ok := s.runs[job]
	if !ok {
		runs = slices.DeleteFunc(s.Runs(job), func(r *nodes.Run) bool { return r.First > s.at || len(s.envsOf(r)) == 0 })
		for _, r := range runs {
			r.Rewind(s.at)
		}
		s.runs[job] = runs
	}
	return runs
}

// refold reads every run of a job.
func (s *scope) refold(job nodes.Number) *refolded {
	f := s.folds[job]
	if f != nil {
		return f
	}
	f = &refolded{Record: s.Read(job), envs: s.environments(job)}
	if s.folds[job], f.Flags = f, f.Flags&^nodes.Irregular; len(f.envs) > 1 {
		f.Flags |= nodes.Irregular
	}
	var fold nodes.Fold
	for _, side := range []nodes.Side{nodes.In, nodes.Out} {
		holding := map[*nodes.Use]bool{}
		for _, env := range f.envs {
			env.settle(side, s.horizon, holding)
		}
		f.edges[side] = map[nodes.Number]nodes.Edge{}
		for _, r := range s.runsOf(job) {
			for i := range r.Uses[side] {
				// A declaration holds until it is replaced, and a stream until it ends.
				if u := &r.Uses[side][i]; r.Last >= s.since || holding[u] {
					e := f.edges[side][u.Asset]
					e.Add(r, u, true)
					f.edges[side][u.Asset] = e
				}
			}
		}
		for _, asset := range slices.Sorted(maps.Keys(f.edges[side])) {
			e := f.edges[side][asset]
			e.Past = !f.isCurrent(side, asset)
			f.edges[side][asset], f.hasPast[side], fold[side] = e, f.hasPast[side] || e.Past, append(fold[side], e)
		}
	}
	f.SetFold(&fold)
	return f
}

func (s *scope) environments(job nodes.Number) map[string]*environment {
	envs := map[string]*environment{}
	for _, r := range slices.SortedFunc(slices.Values(s.runsOf(job)), func(a, b *nodes.Run) int { return cmp.Compare(a.Last, b.Last) }) {
		for _, name := range s.envsOf(r) {
			if envs[name] == nil {
				envs[name] = &environment{}
			}
			env := envs[name]
			for side, uses := range r.Uses {
				if len(uses) > 0 {
					env.naming[side] = append(env.naming[side], r)
				}
			}
			if r.Clears && r.Last <= s.horizon {
				env.cleared = r.Last
			}
		}
	}
	return envs
}

// settle finds the current edges of a side, and adds to holding the current uses of
// declarations and of runs that have not ended.
func (env *environment) settle(side nodes.Side, horizon int64, holding map[*nodes.Use]bool) {
	var baseline, restart int64
	for _, r := range env.naming[side] {
		if r.Settles(side) && r.Last <= horizon {
			baseline = r.Last
		} else if r.Running != 0 && r.First <= horizon {
			restart = max(restart, r.First)
		}
	}
	env.current[side] = map[nodes.Number]bool{}
	for _, r := range env.naming[side] {
		if r.Last < baseline || baseline == 0 && r.End != 0 && r.First < restart && r.Last <= restart {
			continue
		}
		for i := range r.Uses[side] {
			if u := &r.Uses[side][i]; !u.Derived || r.Last >= env.cleared {
				if env.current[side][u.Asset] = true; r.Declared || r.End == 0 {
					holding[u] = true
				}
			}
		}
	}
}

func (f *refolded) isCurrent(side nodes.Side, asset nodes.Number) bool {
	for _, env := range f.envs {
		if env.current[side][asset] {
			return true
		}
	}
	return false
}

// passage returns the edges on one side of a job that an edge on the other leads to. In
// each environment where that is current, they are the current ones. A run that the query
// follows into the past, in its period or as the last writer, leads to what it used.
func (s *scope) passage(job nodes.Number, side nodes.Side, entered nodes.Edge) (edges []nodes.Edge) {
	f, far := s.refold(job), map[nodes.Number]bool{}
	for _, env := range f.envs {
		if env.current[side.Other()][entered.Asset] {
			maps.Copy(far, env.current[side])
			s.pastSkipped = s.pastSkipped || s.since == 0 && f.hasPast[side]
		}
		if s.since == 0 && !entered.Past {
			continue
		}
		for _, r := range env.usersOf(side.Other(), entered.Asset) {
			if r.Last < cmp.Or(s.since, entered.Last) {
				continue
			}
			for _, speaker := range env.speakingFor(r, side) {
				for _, u := range speaker.Uses[side] {
					far[u.Asset] = true
				}
			}
		}
	}
	for _, asset := range slices.Sorted(maps.Keys(far)) {
		if e, ok := f.edges[side][asset]; ok {
			edges = append(edges, e)
		}
	}
	return edges
}

func (env *environment) usersOf(side nodes.Side, asset nodes.Number) []*nodes.Run {
	if env.users[side] == nil {
		env.users[side] = map[nodes.Number][]*nodes.Run{}
		for _, r := range env.naming[side] {
			for _, u := range r.Uses[side] {
				env.users[side][u.Asset] = append(env.users[side][u.Asset], r)
			}
		}
	}
	return env.users[side][asset]
}

// speakingFor returns a run if it names anything on a side, and else the last that had.
func (env *environment) speakingFor(r *nodes.Run, side nodes.Side) []*nodes.Run {
	if len(r.Uses[side]) > 0 {
		return []*nodes.Run{r}
	}
	runs := env.naming[side]
	runs = runs[:sort.Search(len(runs), func(i int) bool { return runs[i].Last > r.Last })]
	return runs[sort.Search(len(runs), func(i int) bool { return runs[i].Last == runs[len(runs)-1].Last }):]
}
