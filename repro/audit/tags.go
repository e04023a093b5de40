package audit

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"lineal/lineage"
	"lineal/lineage/rows"
	"lineal/repro"
	"lineal/repro/audit/internal/opened"
	"lineal/repro/audit/internal/words"
	"lineal/repro/internal/slash"
	"lineal/snapshot"
)

// A bearer is something with tags that bear on a node of the graph.
type bearer struct {
	node snapshot.ID
	// subject begins a sentence that goes on with "is tagged".
	subject string
	tags    []lineage.Tag
}

// bearers returns the graph's assets that have tags, and then those that reach it by no edge.
func (r *Report) bearers(ctx context.Context) (all []bearer, err error) {
	near, err := r.offTheGraph(ctx)
	if err != nil {
		return nil, err
	}
	for _, a := range r.Assets {
		if delete(near, a.Name); len(a.Tags) > 0 {
			all = append(all, bearer{a.Nodes[0], a.String(), a.Tags})
		}
	}
	stated, err := r.graph.FacetsOf(ctx, slices.Collect(maps.Keys(near)))
	for _, name := range slices.SortedFunc(maps.Keys(stated), func(a, b lineage.Name) int { return strings.Compare(a.Name, b.Name) }) {
		if b := near[name]; len(stated[name].Tags) > 0 {
			all = append(all, bearer{b.node, fmt.Sprintf("%s, %s %s,", name, b.subject, r.Name(b.node)), stated[name].Tags})
		}
	}
	if err != nil {
		return nil, err
	}
	for _, v := range r.Versions {
		originals, err := r.originalsOf(ctx, v)
		if all = append(all, originals...); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// originalsOf returns what has tags and may have been copied by hand to make a version: the
// datasets that held its bytes before, and all behind those.
func (r *Report) originalsOf(ctx context.Context, v *Version) (all []bearer, err error) {
	if !v.Run.IsZero() || v.Root.Size == 0 {
		return nil, nil
	}
	holders, err := r.graph.FindStored(ctx, v.Root.ID.String(), lineage.Downstream)
	if errors.Is(err, lineage.ErrUnknownBytes) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	met, told := map[string]bool{v.Dataset: true}, map[lineage.Name]bool{}
	for _, m := range slices.Backward(holders.Matches) {
		if m.Version == nil || met[m.Version.Dataset] || r.Version(m.ID) != nil || !m.Version.Run.IsZero() && m.Version.Time.After(v.Time) {
			continue
		}
		met[m.Version.Dataset] = true
		original := newReport(rows.Lineage{Repo: r.repo, Graph: r.graph})
		if original.Result, err = original.upstream(ctx, &lineage.Subject{Matches: []lineage.Match{m}}); err == nil {
			err = original.addAssets(ctx)
		}
		if err != nil {
			return nil, err
		}
		for _, a := range original.Assets {
			if len(a.Tags) > 0 && !told[a.Name] {
				told[a.Name] = true
				subject := fmt.Sprintf("%s has the bytes of %s, and %s", r.Name(v.ID), &snapshot.Target{Version: m.Version, Path: m.Path}, a.Name)
				all = append(all, bearer{v.ID, subject, a.Tags})
			}
		}
	}
	return all, nil
}

// offTheGraph names the data that may be behind the subject with no node of its own: what a run
// opened as code or inside a dataset, and the folders above that. Each has only its node, and
// how it is tied to that.
func (r *Report) offTheGraph(ctx context.Context) (map[lineage.Name]bearer, error) {
	near := map[lineage.Name]bearer{}
	add := func(path string, node snapshot.ID, tie string) {
		for name := range slash.Up(path) {
			if _, met := near[lineage.Name{Name: name}]; met {
				break
			}
			near[lineage.Name{Name: name}] = bearer{node: node, subject: tie}
		}
	}
	for _, v := range r.Versions {
		add(v.Dataset, v.ID, "which holds")
	}
	for _, run := range r.Runs {
		err := eachProcess(ctx, r.repo, run.Run, func(process *repro.Run) error {
			files, err := opened.By(ctx, r.repo, process) // one that was not traced has a gap instead
			for _, f := range files.List {
				if f.Use != repro.HashedOutput && f.Use != repro.Appended {
					add(f.Path, run.ID, "which was read by")
				}
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return near, nil
}

// tagged finds a tag on any bearer, on any of its columns, or on a version.
func (r *Report) tagged(bearers []bearer, wanted string) (faults []Finding) {
	for _, b := range bearers {
		if i := slices.IndexFunc(b.tags, func(t lineage.Tag) bool { return hasTag(t, wanted) }); i >= 0 {
			faults = append(faults, Finding{Node: b.node, Text: fmt.Sprintf("%s is tagged %s", b.subject, tagName(b.tags[i]))})
		}
	}
	for _, v := range r.Versions {
		if slices.ContainsFunc(r.nodes[v.ID].Tags, func(tag string) bool { return strings.EqualFold(tag, wanted) }) {
			faults = append(faults, Finding{Node: v.ID, Text: fmt.Sprintf("the version %s is tagged %s", v.Version, wanted)})
		}
	}
	return faults
}

// hasTag takes a name for a key that is not denied, as in pii=true, or for a value, as in
// classification=pii.
func hasTag(t lineage.Tag, wanted string) bool {
	if key, value, both := strings.Cut(wanted, "="); both {
		return strings.EqualFold(t.Key, key) && (strings.EqualFold(t.Value, value) || t.Value == "" && strings.EqualFold(value, "true"))
	}
	denied := slices.Contains([]string{"false", "no", "none", "0"}, strings.ToLower(t.Value))
	return strings.EqualFold(t.Key, wanted) && !denied || strings.EqualFold(t.Value, wanted)
}

// tagBasis says how little a pass may mean.
func (r *Report) tagBasis(bearers []bearer) string {
	basis := "nothing in the graph has it; tags are stated for " + words.Count(len(bearers), "asset")
	if unseen := len(r.FindingsOf(NotCaptured)) + len(r.FindingsOf(OnlyDeclared)); unseen > 0 {
		basis += "; " + words.Count(unseen, "gap") + " could hide a source"
	}
	return basis
}
