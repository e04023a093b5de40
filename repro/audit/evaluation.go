package audit

import (
	"context"
	"fmt"
	"slices"

	"lineal/lineage"
	"lineal/lineage/rows"
	"lineal/repro"
	"lineal/repro/internal/heldout"
	"lineal/snapshot"
)

// An Evaluation is what the records suggest of how the audited models were tested. No record
// states what an input was for, so each part of it says what it goes by.
type Evaluation struct {
	// Runs read a model, recorded metrics and made no model. They are not in the graph.
	Runs     []*repro.Run `json:"runs"`
	Overlaps []Overlap    `json:"overlaps"`
	// Notes say what is not known, or was not compared.
	Notes []string `json:"notes"`
}

const (
	// maxEvaluations bounds the runs that are listed for a model, and maxOverlaps all the pairs.
	maxEvaluations, maxOverlaps = 10, 32
	// maxSplits is the most entries of a folder that may be its splits.
	maxSplits = 64
)

// A part is some data that a run read, and why it is taken to be for evaluation, if it is.
type part struct {
	*snapshot.Target
	basis string
}

func (e *Evaluation) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(e.Notes, text) {
		e.Notes = append(e.Notes, text)
	}
}

func (r *Report) addEvaluation(ctx context.Context) error {
	r.Evaluation = &Evaluation{Runs: []*repro.Run{}, Overlaps: []Overlap{}, Notes: []string{}}
	trained := false
	for _, s := range r.Subjects {
		run, v := r.Run(s.Run), r.Version(s.Version)
		if run != nil && (v == nil || v.Kind == "model" || r.Predictions == nil && len(run.Metrics) > 0) {
			trained = true
			if err := r.evaluate(ctx, run, s.Version); err != nil {
				return err
			}
		}
	}
	if !trained {
		r.Evaluation.note("the records show no run that trained a model here, so there is no training data to compare")
	}
	return context.Cause(ctx)
}

func (r *Report) evaluate(ctx context.Context, training *Run, model snapshot.ID) error {
	parts, err := r.partsOf(ctx, training.Run)
	if err != nil {
		return err
	}
	tests := slices.DeleteFunc(slices.Clone(parts), func(p part) bool { return p.basis == "" })
	parts = slices.DeleteFunc(parts, func(p part) bool { return p.basis != "" })
	evaluations, err := r.evaluationsOf(ctx, model)
	if err != nil {
		return err
	}
	for _, run := range evaluations {
		read, err := r.partsOf(ctx, run)
		if err != nil {
			return err
		}
		for _, p := range read {
			tests = append(tests, part{p.Target, run.String() + " read it with the model, and recorded metrics"})
		}
	}
	if len(tests) == 0 {
		r.Evaluation.note("the records do not show which data was for evaluation: no input of %s is named like a test set, and no other run "+
			"measured the model on a dataset. A split made inside the code is not recorded, so the overlap is not known", training)
	} else if len(parts) == 0 {
		r.Evaluation.note("the records do not show which data %s trained on: it has no input that is not named like a test set", training)
	}
	for _, test := range tests {
		for _, train := range parts {
			r.compare(ctx, train, test)
		}
	}
	return nil
}

// evaluationsOf returns the newest runs that measured a model.
func (r *Report) evaluationsOf(ctx context.Context, model snapshot.ID) (runs []*repro.Run, err error) {
	if model.IsZero() {
		return nil, nil
	}
	readers, err := r.graph.Walk(ctx, []snapshot.ID{model}, lineage.Query{Direction: lineage.Downstream, Depth: 1})
	if err != nil {
		return nil, err
	}
	isModel, trains := map[snapshot.ID]bool{}, map[snapshot.ID]bool{}
	for _, n := range readers.Nodes {
		isModel[n.ID] = n.Kind == "model"
	}
	for _, e := range readers.Edges {
		trains[e.From] = trains[e.From] || isModel[e.To]
	}
	slices.SortStableFunc(readers.Nodes, func(a, b *lineage.Node) int { return b.Time.Compare(a.Time) })
	for _, n := range readers.Nodes {
		if n.Kind != lineage.KindRun || n.Replay || n.Status != string(lineage.Succeeded) || trains[n.ID] {
			continue
		}
		run, err := repro.Load(ctx, r.repo, n.ID)
		if err != nil {
			return nil, err
		} else if len(run.Metrics) == 0 {
			continue
		} else if len(runs) == maxEvaluations {
			r.Evaluation.note("only the newest %d runs that measured %s are listed", maxEvaluations, r.Name(model))
			break
		}
		if runs = append(runs, run); !slices.ContainsFunc(r.Evaluation.Runs, func(old *repro.Run) bool { return old.ID == run.ID }) {
			r.Evaluation.Runs = append(r.Evaluation.Runs, run)
		}
	}
	return runs, nil
}

// partsOf returns a run's data, less the parts of it that a traced run did not open.
func (r *Report) partsOf(ctx context.Context, run *repro.Run) (parts []part, err error) {
	used := usedPaths{}
	if err := used.addReads(ctx, r.repo, run); err != nil {
		return nil, err
	}
	for _, in := range run.Inputs {
		v, err := r.repo.Version(ctx, in.Version)
		if err != nil {
			return nil, err
		} else if v.Kind == "model" || v.Kind == "metric" {
			continue
		}
		splits, err := r.splitsOf(ctx, snapshot.Whole(v))
		if err != nil {
			return nil, err
		}
		for _, t := range splits {
			if !used[in.Dataset].Meets(t.Path) {
				continue
			}
			p := part{Target: t}
			if heldout.Ends(in.Dataset) || heldout.Has(t.Path) {
				p.basis = "its name suggests that; no record states it"
			}
			parts = append(parts, p)
		}
	}
	return parts, nil
}

// splitsOf returns the entries of a folder if one is named like a test set, and else its
// tables, or else the whole.
func (r *Report) splitsOf(ctx context.Context, whole *snapshot.Target) (splits []*snapshot.Target, err error) {
	if whole.Node.Type != snapshot.Folder {
		return []*snapshot.Target{whole}, nil
	}
	for item, err := range r.repo.List(ctx, whole.Node, "") {
		if err != nil {
			return nil, err
		} else if len(splits) == maxSplits {
			splits = nil
			break
		}
		splits = append(splits, &snapshot.Target{Version: whole.Version, Path: item.Path, Node: item.Node})
	}
	if slices.ContainsFunc(splits, func(t *snapshot.Target) bool { return heldout.Has(t.Path) }) {
		return splits, nil
	}
	tables, _ := rows.Tables(ctx, r.repo, whole) // comparing them reports what cannot be read
	if !slices.ContainsFunc(tables, func(t *snapshot.Target) bool { return t.Path == "" }) {
		tables = append(tables, whole)
	}
	return tables, nil
}
