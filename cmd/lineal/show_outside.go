package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/term"
	"lineal/lineage"
	"lineal/snapshot"
)

// showAny looks among the repository's own versions and runs first.
func (a *app) showAny(c *cli.Context) error {
	var ownErr error
	if name := nameIn(c); name.Namespace == "" && !strings.Contains(name.Name, "://") && !c.IsSet("at") {
		if ownErr = a.show(c); !errors.Is(ownErr, snapshot.ErrUnknown) || c.Bool("log") || c.Bool("files") {
			return ownErr
		}
	}
	asker, q, err := a.ask(c, 0)
	if err != nil {
		return err
	}
	subject, err := asker.Graph.Locate(a.ctx, nameIn(c))
	if errors.Is(err, lineage.ErrUnknownName) && ownErr != nil {
		return ownErr
	} else if err != nil {
		return err
	}
	d, err := asker.Graph.Describe(a.ctx, subject, q.At)
	if err != nil {
		return err
	}
	if err := asker.Graph.Reveal(a.ctx, d); err != nil {
		a.warn(err.Error())
	}
	return a.answer(d, func() { a.printDescription(d) })
}

func (a *app) printDescription(d *lineage.Description) {
	f := &facts{w: a.out}
	f.add("kind", d.Kind)
	f.add("status", d.Status)
	if !d.Time.IsZero() {
		f.add("time", when(d.Time))
	}
	f.add("also", each(d.Aliases, func(name lineage.Name) any { return name })...)
	f.addFacets(&d.Facets)
	f.addDeclared(d)
	f.add("changes", each(d.SchemaChanges[:max(0, len(d.SchemaChanges)-1)], schemaChange)...)
	f.add("columns", each(d.Columns, func(n lineage.Neighbour) any {
		return term.Join("  ", term.Sprintf("%s ← %s", n.Feeds, n.Node), term.EdgeNote(&n.Edge))
	})...)
	f.add("from", each(d.Inputs, neighbour)...)
	f.add("to", each(d.Outputs, neighbour)...)
	latest := func(n *lineage.Node) any {
		return term.Join("  ", term.Escape(n.String()), term.Escape(when(n.Time)), term.Escape(n.Status))
	}
	f.add("versions", each(d.Versions, latest)...)
	f.add(map[bool]string{false: "runs", true: "children"}[d.Kind == lineage.KindRun], each(d.Runs, latest)...)
	if older := d.Total - len(d.Versions) - len(d.Runs); older > 0 {
		f.add("", "and "+count(older, "older one"))
	}
	a.out.Line("%s", a.out.Paint(term.Bold, d.Node))
	if a.out.Table(f.table); d.Truncated {
		a.hint("some neighbours are left out; lineal trace and lineal impact list them all")
	}
}

func neighbour(n lineage.Neighbour) any {
	text := term.Escape(n.String())
	if e := n.Edge; e.Count > 0 {
		text += term.Sprintf("  %s, first %s, last %s", count(e.Count, "run"), when(e.FirstSeen), when(e.LastSeen))
	}
	if n.Edge.Past {
		text += "  [past]"
	}
	return text
}

func schemaChange(c lineage.SchemaChange) any {
	var parts []string
	for _, field := range c.Added {
		parts = append(parts, "added "+field.Name)
	}
	for _, field := range c.Removed {
		parts = append(parts, "removed "+field.Name)
	}
	for _, field := range c.Retyped {
		parts = append(parts, fmt.Sprintf("%s from %s to %s", field.Name, field.Was, field.Type))
	}
	return when(c.Time) + "  " + strings.Join(parts, ", ")
}

func (f *facts) addFacets(set *lineage.Facets) {
	f.add("about", lines(set.Description)...)
	f.add("owners", each(set.Owners, func(o lineage.Owner) any { return words(o.Name, strings.ToLower(o.Type)) })...)
	f.add("tags", each(set.Tags, func(t lineage.Tag) any {
		if t.Field != "" {
			return t.Key + "=" + t.Value + " on " + t.Field
		}
		return t.Key + "=" + t.Value
	})...)
	if l := set.Lifecycle; l != nil && l.Previous != nil {
		f.add("lifecycle", term.Sprintf("%s from %s", l.Change, l.Previous))
	} else if l != nil {
		f.add("lifecycle", l.Change)
	}
	if p := set.Parent; p != nil {
		f.add("parent", term.Sprintf("run %s (%s)", p.Run, p.Job))
	}
	if e := set.Error; e != nil {
		f.add("error", append(lines(e.Message), lines(e.Stack)...)...)
	}
	if set.SQL != nil {
		f.add("sql", lines(set.SQL.Query)...)
	}
	if c := set.Code; c != nil {
		f.add("code", words(c.URL, c.Path, c.Branch, c.Tag, c.Version))
	}
	f.add("quality", quality(set.Quality)...)
	f.add("last write", quality(set.Written)...)
	f.add("tests", each(set.Assertions, func(t lineage.Test) any {
		return words(map[bool]string{true: "passed", false: "FAILED"}[t.Success], t.Assertion, t.Column)
	})...)
	f.add("schema", each(set.Schema, f.field)...)
}

func (f *facts) field(field lineage.Field) any {
	return term.Join("  ", term.Escape(words(field.Name, field.Type)), f.w.Paint(term.Dim, firstLine(field.Description)))
}

func quality(q *lineage.Quality) []any {
	if q == nil {
		return nil
	}
	number := func(name string, n *int64) string {
		if n == nil {
			return ""
		}
		return name + "=" + humanize.Comma(*n)
	}
	all := []any{words(number("rows", q.Rows), number("bytes", q.Bytes), number("files", q.Files))}
	for _, name := range slices.Sorted(maps.Keys(q.Columns)) {
		all = append(all, words(name+":", number("nulls", q.Columns[name].Nulls), number("distinct", q.Columns[name].Distinct)))
	}
	return all
}
