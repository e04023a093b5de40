package lineage

import (
	"slices"
	"time"

	"lineal/lineage/internal/nodes"
)

// checkDeclared applies the rules that hold an asset to what is declared of it. One that is
// retired is spared.
func (c *checker) checkDeclared(asset nodes.Number) {
	declarations, isModel := c.declarationsOf(asset), c.kindOf(namedRef(asset)) == kindModel
	if declarations == nil && !isModel {
		return
	} else if _, retired := retiring.find(c.tagsOf(asset), ""); retired {
		return
	}
	if isModel && c.applies(ruleRedefined) {
		c.checkRedefined(asset)
	}
	for _, f := range declarations {
		c.checkUnrun(asset, f)
		c.checkLate(asset, f.Declaration)
	}
	if slices.ContainsFunc(declarations, func(f *Facets) bool { return f.Declaration.Inputs != nil }) {
		c.checkUndeclared(asset, declarations)
	}
}

// checkUnrun spares what only shows data, unless runs write it after all.
func (c *checker) checkUnrun(asset nodes.Number, f *Facets) {
	if kind := c.kindOf(namedRef(asset)); !c.applies(ruleUnrun) || f.Declaration.Unreported || kind != kindModel && isWhole(kind) && !c.isMade(asset) {
		return
	}
	for _, source := range c.inputsIn([]*Facets{f}) {
		if !c.ran(source, asset) {
			to, from := c.nodeAt(namedRef(asset)), c.nodeAt(namedRef(source))
			c.report(ruleUnrun, []*Node{to, from}, "remove the line, or if nothing reports its runs, give the asset reported: false",
				"%s declares that %s is made from %s, but no run has shown that", f.Declaration.Source, to, from)
		}
	}
}

func (c *checker) checkUndeclared(asset nodes.Number, declarations []*Facets) {
	if !c.applies(ruleUndeclared) {
		return
	}
	met := map[nodes.Number]bool{asset: true}
	for _, source := range c.inputsIn(declarations) {
		met[source] = true
	}
	for job, l := range c.users(asset, nodes.In, false) {
		if l.Count == 0 || l.Past {
			continue
		}
		g := c.gapsIn(l.Asset, job)
		several := len(slices.Collect(c.job(job).Edges(nodes.Out))) > 1
		for _, e := range slices.Collect(c.onward(job, nodes.In, l)) {
			// The columns of one output among several say which inputs are its own.
			if source := c.chief(e.Asset); e.Count > 0 && !met[source] && (!several || g == nil || g.cited[source]) {
				met[source] = true
				to, from := c.nodeAt(namedRef(asset)), c.nodeAt(namedRef(source))
				c.report(ruleUndeclared, []*Node{to, from}, "if that is meant, add it under from in "+declarations[0].Declaration.Source,
					"runs make %s from %s, which nobody declared", to, from)
			}
		}
	}
}

func (c *checker) checkRedefined(model nodes.Number) {
	met := map[Name]bool{}
	for _, t := range c.trainedOn(namedRef(model)) {
		if t.Now == nil || met[t.Asset] {
			continue
		}
		met[t.Asset] = true
		n, defined, was := c.nodeAt(namedRef(model)), c.nodeAt(namedRef(c.Find(nodes.Asset, t.Asset.Namespace, t.Asset.Name))), "an earlier definition"
		if t.Definition != nil {
			was = "definition " + t.Definition.String()
		}
		c.report(ruleRedefined, []*Node{n, defined}, "make its data again and retrain it, or declare it retired",
			"%s was trained on %s of %s, which has been %s since %s", n, was, defined, t.Now.Definition, t.Now.Since.Format(time.RFC3339))
	}
}

// checkLate counts from the first declaration for an asset that was never written.
func (c *checker) checkLate(asset nodes.Number, d *Declaration) {
	if d.Fresh <= 0 || !c.applies(ruleLate) {
		return
	}
	last, since := int64(0), "was last written on"
	for _, w := range c.writes(asset) {
		if w.run.Completed && w.run.Last <= c.horizon {
			last = max(last, w.run.Last)
		}
	}
	if last == 0 {
		last, since = c.at, "has had no recorded write since it was declared on"
		for _, holder := range c.declarationHolders(asset) {
			for stated := range c.statings(holder, facetDeclaration) {
				last = min(last, stated.time())
			}
		}
	}
	if fresh := time.Duration(d.Fresh) * time.Second; c.now.Sub(timeAt(last)) > fresh {
		n := c.nodeAt(namedRef(asset))
		c.report(ruleLate, []*Node{n}, "see whether what writes it still runs and reports, or change fresh in "+d.Source,
			"%s should be written every %s, but %s %s", n, Span(fresh), since, timeAt(last).Format(time.RFC3339))
	}
}
