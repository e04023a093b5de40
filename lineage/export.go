package lineage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"

	"lineal/lineage/internal/nodes"
	"lineal/snapshot"
)

// oldestFirst returns the records of some kinds, one kind after another.
func (g *Graph) oldestFirst(ctx context.Context, kinds ...string) (all []*snapshot.Record, err error) {
	for _, kind := range kinds {
		start := len(all)
		for r, err := range g.repo.Records(ctx, kind) {
			if all = append(all, r); err != nil {
				return nil, err
			}
		}
		slices.Reverse(all[start:])
	}
	return all, nil
}

// batches returns each distinct batch, the oldest first.
func (g *Graph) batches(ctx context.Context) (batches []factBatch, err error) {
	met := map[snapshot.ID]bool{}
	for r, err := range g.repo.Records(ctx, kindFacts) {
		if err != nil {
			return nil, err
		}
		if b, ok := batchOf(r); ok && !met[b.Facts] {
			batches, met[b.Facts] = append(batches, b), true
		}
	}
	slices.Reverse(batches)
	return batches, nil
}

// WriteBodies writes the events as they came, one to a line.
func (g *Graph) WriteBodies(ctx context.Context, w io.Writer) error {
	batches, err := g.batches(ctx)
	for i := 0; i < len(batches) && err == nil; i++ {
		if !batches[i].Bodies.IsZero() {
			err = g.repo.WriteFile(ctx, w, batches[i].Bodies, "ingested events")
		}
	}
	return err
}

// Facts yields facts from which the graph can be made again: each that was ingested, once,
// and others that restate own versions, runs and aliases. Joins that were undone are left
// out. With a part, it yields only those of its nodes.
func (g *Graph) Facts(ctx context.Context, part *Result) iter.Seq2[*Fact, error] {
	return func(yield func(*Fact, error) bool) {
		if err := g.facts(ctx, part, func(f *Fact) bool { return yield(f, nil) }); err != nil && !errors.Is(err, errStopped) {
			yield(nil, err)
		}
	}
}

var errStopped = errors.New("the reader has had enough")

