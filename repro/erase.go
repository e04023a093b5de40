package repro

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"lineal/lineage"
	"lineal/lineage/predictions"
	"lineal/lineage/rows"
	"lineal/snapshot"
)

// A Reach is what was made from the content that an erasure removes.
type Reach struct {
	// Runs read it, kept it, or used what was made from it. Models and Predictions
	// are all those downstream, however far.
	Runs        []*lineage.Node `json:"runs"`
	Models      []*lineage.Node `json:"models"`
	Predictions []*lineage.Node `json:"predictions"`
	// Derived are the other versions downstream.
	Derived []*lineage.Node `json:"derived"`
	// Holding are those that will still have a row with the erased key, and Unsearched
	// says which of their files could not be searched for it.
	Holding    []*lineage.Node `json:"derived_holding"`
	Unsearched []string        `json:"derived_unsearched"`
	// Beside has a version of each other dataset that has the key in columns of the same names,
	// and went into the same runs or models. It may mean something else there.
	Beside []*lineage.Node `json:"beside"`
	// BesideUnsearched says which tables of such datasets could not be read.
	BesideUnsearched []string `json:"beside_unsearched"`
	// Served are the logged predictions that have the row as a parent, here or in one of Holding,
	// or its key among their features.
	Served []ServedPrediction `json:"served"`
}

// ReachOf follows the lineage down from all that holds what a plan erases.
func ReachOf(ctx context.Context, repo *snapshot.Repository, plan *snapshot.Erasure) (*Reach, error) {
	var subjects []snapshot.ID
	holds := map[snapshot.ID]bool{}
	for _, h := range plan.Holders {
		id := RunKeeping(h.Record)
		if id.IsZero() {
			id = h.Record.ID
		}
		if !holds[id] {
			holds[id], subjects = true, append(subjects, id)
		}
	}
	l := rows.Lineage{Repo: repo, Graph: lineage.Open(repo)}
	result, err := downFrom(ctx, l, subjects)
	if err != nil {
		return nil, err
	}
	if err := addServed(ctx, repo, result); err != nil {
		return nil, err
	}
	none := []*lineage.Node{}
	r := &Reach{none, none, none, none, none, []string{}, none, []string{}, []ServedPrediction{}}
	for _, n := range result.Nodes {
		switch {
		case n.Kind == lineage.KindRun:
			r.Runs = append(r.Runs, n)
			continue
		case n.Version == "":
			continue
		case holds[n.ID]:
		case n.Kind == "model":
			r.Models = append(r.Models, n)
			continue
		case n.Kind == "predictions":
			r.Predictions = append(r.Predictions, n)
		default:
			r.Derived = append(r.Derived, n)
		}
		if err := r.search(ctx, repo, plan, n); err != nil {
			return nil, err
		}
	}
	if plan.Key == nil {
		return r, nil
	}
	if err := r.findBeside(ctx, repo, l.Graph, plan, result.Nodes); err != nil {
		return nil, err
	}
	for _, n := range r.Holding {
		holds[n.ID] = true
	}
	return r, r.findServed(ctx, l, plan, holds)
}

// addServed adds the predictions that were logged of a walk's versions, which no run made.
func addServed(ctx context.Context, repo *snapshot.Repository, r *lineage.Result) error {
	listed := map[snapshot.ID]bool{}
	for _, n := range r.Nodes {
		listed[n.ID] = true
	}
	for _, n := range r.Nodes {
		batches, err := predictions.From(ctx, repo, n.ID)
		if err != nil {
			return err
		}
		for _, v := range batches {
			if !listed[v.ID] {
				listed[v.ID] = true
				r.Nodes = append(r.Nodes, &lineage.Node{ID: v.ID, Kind: v.Kind, Name: v.Dataset, Version: v.ID.String(), Time: v.Time, Depth: n.Depth + 1})
			}
		}
	}
	return nil
}

func (r *Reach) search(ctx context.Context, repo *snapshot.Repository, plan *snapshot.Erasure, n *lineage.Node) error {
	v, err := repo.Version(ctx, n.ID)
	if err != nil || v.Kind == "metric" {
		return err
	}
	found, unsearched, err := plan.Survivors(ctx, v)
	if r.Unsearched = append(r.Unsearched, unsearched...); found {
		r.Holding = append(r.Holding, n)
	}
	return err
}

