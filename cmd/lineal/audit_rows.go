package main

import (
	"encoding/json"
	"strings"

	"lineal/cmd/lineal/internal/term"
	"lineal/lineage"
	"lineal/repro/audit"
)

func (a *app) printRowAudit(name string, r *audit.RowReport) {
	versions := *r.Report
	versions.Result = withoutRows(r.Result)
	a.printAudit(name, &versions)
	a.heading("The row")
	if a.out.Tree(r.Rows.Data(), r.Way, briefly); !r.Found {
		a.out.Line("  is in none of the tables that were searched")
	}
	for _, text := range r.Readings {
		a.out.Line("%s", text)
	}
	for _, text := range r.Caveats {
		a.out.Line("note: %s", text)
	}
	if r.Found {
		a.hint("for a row's values: lineal blame TABLE@VERSION --row KEY")
	}
}

func withoutRows(r *lineage.Result) *lineage.Result {
	rest, kept := &lineage.Result{}, map[[32]byte]bool{}
	for _, n := range r.Nodes {
		if kept[n.ID] = n.Kind != lineage.KindRow; kept[n.ID] {
			rest.Nodes = append(rest.Nodes, n)
		}
	}
	for _, e := range r.Edges {
		if kept[e.From] && kept[e.To] {
			rest.Edges = append(rest.Edges, e)
		}
	}
	return rest
}

func (a *app) printPredictions(r *audit.Report) {
	const width = 200
	assumed := map[bool]term.Text{true: " " + a.out.Paint(term.Yellow, "[assumed]")}
	declared := map[bool]term.Text{true: " " + a.out.Paint(term.Yellow, "[declared]")}
	for _, p := range r.Predictions {
		title := term.Sprintf("prediction %s, in %s@%s", a.out.Paint(term.Bold, p.ID), p.Dataset, p.Version.Short())
		if !p.Time.IsZero() {
			title += term.Sprintf(", at %s", when(p.Time))
		}
		var lines term.Table
		add := func(label string, value json.RawMessage) {
			if value != nil {
				lines.Add(label, term.Value(new(string(value)), width))
			}
		}
		add("  output", p.Output)
		for _, model := range p.Models {
			lines.Add("  model", term.Sprintf("%s%s", model, assumed[p.Assumed]))
		}
		add("  features", p.Features)
		addRows := func(label string, rows []audit.SourceRow) {
			for _, row := range rows {
				lines.Add(label, term.Join(", in ", term.Escape(row.String()), term.Escape(row.File))+assumed[row.Assumed]+declared[row.Declared])
				if values, _ := json.Marshal(row.Values); len(row.Values) > 0 && string(values) != string(p.Features) {
					add("", values)
				}
			}
		}
		addRows("  source", p.Sources)
		addRows("  origin", p.Origins)
		addNodes := func(label string, nodes []*lineage.Node, note string) {
			var names []string
			for _, n := range nodes {
				names = append(names, n.String())
			}
			if names != nil {
				lines.Add(label, strings.Join(names, ", ")+note)
			}
		}
		addNodes("  trained on", p.TrainedOn, "")
		addNodes("  held out", p.HeldOut, " (going by the name alone)")
		a.out.Line("%s", title)
		a.out.Table(lines)
		a.out.Line("")
	}
	a.out.Line("%s", r.Answer.Replay)
	a.printEvidence(r)
}
