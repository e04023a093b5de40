package lineage

import (
	"slices"
	"strings"

	"lineal/lineage/internal/nodes"
)

// checkSensitive follows each tagged column for as long as its values are copied. A tag
// on a whole asset covers what flows into it.
func (c *checker) checkSensitive(asset nodes.Number, tags []Tag) {
	done := map[string]bool{"": true}
	for _, t := range tags {
		tag, ok := sensitive.find(tags, t.Field)
		if !ok || done[t.Field] || !c.applies(ruleSensitive) {
			continue
		}
		done[t.Field] = true
		// What is stated comes first, so that a place is a guess only if it is no more.
		l := leak{checker: c, origin: c.column(asset, t.Field), tag: tag}
		l.met = map[ref]bool{l.origin: true}
		c.neighbours(l.origin, nodes.Out, l.visit)
		l.guessing = true
		for _, g := range l.guesses {
			l.visit(g.to, g.link)
		}
	}
}

// A leak is the search for where one sensitive column goes.
type leak struct {
	*checker
	origin ref
	tag    Tag
	met    map[ref]bool
	// guesses are the uncertain edges, which wait until guessing is set.
	guesses  []guess
	guessing bool
}

type guess struct {
	to ref
	link
}

func (k *leak) visit(to ref, l link) bool {
	switch {
	case k.met[to] || l.masked:
		return true
	case l.uncertain && !k.guessing:
		k.guesses = append(k.guesses, guess{to, l})
		return true
	case k.kindOf(to) == KindJob:
		return k.beyond(to, nodes.Out, l, k.visit)
	}
	k.met[to] = true
	there, verb := k.nodeAt(to), "flows"
	if slices.ContainsFunc(k.tagsOf(k.subjectOf(to)), func(t Tag) bool {
		_, ok := sensitive.find([]Tag{t}, t.Field)
		return ok && (t.Field == "" || there.Column == "" || strings.EqualFold(t.Field, there.Column))
	}) {
		return true
	}
	if k.guessing || there.Kind != KindColumn {
		verb = "may flow"
	}
	k.report(ruleSensitive, []*Node{k.nodeAt(k.origin), there}, "tag it too, or mask the column on its way",
		"%s is tagged %s, and %s to %s, which is not", k.nodeAt(k.origin), k.tag.Key, verb, there)
	return there.Kind != KindColumn || k.neighbours(to, nodes.Out, k.visit)
}
