package lineage

import (
	"cmp"
	"slices"
	"strings"

	"lineal/lineage/internal/nodes"
)

// columnsBy returns what a job says of the columns of one name of an asset, or nil.
func (s *scope) columnsBy(asset, job nodes.Number) *Columns {
	holder := columnsHolder(asset, job)
	c, ok := s.stated[holder]
	if !ok {
		met := map[string]bool{}
		for _, stated := range s.columnStatings(holder, job) {
			if !met[stated.digest()] {
				met[stated.digest()], c = true, c.with(valueOf[*Columns](s, stated))
			}
		}
		s.stated[holder] = c
	}
	return c
}

// A word is a stating, which counts from no later than the end of its run.
type word struct {
	at int64
	stating
}

func later(a, b word) word {
	if cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.stating, b.stating)) < 0 {
		return b
	}
	return a
}

// columnStatings returns those that hold. In each environment they are the last of a
// complete run, and the last of all, which may be of a run that failed or goes on. Those
// of the period of Since, or of the future, are added.
func (s *scope) columnStatings(holder string, job nodes.Number) (all []stating) {
	// What is said of an asset as an input is held by its direct job, whoever says it.
	oneEnv := s.Peek(job).Class == nodes.Job && s.Peek(job).Flags&nodes.Irregular == 0
	good, last := map[string]word{}, map[string]word{}
	var settled int64
	for stated := range s.statings(holder, facetColumns) {
		if oneEnv && stated.time() < settled {
			break
		}
		run := s.Run(stated.run())
		run.Rewind(s.at)
		w := word{min(stated.time(), run.Last), stated}
		for _, env := range s.envsOf(run) {
			if s.since > 0 && w.at >= s.since || w.at > s.horizon {
				all = append(all, stated)
			} else if last[env] = later(last[env], w); run.Completed {
				good[env], settled = later(good[env], w), max(settled, w.at)
			}
		}
	}
	for env, w := range last {
		if all = append(all, w.stating); good[env].stating != "" {
			all = append(all, good[env].stating)
		}
	}
	slices.Sort(all)
	return all
}

func (c *Columns) with(more *Columns) *Columns {
	if c == nil || more == nil {
		return cmp.Or(c, more)
	} else if c.Fields == nil {
		c.Fields = map[string][]Source{}
	}
	if c.Whole = append(c.Whole, more.Whole...); c.Definition != more.Definition {
		c.Definition = ""
	}
	for column, sources := range more.Fields {
		if c.Fields[column] == nil {
			c.Fields[column] = sources
		} else {
			c.Fields[column] = append(c.Fields[column], sources...)
		}
	}
	return c
}

// The gaps of column lineage are the inputs that are not cited, and the columns that are
// unstated: those of the schema that it leaves out, and those that it gives nil.
type gaps struct {
	cited    map[nodes.Number]bool
	unstated []string
}

// gapsIn returns those in what a job says of an output, or nil if it says nothing. A
// column is stated with one that it is inside, or with one inside it.
func (s *scope) gapsIn(asset, job nodes.Number) *gaps {
	c := s.columnsBy(asset, job)
	if c == nil || s.gaps[c] != nil {
		return s.gaps[c]
	}
	g, met := &gaps{cited: map[nodes.Number]bool{}}, map[Name]bool{}
	for _, source := range c.all() {
		if !met[source.Name] {
			met[source.Name], g.cited[s.chief(s.findAsset(source.Name))] = true, true
		}
	}
	stated, holding := map[string]bool{}, map[string]bool{}
	for name, sources := range c.Fields {
		if name = strings.ToLower(name); sources != nil {
			stated[name] = true
			for _, outer := range nesting(name) {
				holding[outer] = true
			}
		}
	}
	for name, spellings := range s.schemaOf(asset) {
		if !holding[name] && !slices.ContainsFunc(nesting(name), func(outer string) bool { return stated[outer] }) {
			g.unstated = append(g.unstated, spellings...)
		}
	}
	for name, sources := range c.Fields {
		if sources == nil && !holding[strings.ToLower(name)] {
			g.unstated = append(g.unstated, name)
		}
	}
	slices.Sort(g.unstated)
	s.gaps[c] = g
	return g
}

// nesting returns a column and those that it is inside.
func nesting(column string) (names []string) {
	for end := len(column); end > 0; end = strings.LastIndexByte(column[:end], '.') {
		names = append(names, column[:end])
	}
	return names
}
