package main

import (
	"encoding/json"
	"strings"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/question"
	"lineal/cmd/lineal/internal/term"
	"lineal/lineage"
	"lineal/repro/audit"
)

// auditRows audits a prediction or a row.
func (a *app) auditRows(c *cli.Context) error {
	row, err := question.ParseRow(a.parameters(c))
	if err != nil {
		return asFlag(err)
	} else if c.IsSet("prediction") && (c.Args().Present() || row.Values != nil || c.String("prediction") == "") {
		return usageError("--prediction takes an id, and no other name or --row")
	}
	asker, err := a.asker(c)
	if err != nil {
		return err
	}
	if c.IsSet("prediction") {
		r, err := audit.OfPrediction(a.ctx, asker.Rows(), c.String("prediction"))
		if err != nil {
			return err
		}
		return a.answer(r, func() { a.printPredictions(r) })
	}
	r, err := audit.OfRow(a.ctx, asker.Rows(), c.Args().First(), row.Key, row.Values)
	if err != nil {
		return err
	}
	return a.answer(r, func() {
		versions := *r.Report
		versions.Result = withoutRows(r.Result)
		a.printAudit(c.Args().First(), &versions)
		a.out.Line("\n%s", a.out.Paint(term.Bold, "The row"))
		if a.out.Tree(r.Rows.Data(), r.Way, briefly); !r.Found {
			a.out.Line("  is in none of the tables that were searched")
		}
	})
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

func (a *app) printPredictions(r *audit.PredictionReport) {
	const width = 200
	assumed := map[bool]term.Text{true: " " + a.out.Paint(term.Yellow, "[assumed]")}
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
			lines.Add("  source", term.Sprintf("%s%s", source.Node, assumed[source.Assumed]))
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
	a.out.Line("%s", a.out.Paint(term.Bold, "Made from"))
	if a.out.Tree(r.Data(), lineage.Upstream, briefly); len(r.Gaps) > 0 {
		a.out.Line("\n%s", a.out.Paint(term.Bold, "Not captured"))
	}
	for _, gap := range r.Gaps {
		a.out.Line("  %s", gap)
	}
}
