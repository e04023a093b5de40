package lineage

import (
	"encoding/binary"
	"slices"
	"strings"
	"time"

	"lineal/lineage/internal/nodes"
)

func (c *checker) checkSilence(job *nodes.Record) {
	allowed := c.Stale
	if allowed == 0 && job.Runs >= 3 {
		allowed = max(3*min(time.Duration(job.Last-job.First)/time.Duration(job.Runs-1), 50*365*24*time.Hour), time.Hour)
	}
	if allowed == 0 || job.Runs == 0 || len(job.Namespace) == 0 || c.now.Sub(timeAt(job.Last)) <= allowed || !c.applies(ruleStopped) {
		return
	}
	if _, retired := retiring.find(facetOf[[]Tag](c.scope, job.Number, facetTags), ""); !retired {
		n := c.nodeAt(namedRef(job.Number))
		c.report(ruleStopped, []*Node{n}, "see whether it still runs and can reach this graph; if it has ended for good, tag it retired",
			"%s has not reported since %s, which is longer than %s", n, timeAt(job.Last).Format(time.RFC3339), allowed.Round(time.Minute))
	}
}

func (c *checker) checkFuture(subject nodes.Number, last int64) {
	if last > c.horizon {
		n := c.nodeAt(namedRef(subject))
		c.report(ruleFuture, []*Node{n}, "set its producer's clock right; until that time comes, such an event adds to the lineage and replaces nothing",
			"%s has an event dated %s, which is in the future", n, timeAt(last).Format(time.RFC3339))
	}
}

// checkFutureAssets covers the facts that have no job.
func (c *checker) checkFutureAssets() {
	last := map[nodes.Number]int64{}
	for key := range c.ScanFrom(keyDated, instant(c.horizon)) {
		last[c.chief(nodes.NumberAt(key[8:]))] = int64(binary.BigEndian.Uint64(key))
	}
	for asset, at := range last {
		c.checkFuture(asset, at)
	}
}

// A meaning is a set of words that a tag may have as its key, or as the value of a key
// that classifies.
type meaning struct{ words, classifiers string }

var (
	critical  = meaning{"critical", "tier criticality priority importance"}
	retiring  = meaning{"retired deprecated", "status lifecycle state"}
	sensitive = meaning{"pii phi pci sensitive confidential restricted secret", "classification sensitivity privacy"}
)

// find returns a tag of that meaning on a column, or with none on the whole.
func (m meaning) find(tags []Tag, column string) (Tag, bool) {
	among := func(words, word string) bool { return slices.Contains(strings.Fields(words), strings.ToLower(word)) }
	for _, t := range tags {
		if t.Field == column && (among(m.words, t.Key) && !among("false no none 0", t.Value) || among(m.classifiers, t.Key) && among(m.words, t.Value)) {
			return t, true
		}
	}
	return Tag{}, false
}

func (c *checker) checkIsolated(asset nodes.Number, tags []Tag) {
	if _, ok := critical.find(tags, ""); !ok {
		return
	}
	for side, lack := range [][2]string{nodes.In: {"upstream", "writes"}, nodes.Out: {"downstream", "reads"}} {
		if c.aroundAsset(asset, nodes.Side(side), func(ref, link) bool { return false }) {
			n := c.nodeAt(namedRef(asset))
			c.report(ruleIsolated, []*Node{n}, "have what "+lack[1]+" it send events, or join its other name with lineal alias",
				"%s is critical, and has nothing %s", n, lack[0])
		}
	}
}

// checkRetired spares a table that is dropped at the end of every round of work.
func (c *checker) checkRetired(asset nodes.Number, tags []Tag) {
	how, since := "is tagged as retired", int64(0)
	if _, tagged := retiring.find(tags, ""); !tagged {
		var drops []int64
		for _, holder := range c.holders(asset) {
			for stated := range c.statings(holder, facetLifecycle) {
				if valueOf[Lifecycle](c.scope, stated).Change == "DROP" {
					drops = append(drops, stated.time())
				}
			}
		}
		if drops == nil {
			return
		}
		first, last, remade := slices.Min(drops), slices.Max(drops), false
		for _, w := range c.writes(asset) {
			if w.run.First > last {
				return
			}
			remade = remade || w.run.First > first && w.run.Last < last
		}
		if how = "was dropped on " + timeAt(last).Format(time.RFC3339); remade {
			since = last
		}
	}
	for job, l := range c.sources(asset, nodes.Out) {
		if _, writes := c.flow(job, nodes.Out, l.Asset); l.Last <= since || writes {
			continue
		} else if c.isDeclaration(job) {
			n, user := c.nodeAt(namedRef(asset)), c.nodeAt(namedRef(c.declaredBy(job)))
			c.report(ruleRetired, []*Node{n, user}, "move it to what replaces the asset, and change its declaration",
				"%s %s, but %s is still declared to be made from it", n, how, user)
		} else {
			n, user := c.nodeAt(namedRef(asset)), c.nodeAt(namedRef(job))
			c.report(ruleRetired, []*Node{n, user}, "move the job to what replaces it; lineal impact shows what depends on it",
				"%s %s, but %s still reads it, last on %s", n, how, user, timeAt(l.Last).Format(time.RFC3339))
		}
	}
}
