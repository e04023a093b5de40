package main

import (
	"fmt"
	"slices"
	"strings"

	"lineal/cmd/lineal/internal/term"
	"lineal/snapshot"
)

func (a *app) printSurvey(s *survey) {
	var table term.Table
	var expired []string
	for _, st := range s.datasets {
		if st.State == snapshot.Expired && !st.HoldsErased {
			expired = append(expired, st.Dataset)
		}
	}
	if len(expired) < 2 {
		expired = nil
	}
	for _, st := range s.datasets {
		if slices.Contains(expired, st.Dataset) {
			continue
		}
		table.Add(a.out.Paint(term.Bold, st.Dataset), st.Branch, term.Join("; ", map[bool]term.Text{true: "forgotten"}[st.Forgotten], a.describe(st)))
	}
	if a.out.Table(table); len(s.datasets) == 0 {
		a.out.Line("no datasets yet; to make one: lineal commit PATH")
	}
	if expired != nil {
		a.out.Line("%s %s; to stop tracking them: lineal forget DATASET... or FOLDER", a.out.Paint(term.Dim, "expired:"), firstFew(expired))
	}
	for _, step := range s.stale {
		a.printStep(step)
	}
	for _, note := range s.notes {
		a.out.Line("%s", a.out.Paint(term.Yellow, note))
	}
	if len(s.stale) > 0 {
		a.hint("lineal update runs what is stale")
	}
}

func (a *app) describe(st *snapshot.DatasetStatus) term.Text {
	restore, tipGone := "lineal restore "+a.typed(st.Dataset), st.Tip != nil && st.Tip.Expired
	if tipGone && st.Version != nil {
		restore = "lineal restore " + a.typed(st.Dataset, "@", st.Version.ID.Short())
	}
	if mark := a.out.Paint(term.Red, "holds erased content"); st.HoldsErased && st.State == snapshot.Modified {
		return term.Join(": ", term.Sprintf("%s, and %s", mark, a.out.Paint(term.Red, "modified")), term.Escape(summarise(st.Changes)))
	} else if st.HoldsErased {
		return term.Sprintf("%s at %s; to take it out: %s", mark, st.Version.ID.Short(), restore)
	}
	switch st.State {
	case snapshot.Clean:
		return term.Sprintf("%s at %s", a.out.Paint(term.Green, "clean"), st.Version.ID.Short())
	case snapshot.Other:
		at := term.Sprintf("at %s", st.Version.ID.Short())
		if st.Version.Standing != snapshot.Good {
			at += term.Sprintf(" (%s)", st.Version.Standing)
		}
		if st.Tip == nil {
			return a.out.Paint(term.Yellow, at)
		} else if tipGone {
			return term.Sprintf("%s; the newest has expired", a.out.Paint(term.Yellow, at))
		}
		return term.Sprintf("%s; for %s: %s; to stay here: lineal commit %s", a.out.Paint(term.Yellow, at), st.Tip.ID.Short(), restore, a.typed(st.Dataset))
	case snapshot.Redacted:
		at := term.Sprintf("%s at %s", a.out.Paint(term.Yellow, "redacted"), st.Version.ID.Short())
		if st.Tip != nil && st.Tip.ID != st.Version.ID && !tipGone {
			at += term.Sprintf("; for %s: %s", st.Tip.ID.Short(), restore)
		}
		return at
	case snapshot.Expired:
		return term.Sprintf("%s at %s; to stop tracking it: lineal forget %s", a.out.Paint(term.Dim, "expired"), st.Version.ID.Short(), a.typed(st.Dataset))
	case snapshot.Modified:
		return term.Join(": ", a.out.Paint(term.Red, "modified"), term.Escape(summarise(st.Changes)))
	case snapshot.Partial:
		return term.Sprintf("%s; for all of it: %s", a.out.Paint(term.Yellow, "restored in part"), restore)
	case snapshot.Missing:
		return term.Sprintf("%s; to bring it back: %s", a.out.Paint(term.Red, "missing"), restore)
	}
	if st.Tip == nil && st.Branch == "" {
		return a.out.Paint(term.Dim, "not restored; only failed runs or replays have made it")
	}
	return a.out.Paint(term.Dim, "not restored")
}

func firstFew(names []string) string {
	const few = 3
	if len(names) <= few {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
}

func summarise(c *snapshot.Changes) string {
	if c.Count() == 1 && len(c.Modified) == 1 && c.Modified[0] == "" {
		return ""
	}
	var parts []string
	for i, n := range []int{len(c.Added), len(c.Removed), len(c.Modified), len(c.Renamed)} {
		if n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", []string{"added", "removed", "changed", "renamed"}[i]))
		}
	}
	return strings.Join(parts, ", ")
}
