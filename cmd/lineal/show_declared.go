package main

import (
	"maps"
	"slices"
	"strings"
	"time"

	"lineal/cmd/lineal/internal/term"
	"lineal/lineage"
)

// addDeclared adds what only declarations say.
func (f *facts) addDeclared(d *lineage.Description) {
	var sources, fresh, fields []any
	for _, said := range d.Declarations {
		if sources = append(sources, said.Source); said.Fresh > 0 {
			fresh = append(fresh, "should be written every "+lineage.Span(time.Duration(said.Fresh)*time.Second).String())
		}
		fields = append(fields, each(said.Fields, f.field)...)
	}
	f.add("declared in", sources...)
	f.add("fresh", fresh...)
	f.add("declared", fields...)
	var history []any
	for _, p := range d.Definitions {
		span := "since " + when(p.Since)
		if !p.Until.IsZero() {
			span = "from " + when(p.Since) + " to " + when(p.Until)
		}
		history = append(history, term.Sprintf("%s  %s", f.w.Paint(term.Bold, p.Definition), span))
		history = append(history, formula("", p.Formula)...)
		for _, column := range slices.Sorted(maps.Keys(p.Columns)) {
			history = append(history, formula(column+": ", p.Columns[column])...)
		}
	}
	f.add("definitions", history...)
	f.add("trained on", each(d.TrainedOn, training)...)
}

func formula(label string, f lineage.Formula) (all []any) {
	text := f.Text
	if f.From != nil {
		text = words(text, "← "+strings.Join(f.From, ", "))
	}
	if text = words(f.Type, text); text == "" {
		return nil
	}
	return each(lines(label+text), func(line any) any { return term.Sprintf("  %s", line) })
}

func training(t lineage.Training) any {
	text := term.Sprintf("%s, by a definition that is not known: %s", t.Asset, t.Basis)
	if t.Definition != nil {
		text = term.Sprintf("%s, by definition %s: %s", t.Asset, t.Definition, t.Basis)
	}
	if t.Now != nil {
		text += term.Sprintf("; it has been %s since %s", t.Now.Definition, when(t.Now.Since))
	}
	return text
}

// printTrainings names the model of each only if there are several.
func (a *app) printTrainings(r *lineage.Result) {
	several := slices.ContainsFunc(r.TrainedOn, func(t lineage.Training) bool { return t.Model != r.TrainedOn[0].Model })
	for i, t := range r.TrainedOn {
		if n := r.Node(t.Model); several && n != nil && (i == 0 || t.Model != r.TrainedOn[i-1].Model) {
			a.out.Line("\n%s", a.out.Paint(term.Bold, n.String()+" was trained on"))
		} else if i == 0 {
			a.out.Line("\n%s", a.out.Paint(term.Bold, "Trained on"))
		}
		a.out.Line("  %s", training(t))
	}
}

func (a *app) printConsumers(all []lineage.Consumer) {
	var table term.Table
	for _, c := range all {
		sure := term.Text("sure")
		if c.Uncertain {
			sure = a.out.Paint(term.Yellow, "uncertain")
		}
		name := term.Escape(c.String())
		if len(c.Columns) > 0 {
			name += term.Sprintf(" (%s)", strings.Join(c.Columns, ", "))
		}
		table.Add("  "+c.Kind, name, sure, strings.Join(c.Owners, ", "))
	}
	a.out.Table(table)
}
