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
	for _, text := range r.Caveats {
		a.out.Line("note: %s", text)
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
		for _, source := range p.Sources {
			lines.Add("  source", term.Sprintf("%s%s%s", source.Node, assumed[source.Assumed], declared[source.Declared]))
			if values, _ := json.Marshal(source.Values); source.Values != nil && string(values) != string(p.Features) {
				add("", values)
			}
		}
		var names []string
		for _, n := range p.TrainedOn {
			names = append(names, n.String())
		}
		if names != nil {
			lines.Add("  trained on", strings.Join(names, ", "))
		}
		a.out.Line("%s", title)
		a.out.Table(lines)
		a.out.Line("")
	}
	a.out.Line("%s", r.Answer.Replay)
	a.printEvidence(r)
}
