package main

import (
	"cmp"
	"slices"
	"strings"

	"lineal/cmd/lineal/internal/term"
	"lineal/lineage"
	"lineal/repro/audit"
	"lineal/snapshot"
)

// fullSubjects is how many subjects get all their facts. The rest get a line.
const fullSubjects = 3

func (a *app) printAudit(name string, r *audit.Report) {
	if !r.Content.IsZero() {
		a.out.Line("%s has the id %s", name, r.Content)
	}
	if len(r.Subjects) > 1 {
		a.out.Line("%s hold these bytes, so it may have come from any of them.", count(len(r.Subjects), "version"))
	}
	for i, s := range r.Subjects {
		if !r.Content.IsZero() && i < fullSubjects+1 {
			a.out.Line("")
		}
		a.printSubject(r, s, i < fullSubjects)
	}
	a.printEvidence(r)
}

// printEvidence prints what the audits of versions and of predictions have in common.
func (a *app) printEvidence(r *audit.Report) {
	if len(r.Edges) > 0 {
		a.heading("Made from")
		readings := readingsIn(r)
		a.out.Tree(r.Data(), lineage.Upstream, func(n *lineage.Node) term.Text { return auditNote(r, n, readings[n.ID]) })
	}
	a.printTrainings(r.Result)
	a.printAssets(r)
	if r.Evaluation != nil {
		a.printTables(r)
	}
	for _, kind := range audit.GapKinds() {
		for i, f := range r.FindingsOf(kind) {
			if i == 0 {
				a.heading(kind.Title())
			}
			a.out.Line("  %s", f.Text)
		}
	}
}

func (a *app) heading(title string) { a.out.Line("\n%s", a.out.Paint(term.Bold, title)) }

func (a *app) printAssets(r *audit.Report) {
	stated := slices.DeleteFunc(slices.Clone(r.Assets), func(asset *audit.Asset) bool { return asset.Licence == "" && len(asset.Owners)+len(asset.Tags) == 0 })
	if len(stated) == 0 {
		return
	}
	var lines term.Table
	for _, asset := range stated {
		lines.Add("  "+asset.String(), "owner: "+cmp.Or(strings.Join(asset.Owners, ", "), "not stated"), "licence: "+cmp.Or(asset.Licence, "not stated"), strings.Join(asset.TagNames(), ", "))
	}
	a.heading("Owners, licences and tags")
	a.out.Table(lines)
}

func (a *app) printTables(r *audit.Report) {
	var lines term.Table
	for _, v := range r.Versions {
		for _, t := range v.Tables {
			lines.Add(strings.TrimSuffix("  "+r.Name(v.ID)+":"+t.Path, ":"), count(t.Rows, "row")+", "+count(len(t.Columns), "column"))
		}
		if v.Unprofiled != "" {
			lines.Add("  "+r.Name(v.ID), v.Unprofiled)
		}
	}
	a.heading("Tables")
	a.out.Table(lines)
	a.heading("Training and evaluation data")
	for _, run := range r.Evaluation.Runs {
		a.out.Line("  %s measured it: %s", run, pairs(run.Metrics))
	}
	for _, o := range r.Evaluation.Overlaps {
		a.out.Line("  %s\n    %s", o.Text, a.out.Paint(term.Dim, "why this is taken for evaluation data: "+o.Basis))
	}
	for _, note := range r.Evaluation.Notes {
		a.out.Line("  %s", note)
	}
}

func (a *app) printGate(g *audit.Gate) {
	a.heading("Gate")
	for _, rule := range g.Rules {
		if rule.Passed {
			a.out.Line("  %s %s: %s", a.out.Paint(term.Green, "passed"), rule.Rule, rule.Basis)
		}
		for _, f := range rule.Failures {
			a.out.Line("  %s %s: %s\n         %s", a.out.Paint(term.Red, "FAILED"), rule.Rule, f.Reason, strings.Join(f.Path, " → "))
		}
		if more := rule.Total - len(rule.Failures); more > 0 {
			a.out.Line("  %s %s: and %d more", a.out.Paint(term.Red, "FAILED"), rule.Rule, more)
		}
	}
}

func (a *app) printSubject(r *audit.Report, s audit.Subject, inFull bool) {
	var title, how term.Text
	run := r.Run(s.Run)
	if v := r.Version(s.Version); v != nil {
		title = term.Join(":", a.out.Paint(term.Bold, r.Node(v.ID)), term.Escape(s.Path)) + term.Sprintf(" (%s; %s)", v.Kind, extent(v.Root))
		switch {
		case run != nil:
			how = "made by "
		case v.Origin != nil:
			how = term.Sprintf("imported on %s by %s", when(v.Time), v.Author)
		default:
			how = term.Sprintf("committed on %s by %s", when(v.Time), v.Author)
		}
	}
	if run != nil {
		how += a.out.Paint(term.Bold, run)
	}
	if a.out.Line("%s", term.Join(", ", title, how)); run == nil || !inFull {
		return
	}
	f := a.runFacts(run.Run, run.Software, nil)
	if run.Replays.IsZero() {
		f.add("replayed", a.replayText(run.Replay))
	}
	a.out.Table(f.table)
}

// replayText colours the verdict that the text begins with.
func (a *app) replayText(r audit.Replay) term.Text {
	if r.Verdict == audit.Never {
		return term.Escape(r.Text)
	}
	return a.verdict(r.Verdict) + term.Escape(strings.TrimPrefix(r.Text, string(r.Verdict)))
}

// readingsIn says of each version how runs read it, where that is worth saying.
func readingsIn(r *audit.Report) map[snapshot.ID]term.Text {
	readings := map[snapshot.ID]term.Text{}
	for _, run := range r.Runs {
		for _, in := range run.Inputs {
			if how := r.Reading(in); how != "" {
				readings[in.Version] += term.Sprintf("; for run %s, %s", run.ID.Short(), how)
			}
		}
	}
	return readings
}

func auditNote(r *audit.Report, n *lineage.Node, readings term.Text) term.Text {
	if run := r.Run(n.ID); run != nil {
		return term.Escape(term.Quote(run.Command...))
	}
	v := r.Version(n.ID)
	if v == nil && n.Namespace != "" && n.Kind != lineage.KindRun && n.Kind != lineage.KindJob {
		return "outside source"
	} else if v == nil {
		return briefly(n)
	}
	note := term.Escape(extent(v.Root)) + readings
	if len(n.Tags) > 0 {
		note = term.Sprintf("%s; %s", v.ID.Short(), note)
	}
	if !v.Run.IsZero() {
		return note
	}
	return term.Join(": ", term.Sprintf("%s; %s by %s", note, when(v.Time), v.Author), term.Escape(firstLine(v.Message)))
}
