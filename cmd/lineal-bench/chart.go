package main

import (
	"fmt"
	"html"
	"slices"
	"strings"
)

// The chart is a grid of bar charts: a column for each workload, a row for each
// of these steps.
var chartSteps = []string{"commit", "recommit", "restore", "commit+upload", "download"}

// Sizes are in pixels.
const (
	chartMargin = 20
	chartHeader = 72
	panelWidth  = 280
	panelHeader = 24
	panelGap    = 14
	labelWidth  = 52
	barWidth    = 160
	barPitch    = 18
)

// The chart has its own background, so that it reads on a dark page too.
const chartStyle = `<style>
text { font: 12px system-ui, sans-serif; fill: #57606a }
.title { font-size: 17px }
.title, .step, text.ours { font-weight: 600; fill: #1f2328 }
rect.peer { fill: #8c959f }
rect.floor { fill: #d0d7de }
rect.ours { fill: #0969da }
</style>
<rect width="100%" height="100%" rx="6" fill="#fff"/>
`

func (r *report) chart() string {
	columns := slices.DeleteFunc(workloadNames(), func(name string) bool {
		return !slices.ContainsFunc(r.Results, func(res *result) bool { return res.Workload == name })
	})
	var body strings.Builder
	writeText(&body, "title", chartMargin, 32, "Seconds for each step; shorter is better")
	writeText(&body, "note", chartMargin, 52, r.conditions()+". The floor is tar. Each panel has its own scale.")
	y := chartHeader
	for _, step := range chartSteps {
		bars := 0
		for column, name := range columns {
			panel := r.Results.at(name, step)
			writePanel(&body, chartMargin+column*panelWidth, y, panel)
			bars = max(bars, len(panel))
		}
		if bars > 0 {
			y += panelHeader + bars*barPitch + panelGap
		}
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img">
<title>Seconds that lineal and its peers take for each step</title>
%s%s</svg>
`, 2*chartMargin+len(workloads)*panelWidth, y, chartStyle, body.String())
}

func writePanel(out *strings.Builder, x, y int, panel results) {
	if len(panel) == 0 {
		return
	}
	writeText(out, "step", x, y+15, panel[0].Workload+" "+panel[0].Step)
	longest := 1e-9
	for _, res := range panel {
		longest = max(longest, res.spread(seconds).median)
	}
	for i, res := range panel {
		class := "peer"
		switch res.Tool {
		case lineal:
			class = "ours"
		case floor:
			class = "floor"
		}
		median := res.spread(seconds).median
		top, width := y+panelHeader+i*barPitch, max(1, int(median/longest*barWidth+0.5))
		writeText(out, class, x, top+11, res.Tool)
		fmt.Fprintf(out, `<rect class="%s" x="%d" y="%d" width="%d" height="13" rx="2"/>`+"\n", class, x+labelWidth, top, width)
		writeText(out, class, x+labelWidth+width+5, top+11, figure(median))
	}
}

func writeText(out *strings.Builder, class string, x, y int, text string) {
	fmt.Fprintf(out, `<text class="%s" x="%d" y="%d">%s</text>`+"\n", class, x, y, html.EscapeString(text))
}