// RunKeeping returns the run whose code or log a record keeps, or zero.
func RunKeeping(record *snapshot.Record) snapshot.ID {
	if end, ok := lineage.EndOf(record); ok {
		return end.Run
	}
	if _, ok := lineage.StartOf(record); ok {
		return record.ID
	}
	return snapshot.ID{}
}

// Erased tells of each file that erasures took from the run's code, and of its log.
func (r *Run) Erased(ctx context.Context, repo *snapshot.Repository) ([]string, error) {
	code, err := ErasedFrom(ctx, repo, r.Code, "the code of "+r.String())
	if err != nil {
		return nil, err
	}
	log, err := ErasedFrom(ctx, repo, snapshot.Node{Type: snapshot.File, ID: r.Log}, "the log of "+r.String())
	return slices.Concat(code, log), err
}

// ErasedFrom tells of what erasures took from a snapshot, in a few lines.
func ErasedFrom(ctx context.Context, repo *snapshot.Repository, root snapshot.Node, name string) (lines []string, err error) {
	const most = 10
	gaps, err := repo.Gaps(ctx, root)
	for _, gap := range gaps[:min(len(gaps), most)] {
		lines = append(lines, gap.In(name))
	}
	if len(gaps) > most {
		lines = append(lines, "more files of "+name+" were erased or redacted; lineal ls marks them")
	}
	return lines, err
}

// noteErased says what the replay must do without.
func (s *stage) noteErased(ctx context.Context, inputs []*snapshot.Version) error {
	lines, err := ErasedFrom(ctx, s.repo, s.of.Code, "the code of "+s.of.String())
	for i := 0; i < len(inputs) && err == nil; i++ {
		var more []string
		more, err = ErasedFrom(ctx, s.repo, inputs[i].Root, inputs[i].String())
		lines = append(lines, more...)
	}
	for _, line := range lines {
		s.warn("%s; the replay goes without that, so its result may differ", line)
	}
	return err
}

// erasedFacts tells of what erasures took from the recorded run's code and inputs.
func (s *stage) erasedFacts(ctx context.Context) (facts []string) {
	lines, _ := ErasedFrom(ctx, s.repo, s.of.Code, "the code of "+s.of.String()) // noteErased has read the same
	for _, in := range s.of.Inputs {
		if v, err := s.repo.Version(ctx, in.Version); err == nil {
			more, _ := ErasedFrom(ctx, s.repo, v.Root, v.String())
			lines = append(lines, more...)
		}
	}
	for _, line := range lines {
		facts = append(facts, "it ran without something that the recorded run had: "+line)
	}
	return facts
}

// redactedDetail says how a replayed file compares with a recorded one that lost rows to an
// erasure. It is empty for any other.
func (s *stage) redactedDetail(ctx context.Context, was, now snapshot.Node) string {
	switch left, err := s.repo.Readable(ctx, was, ""); {
	case err != nil || left.ID == was.ID:
		return ""
	case left.ID == now.ID:
		return "it is the recorded file, less the rows that were erased from that"
	}
	return "its numbers were not compared, since rows were erased from the recorded file"
}

// isWhole reports whether nothing was erased from v, so that a copy on disk may stand for it.
func (s *stage) isWhole(ctx context.Context, v *snapshot.Version) bool {
	gaps, err := s.repo.Gaps(ctx, v.Root)
	return len(gaps) == 0 && err == nil
}

// LogOf returns the file that is a run's log.
func LogOf(ctx context.Context, repo *snapshot.Repository, run snapshot.ID) (snapshot.Node, error) {
	r, err := Load(ctx, repo, run)
	if err != nil {
		return snapshot.Node{}, err
	}
	if r.Log.IsZero() {
		return snapshot.Node{}, fmt.Errorf("%s has no log, since it has not finished", r)
	}
	var size byteCount
	if err = repo.WriteFile(ctx, &size, r.Log, "the log of "+r.String()); errors.Is(err, snapshot.ErrErased) {
		size, err = 1, nil // erasing it again is no error, and needs no size
	}
	return snapshot.Node{Type: snapshot.File, ID: r.Log, Size: int64(size), Files: 1}, err
}

type byteCount int64

func (n *byteCount) Write(p []byte) (int, error) {
	*n += byteCount(len(p))
	return len(p), nil
}
