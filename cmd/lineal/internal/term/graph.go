package term

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"lineal/lineage"
	"lineal/snapshot"
)

// Tree draws a walk from each subject. A node that is reached twice is drawn in
// full once. Note gives more to say of a node.
func (w *Writer) Tree(r *lineage.Result, way lineage.Direction, note func(*lineage.Node) Text) {
	type twig struct {
		to   int
		edge *lineage.Edge
	}
	place, next := make(map[snapshot.ID]int, len(r.Nodes)), make([][]twig, len(r.Nodes))
	for i, n := range r.Nodes {
		place[n.ID] = i
	}
	for i, e := range r.Edges {
		if way == lineage.Upstream {
			e.From, e.To = e.To, e.From
		}
		next[place[e.From]] = append(next[place[e.From]], twig{place[e.To], &r.Edges[i]})
	}
	// Each step from a column says how it is known.
	byColumn := len(r.Nodes) > 0 && r.Nodes[0].Kind == lineage.KindColumn
	edgeNote := func(e *lineage.Edge) Text {
		if byColumn {
			return Join("; ", Escape(string(e.Evidence)), EdgeNote(e))
		}
		return EdgeNote(e)
	}
	drawn := make([]bool, len(r.Nodes))
	var draw func(t twig, indent, branch, below Text)
	draw = func(t twig, indent, branch, below Text) {
		n, twigs := r.Nodes[t.to], next[t.to]
		if _, _ = w.WriteString(string(indent)); drawn[t.to] && len(twigs) > 0 {
			if byColumn {
				w.twigLine(branch, w.label(n), w.Paint(Yellow, flags(&lineage.Node{}, t.edge)), w.Paint(Dim, Join(" ", edgeNote(t.edge), "(as above)")))
			} else if n.Kind == lineage.KindRow {
				w.twigLine(branch, w.label(n), w.Paint(Yellow, flags(&lineage.Node{Kind: n.Kind}, t.edge)), w.Paint(Dim, "(as above)"))
			} else {
				w.twigLine(branch, w.label(n), w.Paint(Dim, "(as above)"))
			}
			return
		}
		drawn[t.to] = true
		w.twigLine(branch, w.label(n), w.Paint(Yellow, flags(n, t.edge)), w.Paint(Dim, Join("; ", edgeNote(t.edge), note(n))))
		if len(twigs) == 0 {
			return
		}
		if indent += below; len(indent) > maxIndent {
			indent = "… "
		}
		slices.SortFunc(twigs, func(a, b twig) int { return a.to - b.to })
		for i, child := range twigs {
			if i == len(twigs)-1 {
				draw(child, indent, "└─ ", "   ")
			} else {
				draw(child, indent, "├─ ", "│  ")
			}
		}
	}
	for i := range r.Nodes {
		if !drawn[i] {
			draw(twig{i, &lineage.Edge{}}, "", "", "")
		}
	}
}

// twigLine ends a line of a tree, and builds no string, since a tree may have thousands.
// Flush reports an error.
func (w *Writer) twigLine(branch, label Text, notes ...Text) {
	_, _ = w.WriteString(string(branch))
	_, _ = w.WriteString(string(label))
	for _, note := range notes {
		if note != "" {
			_, _ = w.WriteString("  ")
			_, _ = w.WriteString(string(note))
		}
	}
	_ = w.WriteByte('\n')
}

// EdgeNote says how a column was made, or else how often a job's edge was used.
func EdgeNote(e *lineage.Edge) Text {
	if e.Transformation != "" {
		return Escape(strings.ToLower(e.Transformation))
	} else if e.Count > 1 {
		return Sprintf("%d runs, %s to %s", e.Count, e.FirstSeen.Format(time.DateOnly), e.LastSeen.Format(time.DateOnly))
	}
	return ""
}

// maxIndent keeps a long chain of runs on the screen.
const maxIndent = 120

func (w *Writer) label(n *lineage.Node) Text {
	switch n.Kind {
	case lineage.KindRun, lineage.KindJob:
		return w.Paint(Cyan, n.String())
	case lineage.KindCode, lineage.KindEnv:
		return Sprintf("%s", n)
	}
	return w.Paint(Bold, n.String())
}

func doubts(e *lineage.Edge) (words []string) {
	if e.Past {
		words = append(words, "past")
	}
	if e.ByTime {
		words = append(words, "by time")
	}
	if e.Uncertain {
		words = append(words, "uncertain")
	}
	return words
}

// flags are those of a node, and of the edge by which it was reached.
func flags(n *lineage.Node, by *lineage.Edge) string {
	words := doubts(by)
	if n.Kind == lineage.KindRow && by.Evidence == lineage.Declared {
		words = append(words, string(by.Evidence))
	}
	if n.Status != "" && n.Status != string(lineage.Succeeded) {
		words = append(words, n.Status)
	}
	if n.Replay {
		words = append(words, "replay")
	}
	if n.Expired {
		words = append(words, "expired")
	}
	if n.More && words == nil {
		return "[more beyond]" // as is most of a large answer
	} else if n.More {
		words = append(words, "more beyond")
	}
	if words == nil {
		return ""
	}
	return "[" + strings.Join(words, ", ") + "]"
}

func caption(n *lineage.Node) string {
	return string(Join(" ", Sprintf("%s", n), Escape(flags(n, &lineage.Edge{}))))
}

func edgeCaption(e *lineage.Edge) string {
	return strings.Join(append([]string{string(e.Evidence)}, doubts(e)...), ", ")
}

// Dot writes a walk for Graphviz.
func (w *Writer) Dot(r *lineage.Result) {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")
	fmt.Fprintln(w, "digraph lineage {\n  rankdir=LR;")
	for _, n := range r.Nodes {
		shape := "box"
		if n.Kind == lineage.KindRun || n.Kind == lineage.KindJob {
			shape = "ellipse"
		}
		fmt.Fprintf(w, "  n%s [label=\"%s\", shape=%s];\n", n.ID, quote.Replace(caption(n)), shape)
	}
	for _, e := range r.Edges {
		fmt.Fprintf(w, "  n%s -> n%s [label=%q];\n", e.From, e.To, edgeCaption(&e))
	}
	fmt.Fprintln(w, "}")
}

// Mermaid writes a walk as a flowchart.
func (w *Writer) Mermaid(r *lineage.Result) {
	quote := strings.NewReplacer("#", "#35;", `"`, "#34;", "<", "#60;", ">", "#62;", "&", "#38;", "`", "#96;", "%", "#37;", `\`, "#92;", "$", "#36;",
		"*", "#42;", "~", "#126;", "](", "]#40;", ":fa-", "#58;fa-")
	// A label is read as Markdown, where these begin a list or emphasis.
	marks := regexp.MustCompile(`^[-+] |^\d+[.)] |\b_+|_+\b`)
	quoteMarks := strings.NewReplacer("-", "#45;", "+", "#43;", ".", "#46;", ")", "#41;", "_", "#95;")
	fmt.Fprintln(w, "flowchart LR")
	numbers := map[snapshot.ID]int{}
	for i, n := range r.Nodes {
		shape := "  n%d[\"%s\"]\n"
		if numbers[n.ID] = i; n.Kind == lineage.KindRun || n.Kind == lineage.KindJob {
			shape = "  n%d([\"%s\"])\n"
		}
		fmt.Fprintf(w, shape, i, marks.ReplaceAllStringFunc(quote.Replace(caption(n)), quoteMarks.Replace))
	}
	for _, e := range r.Edges {
		fmt.Fprintf(w, "  n%d -->|%s| n%d\n", numbers[e.From], edgeCaption(&e), numbers[e.To])
	}
}
