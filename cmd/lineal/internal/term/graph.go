package term

import (
	"fmt"
	"strings"

	"lineal/lineage"
	"lineal/snapshot"
)

// Tree draws a walk from each subject. A node that is reached twice is drawn in
// full once. Note gives more to say of a node.
func (w *Writer) Tree(r *lineage.Result, way lineage.Direction, note func(*lineage.Node) Text) {
	neighbours, next := map[snapshot.ID][]snapshot.ID{}, map[snapshot.ID][]*lineage.Node{}
	for _, e := range r.Edges {
		if way == lineage.Upstream {
			e.From, e.To = e.To, e.From
		}
		neighbours[e.To] = append(neighbours[e.To], e.From)
	}
	for _, n := range r.Nodes {
		for _, from := range neighbours[n.ID] {
			next[from] = append(next[from], n)
		}
	}
	drawn := map[snapshot.ID]bool{}
	var draw func(n *lineage.Node, branch, indent Text)
	draw = func(n *lineage.Node, branch, indent Text) {
		if drawn[n.ID] && len(next[n.ID]) > 0 {
			w.Line("%s%s  %s", branch, w.label(n), w.Paint(Dim, "(as above)"))
			return
		}
		drawn[n.ID] = true
		w.Line("%s%s", branch, Join("  ", w.label(n), w.Paint(Yellow, flags(n)), w.Paint(Dim, note(n))))
		if len(indent) > maxIndent {
			indent = "… "
		}
		for i, child := range next[n.ID] {
			if i < len(next[n.ID])-1 {
				draw(child, indent+"├─ ", indent+"│  ")
			} else {
				draw(child, indent+"└─ ", indent+"   ")
			}
		}
	}
	for _, n := range r.Nodes {
		if !drawn[n.ID] {
			draw(n, "", "")
		}
	}
}

// maxIndent keeps a long chain of runs on the screen.
const maxIndent = 120

func (w *Writer) label(n *lineage.Node) Text {
	switch n.Kind {
	case lineage.KindRun:
		return w.Paint(Cyan, n)
	case lineage.KindCode, lineage.KindEnv:
		return Sprintf("%s", n)
	}
	return w.Paint(Bold, n)
}

func flags(n *lineage.Node) string {
	var words []string
	if n.Status != "" && n.Status != string(lineage.Succeeded) {
		words = append(words, n.Status)
	}
	if n.Replay {
		words = append(words, "replay")
	}
	if n.Expired {
		words = append(words, "expired")
	}
	if n.More {
		words = append(words, "more beyond")
	}
	if words == nil {
		return ""
	}
	return "[" + strings.Join(words, ", ") + "]"
}

func caption(n *lineage.Node) string { return string(Join(" ", Sprintf("%s", n), Escape(flags(n)))) }

// Dot writes a walk for Graphviz.
func (w *Writer) Dot(r *lineage.Result) {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")
	fmt.Fprintln(w, "digraph lineage {\n  rankdir=LR;")
	for _, n := range r.Nodes {
		shape := "box"
		if n.Kind == lineage.KindRun {
			shape = "ellipse"
		}
		fmt.Fprintf(w, "  n%s [label=\"%s\", shape=%s];\n", n.ID, quote.Replace(caption(n)), shape)
	}
	for _, e := range r.Edges {
		fmt.Fprintf(w, "  n%s -> n%s [label=%q];\n", e.From, e.To, e.Evidence)
	}
	fmt.Fprintln(w, "}")
}

// Mermaid writes a walk as a flowchart.
func (w *Writer) Mermaid(r *lineage.Result) {
	quote := strings.NewReplacer("#", "#35;", `"`, "#34;", "<", "#60;", ">", "#62;", "&", "#38;", "`", "#96;", "%", "#37;", `\`, "#92;", "$", "#36;")
	fmt.Fprintln(w, "flowchart LR")
	numbers := map[snapshot.ID]int{}
	for i, n := range r.Nodes {
		shape := "  n%d[\"%s\"]\n"
		if numbers[n.ID] = i; n.Kind == lineage.KindRun {
			shape = "  n%d([\"%s\"])\n"
		}
		fmt.Fprintf(w, shape, i, quote.Replace(caption(n)))
	}
	for _, e := range r.Edges {
		fmt.Fprintf(w, "  n%d -->|%s| n%d\n", numbers[e.From], e.Evidence, numbers[e.To])
	}
}
