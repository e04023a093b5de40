package lineage

import (
	"slices"
	"strings"

	"lineal/lineage/internal/naming"
	"lineal/lineage/internal/nodes"
)

// findAsset returns the number of a name as a fact spelled it, or 0.
func (s *scope) findAsset(name Name) nodes.Number {
	name = canonical(name, s.own)
	return s.Find(nodes.Asset, name.Namespace, name.Name)
}

// column returns one as the asset's schema spells it.
func (s *scope) column(asset nodes.Number, name string) ref {
	return s.imply(implied{asset: s.chief(asset), text: s.schemaOf(asset).spelling(name)})
}

// isColumn reports whether a name that column lineage cites is that of a column. Case
// counts only where the schema has both spellings.
func (s *scope) isColumn(column implied, cited string) bool {
	if !strings.EqualFold(cited, column.text) {
		return false
	}
	spellings := s.schemaOf(column.asset)[strings.ToLower(cited)]
	return cited == column.text || !slices.Contains(spellings, cited) || !slices.Contains(spellings, column.text)
}

// sourcesOf returns those that are stated of a column alone, and whether it is stated.
func (s *scope) sourcesOf(column implied, c *Columns) (sources []Source, stated bool) {
	if c == nil {
		return nil, false
	}
	for name, more := range c.Fields {
		if more != nil && s.isColumn(column, name) {
			sources, stated = append(sources, more...), true
		}
	}
	return sources, stated
}

// feeding returns the edge from a source of a job's columns, unless the job still writes
// them and has stopped reading it. A source may be one that it never named as an input.
func (s *scope) feeding(job, from nodes.Number, written link, source Source) (l link, ok bool) {
	if in, ok := s.flow(job, nodes.In, from); ok && !written.Past && !s.takes(in.Edge) {
		return l, false
	}
	var kinds []string
	l = written
	l.masked = len(source.Transformations) > 0
	for _, t := range source.Transformations {
		kinds = append(kinds, strings.TrimSpace(t.Type+" "+t.Subtype))
		if t.Subtype == "PARSED" { // the run stated only its SQL
			l.Evidence = Parsed.rank()
		}
		l.masked = l.masked && (t.Masking || t.Type == "INDIRECT")
	}
	slices.Sort(kinds)
	l.transformation = strings.Join(slices.Compact(kinds), ", ")
	return l, true
}

// statedBy returns the edge of a job that has stated the columns of an asset.
func (s *scope) statedBy(job, asset nodes.Number) (link, bool) {
	if s.isDeclaration(job) {
		return link{}, true
	} else if s.Peek(job).Class == nodes.Direct {
		return link{Edge: nodes.Edge{Evidence: Reported.rank()}}, true
	}
	return s.flow(job, nodes.Out, asset)
}

// Where a job says nothing of a column or an input, it may be affected. The walk then
// widens, by an uncertain edge, and does not stop in silence.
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
		_, stated := s.sourcesOf(column, s.columnsBy(l.Asset, job))
		if l.uncertain = true; !stated && !s.enter(job, nodes.In, l, visit) {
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
			sources, _ := s.sourcesOf(column, c)
			for _, source := range append(sources, c.Whole...) {
				from := s.findAsset(source.Name)
				l, ok := s.feeding(job, from, written, source)
				if !ok || len(source.Transformations) > 0 && source.Transformations[0].Subtype == naming.NamedSubtype {
					continue
				}
				to := namedRef(s.chief(from))
				if source.Column != "" {
					to = s.column(from, source.Column)
				}
				if !visit(to, l) {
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
			if !ok {
				continue
			}
			c := s.columnsBy(asset, job)
			listed := c
			if s.isDeclaration(job) {
				listed = &Columns{} // it need not list them all
			}
			for to, source := range c.all() {
				if !s.isColumn(column, source.Column) || s.findAsset(source.Name) != name || !s.takes(written.Edge) {
					continue
				}
				if l, ok := s.feeding(job, name, written, source); ok && !s.visitColumns(asset, listed, to, l, visit) {
					return false
				}
			}
		}
	}
	for job, l := range s.sources(column.asset, nodes.Out) {
		needed := valueOf[*Columns](s, s.latest([]string{job.Key()}, facetColumns))
		if l.uncertain = needed == nil; l.uncertain && !s.widen(job, l, visit) {
			return false
		} else if needed != nil && s.isAmong(column, needed.Whole) && !visit(namedRef(job), l) {
			return false
		}
	}
	return true
}

func (s *scope) isAmong(column implied, sources []Source) bool {
	return slices.ContainsFunc(sources, func(source Source) bool {
		return s.isColumn(column, source.Column) && s.assetNamed(source.Name) == column.asset
	})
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

// widen visits what an input of a job may reach by ways that are not stated: an output
// with no column lineage, or the job itself if that is all of them; every output, if no
// column is said to come from the input; and else the columns that have no stated source.
// It passes over an output that is declared to use only certain columns of the input.
func (s *scope) widen(job nodes.Number, l link, visit visitor) bool {
	outputs, stated, cited := slices.Collect(s.onward(job, nodes.Out, l)), false, false
	for _, out := range outputs {
		if g := s.gapsIn(out.Asset, job); g != nil {
			stated, cited = true, cited || g.cited[s.chief(l.Asset)]
		}
	}
	cited = cited && !s.leavesOpen(job, l.Asset)
	all := len(outputs)
	if outputs = slices.DeleteFunc(outputs, func(out nodes.Edge) bool { return s.narrows(out.Asset, l.Asset) }); !stated && len(outputs) == all {
		return s.enter(job, nodes.Out, l, visit)
	}
	for _, out := range outputs {
		g := s.gapsIn(out.Asset, job)
		if g == nil || !cited {
			if !visit(namedRef(s.chief(out.Asset)), l) {
				return false
			}
		} else if slices.ContainsFunc(g.unstated, func(name string) bool { return !visit(s.column(out.Asset, name), l) }) {
			return false
		}
	}
	return true
}
