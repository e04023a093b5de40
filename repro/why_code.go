package repro

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"lineal/repro/internal/observe"
	"lineal/snapshot"
)

// maxDiff bounds the text of each file's diff.
const maxDiff = 64 << 10

// codeCauses returns each file of code that differs, and that either run may have read.
func (x *comparer) codeCauses(ctx context.Context, a, b *Run) (causes []*Cause, err error) {
	changes, err := x.repo.Diff(ctx, a.Code, b.Code)
	if err != nil {
		return nil, err
	}
	read := map[string]bool{}
	for _, r := range []*Run{a, b} {
		files, err := readListing(ctx, x.repo, r.Listing)
		if err != nil {
			return nil, err
		}
		for _, f := range withUse(files, Code, followed) {
			read[f.Path] = true
		}
	}
	added := map[string]snapshot.Node{}
	for _, name := range changedPaths(changes) {
		if strings.HasSuffix(name, "/") || a.sawAll() && b.sawAll() && !read[name] {
			continue
		}
		was, wasText := x.codeAt(ctx, a, name)
		now, nowText := x.codeAt(ctx, b, name)
		if was.ID.IsZero() {
			added[name] = now
		}
		c := &Cause{Factor: FactorCode, Name: name, Was: shortOrEmpty(was.ID), Now: shortOrEmpty(now.ID), weight: weightOfCode}
		if wasText != nil && nowText != nil {
			text := diff.Diff("a/"+name, wasText, "b/"+name, nowText)
			_, c.Diff, _ = strings.Cut(string(text[:min(len(text), maxDiff)]), "\n")
			if c.Diff = strings.ToValidUTF8(c.Diff, "\uFFFD"); len(text) > maxDiff {
				c.Details = []string{"the diff is cut short"}
			}
		}
		// A changed file may need the new ones, and the inputs that only B has.
		c.swap = func(r *Run, t *trial) {
			t.patches = maps.Clone(added)
			t.patches[name] = now
			r.Inputs = union(r.Inputs, b.Inputs, func(in Input) string { return in.Dataset })
		}
		causes = append(causes, c)
	}
	return causes, nil
}

func shortOrEmpty(id snapshot.ID) string {
	if id.IsZero() {
		return ""
	}
	return id.Short()
}

// codeAt returns a file of a run's code. Its text is empty if there is no such file, and
// nil if it is binary, large or cannot be read.
func (x *comparer) codeAt(ctx context.Context, r *Run, name string) (snapshot.Node, []byte) {
	t := &snapshot.Target{Version: &snapshot.Version{Root: r.Code}, Path: name}
	switch {
	case x.repo.Lookup(ctx, t) != nil || t.Node.Type == snapshot.Folder:
		return snapshot.Node{}, []byte{}
	case t.Node.Type == snapshot.Link:
		return t.Node, []byte(t.Node.Target + "\n")
	}
	text, err := x.repo.ReadFile(ctx, t.Node.ID, observe.MaxSearched)
	if err != nil || slices.Contains(text, 0) {
		return t.Node, nil
	}
	return t.Node, append([]byte{}, text...)
}
