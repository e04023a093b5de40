package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

func (r *report) markdown() string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s.\n\n", r.conditions())
	for _, t := range tools {
		if version, ok := r.Versions[t.name]; ok {
			fmt.Fprintf(&out, "- %s: %s\n", t.name, version)
		}
	}
	r.writeTargets(&out)
	if len(r.Results) > 0 {
		r.writeSteps(&out)
	}
	if len(r.Failures) > 0 {
		fmt.Fprintf(&out, "\n## Failures\n\n```\n%s\n```\n", strings.Join(r.Failures, "\n\n"))
	}
	return out.String()
}

func (r *report) writeTargets(out *strings.Builder) {
	if len(r.Verdicts) == 0 {
		return
	}
	out.WriteString("\n## Targets\n\nThe ratio is lineal's figure over the other, so lower is better.\n\n")
	writeHeader(out, "Step", "Target", "Against", "Ratio", "Limit", "Verdict")
	for _, v := range r.Verdicts {
		ratio, outcome := "", v.Outcome
		if v.Against != "" {
			ratio = figure(v.Ratio)
		}
		if v.Lacking != "" {
			outcome += " (no " + v.Lacking + ")"
		}
		writeRow(out, v.Workload+" "+v.Step, v.Target, v.Against, ratio, figure(v.Limit), outcome)
	}
}

func (r *report) writeSteps(out *strings.Builder) {
	out.WriteString("\n## Steps\n\nEach cell is the median, then the range. ")
	if len(r.Flush) > 0 {
		fmt.Fprintf(out, "The time of a step that writes includes `%s`.\n", strings.Join(r.Flush, "; "))
	} else {
		out.WriteString("Writes were not flushed to disk.\n")
	}
	out.WriteString("CPU leaves out the server. Peak memory is that of the largest process; on Linux it is never\n" +
		"less than the benchmark's own, which the floor's rows show.\n")
	fmt.Fprintf(out, "The far link adds %g ms to each request and caps each connection at %g MiB/s.\n\n",
		1000*r.DelaySeconds, r.RateMiB)
	writeHeader(out, "Step", "Tool", "Seconds", "CPU seconds", "Peak MiB", "Stored MiB", "Requests")
	for _, w := range workloads {
		for _, step := range stepNames() {
			for _, res := range append(r.Results.at(w.name, step), r.Results.at(w.name, fromFiles(step))...) {
				writeRow(out, w.name+" "+res.Step, res.Tool,
					res.spread(seconds).format(figure), res.spread(cpuSeconds).format(figure),
					res.spread(peakMiB).format(whole), res.spread(storedMiB).format(figure), res.spread(requests).format(whole))
			}
		}
	}
}

func writeHeader(out *strings.Builder, names ...string) {
	writeRow(out, names...)
	out.WriteString(strings.Repeat("|---", len(names)) + "|\n")
}

func writeRow(out *strings.Builder, cells ...string) {
	fmt.Fprintf(out, "| %s |\n", strings.Join(cells, " | "))
}

// format leaves out a range of one value, and gives nothing for zeros.
func (s spread) format(number func(float64) string) string {
	switch {
	case s == spread{}:
		return ""
	case number(s.least) == number(s.most):
		return number(s.median)
	}
	return fmt.Sprintf("%s (%s–%s)", number(s.median), number(s.least), number(s.most))
}

// figure gives three significant digits, but no exponent and at most four decimals.
func figure(x float64) string {
	if x == 0 {
		return "0"
	}
	decimals := 2 - int(math.Floor(math.Log10(math.Abs(x))))
	return strconv.FormatFloat(x, 'f', min(4, max(0, decimals)), 64)
}

func whole(x float64) string { return strconv.FormatFloat(x, 'f', 0, 64) }
