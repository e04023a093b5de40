package audit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"lineal/lineage"
	"lineal/lineage/predictions"
	"lineal/lineage/rows"
	"lineal/snapshot"
	"lineal/snapshot/table"
)

// ErrNoPrediction reports an id that no prediction has.
var ErrNoPrediction = fmt.Errorf("%w prediction", snapshot.ErrUnknown)

// An inquiry gathers the predictions that have one id into a report.
type inquiry struct {
	*Report
	rows.Lineage
	ctx context.Context
	// models has the audit of each.
	models map[snapshot.ID]*Report
}

// A Prediction is one answer of a model.
type Prediction struct {
	ID   string    `json:"id"`
	Time time.Time `json:"time,omitzero"`
	// Dataset and Version hold it.
	Dataset string      `json:"dataset"`
	Version snapshot.ID `json:"version"`
	// Models has the one that was logged, or all that a batch's run had. Assumed is set if the
	// logged ref could have meant another.
	Models  []*lineage.Node `json:"models"`
	Assumed bool            `json:"assumed"`
	// Features and Output are as logged. For a batch they are the values of its one source row,
	// if it has one, and of its own row.
	Features json.RawMessage `json:"features"`
	Output   json.RawMessage `json:"output"`
	Sources  []SourceRow     `json:"sources"`
	// Origins are the rows furthest upstream of the Sources. They lack the values of columns that
	// are tagged as sensitive, or named like a secret.
	Origins []SourceRow `json:"origins"`
	// TrainedOn are the versions upstream of the models, but for HeldOut: those that are named
	// like test sets. No record states what an input was for.
	TrainedOn []*lineage.Node `json:"trained_on"`
	HeldOut   []*lineage.Node `json:"held_out"`

	// parents lead from the versions that its log names, whether or not their rows were found.
	parents []lineage.Edge
}

// A SourceRow is one that a prediction was made from.
type SourceRow struct {
	*lineage.Node
	// File is where it lies in a version that is a folder.
	File string `json:"file,omitempty"`
	// Values are nil for null. A row that was erased or expired has none, nor any past the first 100.
	Values map[string]*string `json:"values"`
	// Assumed is set if its ref could have meant another version, or only its key ties it there.
	Assumed bool `json:"assumed"`
	// Declared is set if a match of columns ties it there, as its edge says too.
	Declared bool `json:"declared"`
}

// OfPrediction audits every prediction that has an id, whether it was served or made by a run.
func OfPrediction(ctx context.Context, l rows.Lineage, id string) (*Report, error) {
	r := &inquiry{Report: newReport(l), Lineage: l, ctx: ctx, models: map[snapshot.ID]*Report{}}
	log := predictions.Log{Repo: l.Repo, Graph: l.Graph}
	if err := l.Repo.Refresh(ctx); err != nil {
		return nil, err
	}
	var perhaps []error // these tell only where a prediction that is not found may have been
	served, unread, err := log.Find(ctx, id)
	for i := 0; i < len(served) && err == nil; i++ {
		err = r.addServed(served[i])
	}
	if err != nil {
		return nil, err
	}
	for record, err := range l.Repo.Records(ctx, snapshot.KindVersion) {
		if err != nil {
			return nil, err
		}
		if v, ok := record.Version(); !ok || v.Kind != predictions.Kind || v.Standing == snapshot.Replayed {
			continue
		} else if logged, err := log.Holds(ctx, v); err != nil {
			return nil, err
		} else if logged {
			continue
		}
		if err := r.addBatch(record.ID, id); ctx.Err() != nil {
			return nil, context.Cause(ctx)
		} else if _, near := errors.AsType[*snapshot.NearError](err); near || errors.Is(err, predictions.ErrErased) || errors.Is(err, rows.ErrNoSecret) {
			unread = append(unread, err)
		} else if errors.Is(err, rows.ErrMaybeErased) {
			perhaps = append(perhaps, err)
		} else if err != nil && !errors.Is(err, table.ErrNoRow) {
			unread = append(unread, fmt.Errorf("%s may hold it, and cannot be read: %w", record, err))
		}
	}
	if i := slices.IndexFunc(unread, func(err error) bool { return errors.Is(err, predictions.ErrErased) }); i >= 0 && r.Predictions == nil {
		return nil, unread[i]
	} else if r.Predictions == nil {
		unread = append(unread, perhaps...)
		return nil, errors.Join(append([]error{fmt.Errorf("%w %.200q", ErrNoPrediction, id)}, unread[:min(len(unread), 5)]...)...)
	}
	for _, err := range unread {
		r.gap("%v", err)
	}
	if err := r.addBehind(ctx); err != nil {
		return nil, err
	}
	return r.Report, nil
}

func (r *inquiry) newPrediction(id string, in *snapshot.Version) *Prediction {
	p := &Prediction{
		ID: id, Dataset: in.Dataset, Version: in.ID, Models: []*lineage.Node{},
		Sources: []SourceRow{}, Origins: []SourceRow{}, TrainedOn: []*lineage.Node{}, HeldOut: []*lineage.Node{},
	}
	r.Predictions = append(r.Predictions, p)
	return p
}

func (r *inquiry) link(from, to snapshot.ID, evidence lineage.Evidence, uncertain bool) {
	merge(r.Result, &lineage.Result{Edges: []lineage.Edge{{From: from, To: to, Evidence: evidence, Uncertain: uncertain}}}, 0)
}

func (r *inquiry) addModel(p *Prediction, id snapshot.ID) (err error) {
	model := r.models[id]
	if model == nil {
		if model, err = OfName(r.ctx, r.Lineage, id.String()); err != nil {
			return err
		}
		r.models[id] = model
		for _, gap := range model.Gaps {
			r.gap("%s", gap)
		}
		merge(r.Result, model.Result, 1)
	}
	for _, n := range model.Nodes {
		if n.ID == id {
			p.Models = append(p.Models, n)
		} else if (n.Version != "" || n.Namespace != "") && !slices.ContainsFunc(p.TrainedOn, func(old *lineage.Node) bool { return old.ID == n.ID }) {
			p.TrainedOn = append(p.TrainedOn, n)
		}
	}
	return nil
}
