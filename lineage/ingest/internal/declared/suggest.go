package declared

import (
	"slices"
	"strings"

	"github.com/xrash/smetrics"
)

// meant returns the key or the kind that other tools call by a word.
func meant(word string) string {
	switch word {
	case "inputs", "input", "sources", "source", "upstream", "depends_on", "depends", "parents", "reads":
		return "from"
	case "environment":
		return "env"
	case "freshness", "sla":
		return "fresh"
	case "type":
		return "kind"
	case "fields", "schema":
		return "columns"
	case "sql", "expression", "formula", "query":
		return "definition"
	case "deprecated":
		return "retired"
	case "team":
		return "owners"
	case "table", "view", "file", "topic":
		return "dataset"
	case "report", "chart":
		return "dashboard"
	case "service", "endpoint":
		return "api"
	case "datasets", "tables", "features", "metrics", "models", "dashboards":
		return "assets"
	}
	return ""
}

// suggest ends a message about a key or a kind that is not one of some.
func suggest(word string, known []string) string {
	if other := meant(strings.ToLower(word)); slices.Contains(known, other) {
		return "did you mean " + other + "?"
	}
	return choose(word, known)
}

// choose ends a message about a word that is not one of some.
func choose(word string, known []string) string {
	const most = 30
	if near := nearest(word, known); near != "" {
		return "did you mean " + near + "?"
	} else if len(known) > most {
		return "it takes " + strings.Join(known[:most], ", ") + " and others"
	}
	return "it takes " + strings.Join(known, ", ")
}

func nearest(word string, known []string) string {
	g := guess{word: word}
	for _, other := range known {
		g.consider(other, other)
	}
	return g.best
}

// A guess looks for the name that a word is a slip for.
type guess struct {
	word, best string
	distance   int
}

// mayBe is a quick test by length alone.
func (g *guess) mayBe(length int) bool {
	const longest = 200
	return length >= len(g.word)-2 && length <= len(g.word)+2 && length <= longest
}

// consider takes a name, and how to spell it in a message.
func (g *guess) consider(name, spelled string) {
	if !g.mayBe(len(name)) {
		return
	}
	d := smetrics.WagnerFischer(strings.ToLower(g.word), strings.ToLower(name), 1, 1, 1)
	if d <= 2 && 2*d <= len(g.word) && (g.best == "" || d < g.distance || d == g.distance && spelled < g.best) {
		g.best, g.distance = spelled, d
	}
}
