package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/question"
	"lineal/cmd/lineal/internal/term"
	"lineal/lineage"
)

func traceCommand() *command {
	return &command{
		name: "trace", args: "FILE|REF|RUN|NAME", least: 1, most: 1, summary: "show what something was made from",
		details: `A path on disk means every version that holds its bytes, under any name. An outside
asset or job is followed as one, and NAME@latest, NAME@VERSION or a run's UUID by
versions and runs.`,
		example: "lineal trace model.json --kind dataset",
		flags:   walkFlags(),
		run:     func(a *app, c *cli.Context) error { return a.walk(c, lineage.Upstream) },
	}
}

func impactCommand() *command {
	return &command{
		name: "impact", args: "FILE|REF|RUN|NAME", least: 1, most: many, summary: "show what was made from something, and whom to tell",
		details: `A dataset's name means all its versions. Any other file means every version, and
every run's code, that holds its bytes. For a run that failed, it shows the assets that
it should have written, and what depends on them.

With --schema-change it takes two versions of a table, or files of DDL, and exits 3 if
a column that is dropped, renamed or retyped has consumers, sure or uncertain, or if
some of the DDL cannot be judged.`,
		example: "lineal impact data/raw@v1 --kind model",
		flags:   append(walkFlags(), schemaChangeFlags()...),
		run:     (*app).impact,
	}
}

func (a *app) walk(c *cli.Context, way lineage.Direction) error {
	asker, q, err := a.ask(c, question.WalkLimit)
	if err != nil {
		return err
	}
	row, err := question.ParseRow(a.parameters(c))
	if err != nil {
		return asFlag(err)
	}
	q.Direction = way
	found, err := asker.Follow(a.ctx, nameIn(c), row, q)
	if err != nil {
		return err
	}
	result := found.Result
	a.warnOfEnv(result, q)
	return a.answer(found, func() {
		defer a.hintAtPast(result)
		defer a.printNotes(c, found)
		if q.Count {
			for _, kind := range slices.Sorted(maps.Keys(result.Counts)) {
				a.out.Line("%-12s %d", kind, result.Counts[kind])
			}
			return
		}
		a.draw(c, result, way)
		if isTree := cmp.Or(c.String("format"), "tree") == "tree"; isTree && way == lineage.Downstream {
			a.printImpact(result)
		} else if isTree {
			a.printTrainings(result)
		}
		if result.Truncated {
			a.hint("the answer is cut at %s, where it says \"more beyond\"; --limit 0 gives all, and --count the totals", count(q.Limit, "node"))
		}
	})
}

func (a *app) warnOfEnv(r *lineage.Result, q lineage.Query) {
	if r.UnknownEnv {
		a.warn("there is no environment " + string(term.Quote(q.Env)) + " in any event, so the answer has only what states none")
	}
}

func (a *app) hintAtPast(r *lineage.Result) {
	if r.PastSkipped {
		a.hint("edges that jobs no longer have are left out; --since DATE follows them")
	}
}

// printNotes keeps them apart from a drawing or the totals, which programs read.
func (a *app) printNotes(c *cli.Context, found *question.Answer) {
	line := a.out.Line
	if cmp.Or(c.String("format"), "tree") != "tree" || c.Bool("count") {
		line = a.notices.Line
	} else if len(found.Notes)+len(found.Loops) > 0 {
		line("")
	}
	for _, loop := range found.Loops {
		line("feedback loop: %s", loop)
	}
	for _, note := range found.Notes {
		line("note: %s", note)
	}
}

func (a *app) draw(c *cli.Context, result *lineage.Result, way lineage.Direction) {
	switch c.String("format") {
	case "dot":
		a.out.Dot(result)
	case "mermaid":
		a.out.Mermaid(result)
	default:
		a.out.Tree(result, way, briefly)
	}
}

// printImpact sums up what is affected, and who owns it.
func (a *app) printImpact(r *lineage.Result) {
	kinds, owned := map[string][]fmt.Stringer{}, map[string][]fmt.Stringer{}
	for _, n := range r.Nodes {
		if n.Depth > 0 && r.Consumers == nil {
			kinds[n.Kind] = append(kinds[n.Kind], n)
		}
		for _, owner := range n.Owners {
			if n.Depth > 0 && (r.Consumers == nil || n.Kind == lineage.KindJob || n.Kind == lineage.KindRun) {
				owned[owner] = append(owned[owner], n)
			}
		}
	}
	for _, c := range r.Consumers {
		for _, owner := range c.Owners {
			if c.Kind != lineage.KindJob {
				owned[owner] = append(owned[owner], c.Name)
			}
		}
	}
	if a.printGroups("Affected", kinds); len(r.Consumers) > 0 {
		a.out.Line("\n%s", a.out.Paint(term.Bold, "Affected"))
		a.printConsumers(r.Consumers)
	}
	a.printGroups("Owners to tell", owned)
}

func (a *app) printGroups(title string, groups map[string][]fmt.Stringer) {
	const named = 3
	var table term.Table
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		var some term.Text
		for _, n := range groups[key][:min(len(groups[key]), named)] {
			some = term.Join(", ", some, term.Escape(n.String()))
		}
		if len(groups[key]) > named {
			some += ", …"
		}
		table.Add("  "+key, len(groups[key]), some)
	}
	if table != nil {
		a.out.Line("\n%s", a.out.Paint(term.Bold, title))
		a.out.Table(table)
	}
}

func briefly(n *lineage.Node) term.Text {
	switch {
	case n.Kind == lineage.KindRow, n.Version != "" && n.Time.IsZero():
		return ""
	case n.Version != "":
		return term.Sprintf("%s, %s", n.Kind, when(n.Time))
	case n.Run != "":
		return term.Escape(when(n.Time))
	case len(n.Aliases) > 0:
		return also(n.Aliases)
	case !slices.Contains([]string{"dataset", lineage.KindJob, lineage.KindRun, lineage.KindCode, lineage.KindEnv, lineage.KindColumn}, n.Kind):
		return term.Escape(n.Kind)
	}
	return ""
}

func also(aliases []lineage.Name) term.Text {
	switch len(aliases) {
	case 0:
		return ""
	case 1:
		return term.Sprintf("also %s", aliases[0])
	}
	return term.Sprintf("also %s, …", aliases[0])
}
