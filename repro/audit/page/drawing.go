package page

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/rivo/uniseg"

	"lineal/lineage"
	"lineal/repro/audit"
	"lineal/snapshot"
)

// The measures of a drawing, in which data flows down the page.
const boxWidth, boxHeight, boxGap, layerHeight, margin = 184, 44, 18, 84, 14

// A drawing is a graph laid out for SVG.
type drawing struct {
	Width, Height int
	Boxes         []box
	Arrows        []arrow
	// Omitted counts the nodes that are too far upstream to be drawn.
	Omitted int
}

type box struct {
	X, Y, Radius int
	Class        string
	// Label and Note are cut to fit, and Title is not.
	Label, Note, Title string
	// Link is the id of the page's section on it, if it has one.
	Link   string
	HasGap bool
}

type arrow struct{ Path, Class, Title string }

func draw(r *audit.Report) drawing {
	layers, routes, omitted := arrange(r.Data())
	left, right := math.Inf(1), math.Inf(-1)
	for _, layer := range layers {
		spread(layer)
		for _, p := range layer {
			left, right = min(left, p.x-p.width()/2), max(right, p.x+p.width()/2)
		}
	}
	d := drawing{Width: int(right-left) + 2*margin, Height: (len(layers)-1)*layerHeight + boxHeight + 2*margin, Omitted: omitted}
	// top returns the middle of a place's upper side.
	top := func(p *place) (x, y int) { return int(p.x-left) + margin, (len(layers)-1-p.layer)*layerHeight + margin }
	gaps := map[snapshot.ID]bool{}
	for _, f := range r.Findings {
		gaps[f.Node] = true
	}
	for _, p := range slices.Concat(layers...) {
		if p.nodes != nil {
			b := boxOf(r, p.nodes)
			b.X, b.Y = top(p)
			b.X, b.HasGap = b.X-boxWidth/2, slices.ContainsFunc(p.nodes, func(n *lineage.Node) bool { return gaps[n.ID] })
			d.Boxes = append(d.Boxes, b)
		}
	}
	for _, route := range routes {
		a := arrow{Class: string(route.Evidence), Title: fmt.Sprintf("%s to %s: %s", r.Name(route.From), r.Name(route.To), route.Evidence)}
		if route.Uncertain || route.ByTime || route.Past {
			a.Class, a.Title = a.Class+" uncertain", a.Title+", and not certain for this version"
		}
		x, y := top(route.places[0])
		a.Path, y = fmt.Sprintf("M%d %d", x, y+boxHeight), y+boxHeight
		for _, p := range route.places[1:] {
			toX, toY := top(p)
			if p.nodes != nil {
				toX += max(-boxWidth/3, min(boxWidth/3, (x-toX)/5)) // arrows into one box arrive apart
			}
			a.Path += fmt.Sprintf("C%d %d %d %d %d %dV%d", x, y+16, toX, toY-20, toX, toY-7, toY-1)
			if x, y = toX, toY+boxHeight; p.nodes == nil {
				a.Path += fmt.Sprint("V", y)
			}
		}
		d.Arrows = append(d.Arrows, a)
	}
	return d
}

func boxOf(r *audit.Report, nodes []*lineage.Node) box {
	n := nodes[0]
	if len(nodes) > 1 {
		var names []string
		for _, n := range nodes {
			names = append(names, n.String())
		}
		return box{Radius: 6, Class: "folded", Label: fmt.Sprint(len(nodes), " more"), Note: "folded to fit", Title: strings.Join(names, "\n")}
	}
	b := box{Radius: 6, Class: "data", Label: n.Name, Note: n.Kind, Title: n.String()}
	switch n.Kind {
	case lineage.KindRun, lineage.KindJob:
		b.Radius, b.Class = boxHeight/2, "run"
	case lineage.KindRow:
		b.Label, b.Note = "row "+n.Row, "of "+n.Name
	case "model":
		b.Class = "model"
	}
	switch own := r.Version(n.ID) != nil || r.Run(n.ID) != nil; {
	case own && len(n.Tags) > 0:
		b.Link, b.Note = n.ID.String(), b.Note+" · "+n.Tags[0]
	case own:
		b.Link, b.Note = n.ID.String(), b.Note+" · "+n.ID.Short()
	case n.Namespace != "":
		b.Class, b.Note = b.Class+" outside", n.Namespace
	case len(n.Aliases) > 0:
		b.Class, b.Label, b.Note = b.Class+" outside", n.Aliases[0].Name, n.Aliases[0].Namespace
	}
	if n.Depth == 0 {
		b.Class += " subject"
	}
	b.Label, b.Note = fit(b.Label, 21), fit(b.Note, 26)
	return b
}

// fit cuts text from the front, where the folders of a path are, to a width in letters.
func fit(text string, width int) string {
	letters := []rune(text)
	if letters = letters[max(0, len(letters)-4*width):]; uniseg.StringWidth(string(letters)) <= width {
		return string(letters)
	}
	for uniseg.StringWidth(string(letters)) >= width {
		letters = letters[1:]
	}
	return "…" + string(letters)
}
