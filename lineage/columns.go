package lineage

import (
	"slices"
	"strings"

	"lineal/lineage/internal/nodes"
)

// columnsBy returns what a job says of the columns of one name of an asset, or nil. With
// Since, that is all that it has said in the period.
func (s *scope) columnsBy(asset, job nodes.Number) *Columns {
	holder := columnsHolder(asset, job)
	c, ok := s.stated[holder]
	if ok {
		return c
	}
	met := map[string]bool{}
	for stated := range s.statings(holder, facetColumns) {
		if !met[stated.digest()] {
			met[stated.digest()], c = true, c.with(valueOf[*Columns](s, stated))
		}
		if s.since == 0 || stated.time() < s.since {
			break
		}
	}
	s.stated[holder] = c
	return c
}

func (c *Columns) with(more *Columns) *Columns {
	if c == nil {
		return more
	} else if c.Fields == nil {
		c.Fields = map[string][]Source{}
	}
	for column, source := range more.all() {
		if column == "" {
			c.Whole = append(c.Whole, source)
		} else {
			c.Fields[column] = append(c.Fields[column], source)
		}
	}
	return c
}

// findAsset returns the number of a name as a fact spelled it, or 0.
func (s *scope) findAsset(name Name) nodes.Number {
	name = canonical(name, s.own)
	return s.Find(nodes.Asset, name.Namespace, name.Name)
}

func (s *scope) column(asset nodes.Number, name string) ref {
	return s.imply(implied{asset: s.chief(asset), text: name})
}

// feeding returns the edge from a source of a job's columns, unless the job has stopped
// reading it. A source may be one that the job never named as an input.
func (s *scope) feeding(job, from nodes.Number, written link, source Source) (l link, ok bool) {
	if in, ok := s.flow(job, nodes.In, from); ok && !s.follows(in) {
		return l, false
	}
	var kinds []string
	l = written
	l.masked = len(source.Transformations) > 0
	for _, t := range source.Transformations {
		kinds = append(kinds, strings.TrimSpace(t.Type+" "+t.Subtype))
		l.masked = l.masked && (t.Masking || t.Type == "INDIRECT")
	}
	slices.Sort(kinds)
	l.transformation = strings.Join(slices.Compact(kinds), ", ")
	return l, true
}

// statedBy returns the edge of a job that has stated the columns of an asset.
func (s *scope) statedBy(job, asset nodes.Number) (link, bool) {
	if s.Peek(job).Class == nodes.Direct {
		return link{Edge: nodes.Edge{Evidence: Reported.rank()}}, true
	}
	return s.flow(job, nodes.Out, asset)
}

// Where a job says nothing of its columns, any of them may be affected. The walk then
// widens to whole assets, by an uncertain edge, and does not stop in silence.
func (s *scope) aroundColumn(column implied, side nodes.Side, visit visitor) bool {
	if side == nodes.In {
		return s.columnSources(column, visit)
	}
	return s.columnUsers(column, visit)
}

func (s *scope) columnSources(column implied, visit visitor) bool {
	followed := map[[2]nodes.Number]bool{}
	for job, l := range s.sources(column.asset, nodes.In) {
		followed[[2]nodes.Number{job, l.Asset}] = true
		c := s.columnsBy(l.Asset, job)
		if l.uncertain = true; (c == nil || c.Fields[column.text] == nil) && !s.enter(job, nodes.In, l, visit) {
			return false
		}
	}
	for _, name := range s.names(column.asset) {
		for key := range s.Scan(keyFedBy + name.Key()) {
			job := nodes.NumberAt(key)
			written, _ := s.statedBy(job, name)
			c := s.columnsBy(name, job)
			if c == nil || s.Peek(job).Class != nodes.Direct && !followed[[2]nodes.Number{job, name}] {
				continue
			}
			for _, source := range slices.Concat(c.Fields[column.text], c.Whole) {
				from := s.findAsset(source.Name)
				if l, ok := s.feeding(job, from, written, source); ok && !visit(s.column(from, source.Column), l) {
					return false
				}
			}
		}
	}
	return true
}

func (s *scope) columnUsers(column implied, visit visitor) bool {
	for _, name := range s.names(column.asset) {
		for key := range s.Scan(keyFeeds + name.Key()) {
			asset, job := nodes.NumberAt(key), nodes.NumberAt(key[len(name.Key()):])
			written, ok := s.statedBy(job, asset)
			if !ok || !s.follows(written) {
				continue
			}
			c := s.columnsBy(asset, job)
			for to, source := range c.all() {
				if source.Column != column.text || s.findAsset(source.Name) != name {
					continue
				}
				if l, ok := s.feeding(job, name, written, source); ok && !s.visitColumns(asset, c, to, l, visit) {
					return false
				}
			}
		}
	}
	for job, l := range s.sources(column.asset, nodes.Out) {
		if l.uncertain = true; !s.widen(job, l, visit) {
			return false
		}
	}
	return true
}

// visitColumns visits one column, or with no name each that is stated.
func (s *scope) visitColumns(asset nodes.Number, c *Columns, name string, l link, visit visitor) bool {
	if name != "" {
		return visit(s.column(asset, name), l)
	} else if len(c.Fields) == 0 {
		return visit(namedRef(s.chief(asset)), l)
	}
	for name := range c.Fields {
		if !visit(s.column(asset, name), l) {
			return false
		}
	}
	return true
}

// widen visits the outputs of a job whose columns it has not stated, or the job itself if
// that is all of them.
func (s *scope) widen(job nodes.Number, l link, visit visitor) bool {
	var silent []nodes.Number
	stated := false
	for out := range s.flows(job, nodes.Out) {
		if s.follows(out) && s.columnsBy(out.Asset, job) == nil {
			silent = append(silent, out.Asset)
		} else if s.follows(out) {
			stated = true
		}
	}
	if !stated {
		return s.enter(job, nodes.Out, l, visit)
	}
	for _, asset := range silent {
		if !visit(namedRef(s.chief(asset)), l) {
			return false
		}
	}
	return true
}