func (g *Graph) facts(ctx context.Context, part *Result, yield func(*Fact) bool) error {
	if err := g.repo.Refresh(ctx); err != nil {
		return err
	}
	batches, err := g.batches(ctx)
	if err != nil {
		return err
	}
	records, err := g.oldestFirst(ctx, snapshot.KindVersion, KindRun, kindAlias)
	if err != nil {
		return err
	}
	wanted := selectionOf(part)
	send := func(facts []*Fact, from factBatch) error {
		var kept []*Fact
		err := g.revisit(ctx, Query{}, func(s *scope) error {
			kept = s.sift(facts, from, wanted)
			return nil
		})
		if err == nil {
			err = g.unseal(ctx, kept, from)
		}
		if err == nil && slices.ContainsFunc(kept, func(f *Fact) bool { return !yield(f) }) {
			return errStopped
		}
		return err
	}
	for _, b := range batches {
		facts, err := g.readFacts(ctx, b.Facts)
		if err == nil {
			err = send(facts, b)
		}
		if err != nil {
			return err
		}
	}
	for chunk := range slices.Chunk(records, 1024) {
		chunk = slices.DeleteFunc(chunk, func(r *snapshot.Record) bool { v, ok := r.Version(); return ok && !v.Run.IsZero() })
		facts, err := g.restate(ctx, chunk)
		if err == nil {
			slices.SortStableFunc(facts, func(a, b *Fact) int { return a.Time.Compare(b.Time) })
			err = send(append(facts, g.restateAliases(chunk)...), factBatch{})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (g *Graph) restateAliases(records []*snapshot.Record) (facts []*Fact) {
	for _, r := range records {
		if a, ok := aliasOf(r); ok && !a.Undo {
			for i := range a.Names {
				if a.Names[i].Namespace == "" {
					a.Names[i].Namespace = g.own
				}
			}
			use := Use{Name: a.Names[0], Facets: &Facets{Same: []Symlink{{a.Names[1], "ALIAS"}}}}
			facts = append(facts, &Fact{Time: r.Time, Evidence: Declared, Producer: producer, Outputs: []Use{use}, record: r.ID})
		}
	}
	return facts
}

// A selection is the nodes of a part of the graph. Nil selects all.
type selection map[snapshot.ID]bool

func selectionOf(part *Result) selection {
	if part == nil {
		return nil
	}
	wanted := selection{}
	for _, n := range part.Nodes {
		for _, id := range append([]snapshot.ID{n.ID}, n.Members...) {
			wanted[id] = true
		}
		if n.Kind != KindRun && n.Kind != KindJob {
			wanted[idOf(columnClass, Name{n.Namespace, n.Name})] = true // any node of that asset
		}
	}
	return wanted
}

func (wanted selection) has(s *scope, f *Fact) bool {
	if wanted == nil || wanted[f.record] {
		return true
	}
	if f.Job == (Name{}) {
		asset := s.nameOf(s.chief(s.findAsset(f.Outputs[0].Name)))
		return wanted[idOf(nodes.Asset, asset)] || wanted[idOf(columnClass, asset)] && (f.record.IsZero() || f.Outputs[0].version() == "")
	}
	job := f.Job
	if job.Namespace == s.own {
		job.Namespace = ""
	}
	return wanted[idOf(nodes.Job, job)] || wanted[idOf(runClass, job, f.Run.String())]
}

// sift keeps the facts that the index took from this batch, and not from an earlier one.
func (s *scope) sift(facts []*Fact, from factBatch, wanted selection) (kept []*Fact) {
	met := map[string]bool{}
	for _, f := range facts {
		key := f.key()
		if met[key] || f.record.IsZero() && string(s.Get(keyFact+key)) != string(from.Facts[:fileMark]) || !wanted.has(s, f) {
			continue
		}
		copied := *f
		copied.Inputs, copied.Outputs = s.joinedOnly(f.Inputs), s.joinedOnly(f.Outputs)
		if f.Job != (Name{}) || f.record.IsZero() || f.Outputs[0].version() != "" || len(copied.Outputs[0].Facets.Same) > 0 {
			met[key], kept = true, append(kept, copied.spelledOut(s.own))
		}
	}
	return kept
}

func (s *scope) joinedOnly(uses []Use) []Use {
	uses = slices.Clone(uses)
	for i, u := range uses {
		if u.Facets == nil || u.Facets.others() == nil && u.Facets.Columns == nil {
			continue
		}
		ties, f := s.ties(s.findAsset(u.Name)), u.Facets.copied()
		if c := f.Columns; c != nil { // outside, a column with no sources is a constant
			f.Columns = &Columns{Fields: maps.Clone(c.Fields), Whole: c.Whole}
			maps.DeleteFunc(f.Columns.Fields, func(_ string, sources []Source) bool {
				return sources == nil || len(sources) > 0 && sources[0].Column == ""
			})
		}
		f.Same = slices.DeleteFunc(slices.Clone(f.Same), func(link Symlink) bool { return ties[s.findAsset(link.Name)].undone })
		if l := f.Lifecycle; l != nil && l.Previous != nil && ties[s.findAsset(*l.Previous)].undone {
			f.Lifecycle = &Lifecycle{Change: l.Change}
		}
		uses[i].Facets = f
	}
	return uses
}

// unseal puts the private texts back in facts that were read from a batch.
func (g *Graph) unseal(ctx context.Context, facts []*Fact, from factBatch) error {
	if from.Texts.IsZero() || len(facts) == 0 {
		return nil
	}
	texts, err := g.readTexts(ctx, from.Texts)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		g.repo.Options().Warn(fmt.Sprintf("the SQL and error texts of %d events are left empty: %v", len(facts), err))
	}
	for _, f := range facts {
		for _, facets := range []**Facets{&f.JobFacets, &f.RunFacets} {
			if len((*facets).private()) > 0 {
				*facets = (*facets).copied()
				for _, text := range (*facets).private() {
					*text = texts[*text]
				}
			}
		}
	}
	return nil
}
