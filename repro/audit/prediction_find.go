package audit

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"lineal/lineage"
	"lineal/lineage/predictions"
	"lineal/lineage/rows"
	"lineal/snapshot"
)

func (r *inquiry) addServed(s *predictions.Served) error {
	var logged map[string]json.RawMessage
	if err := json.Unmarshal(s.Logged, &logged); err != nil {
		return err
	}
	v, p := s.Batch, r.newPrediction(r.Shown(s.ID), s.Batch)
	p.Features, p.Output, p.Assumed = logged["features"], logged["output"], s.Model.Assumed
	p.Time, _ = snapshot.ParseTime(strings.Trim(string(logged["time"]), `"`))
	merge(r.Result, &lineage.Result{Nodes: []*lineage.Node{{ID: v.ID, Kind: v.Kind, Name: v.Dataset, Version: v.ID.String(), Time: v.Time}}}, 0)
	if err := r.addModel(p, s.Model.Version); err != nil {
		return err
	}
	if r.link(s.Model.Version, v.ID, lineage.Reported, p.Assumed); p.Assumed {
		r.gap("the log names the model as %s, which could mean another version than %s", logged["model"], p.Models[0])
	}
	if len(s.Parents) == 0 {
		r.gap("the log gives no parents, so the rows behind the features are not known")
	}
	for _, parent := range s.Parents {
		if parent.Version.IsZero() {
			r.gap("the parent %s named no version when it was ingested", r.Shown(parent.Key))
			continue
		}
		in, err := r.Repo.Version(r.ctx, parent.Version)
		if err == nil {
			p.parents = append(p.parents, lineage.Edge{From: in.ID, To: v.ID, Evidence: lineage.Reported, Uncertain: parent.Assumed})
			start := rows.Start{Target: &snapshot.Target{Version: in, Path: parent.Path}, Row: []string{parent.Key}}
			err = r.follow(p, start, nil, lineage.Edge{To: v.ID, Evidence: lineage.Reported, Uncertain: parent.Assumed})
		}
		if r.ctx.Err() != nil {
			return r.ctx.Err()
		} else if err != nil {
			r.gap("the parent %s cannot be followed: %v", r.Shown(parent.Key), err)
		}
	}
	model, err := r.Repo.Version(r.ctx, s.Model.Version)
	if err == nil {
		r.checkServed(p, model)
	}
	return err
}

// addBatch adds the rows that have an id in a version of predictions.
func (r *inquiry) addBatch(version snapshot.ID, id string) error {
	v, err := r.Repo.Version(r.ctx, version)
	if err != nil {
		return err
	} else if err := snapshot.Whole(v).Available(); err != nil {
		return err
	}
	answer, err := r.Follow(r.ctx, []rows.Start{{Target: snapshot.Whole(v), Row: []string{id}}}, lineage.Query{Limit: rowLimit})
	if err != nil {
		return err
	} else if !hasRow(answer) {
		return answer.Unsearched[0]
	} else if !slices.ContainsFunc(answer.Nodes, func(n *lineage.Node) bool { return n.Depth == 0 && n.Status != "erased" }) {
		return fmt.Errorf("%w from %s", predictions.ErrErased, v)
	}
	inputs, err := r.Inputs(r.ctx, v)
	if err != nil {
		return err
	}
	models, err := r.modelsOf(v, inputs)
	if err != nil {
		return err
	} else if len(models) == 0 {
		r.gap("no model is recorded behind %s; declare one with run --model, or commit --kind model", v)
	}
	// That a model has no rows is no gap.
	answer.Notes = slices.DeleteFunc(answer.Notes, func(note string) bool {
		return slices.ContainsFunc(models, func(m *snapshot.Version) bool {
			n := answer.Node(m.ID)
			return n != nil && strings.Contains(note, " and "+n.String()+",")
		})
	})
	r.take(answer, 0)
	for _, n := range answer.Nodes {
		if n.Depth > 0 || n.Kind != lineage.KindRow || n.Status == "erased" {
			continue
		}
		p := r.newPrediction(n.Row, v)
		values, err := answer.Values(n)
		p.Time = v.Time
		p.Output, _ = json.Marshal(values)
		for i := 0; i < len(models) && err == nil; i++ {
			err = r.addModel(p, models[i].ID)
		}
		for _, e := range answer.Edges {
			if e.To == n.ID && !e.Uncertain && err == nil {
				err = r.addSource(p, answer, answer.Node(e.From), false)
				p.Sources[len(p.Sources)-1].Declared = e.Evidence == lineage.Declared
			}
		}
		if len(p.Sources) == 0 && len(v.Key) > 0 && err == nil {
			err = r.guessSources(p, n, v.Run, rows.Start{Key: v.Key, Row: []string{id}}, inputs)
		}
		if err != nil {
			return err
		} else if len(p.Sources) == 1 {
			p.Features, _ = json.Marshal(p.Sources[0].Values)
		}
	}
	return nil
}

// modelsOf returns those that a version's run read, or else those that it made.
func (r *inquiry) modelsOf(v *snapshot.Version, inputs []*snapshot.Version) ([]*snapshot.Version, error) {
	models := slices.DeleteFunc(slices.Clone(inputs), func(in *snapshot.Version) bool { return in.Kind != "model" })
	if len(models) > 0 || v.Run.IsZero() {
		return models, nil
	}
	about, err := r.Repo.About(r.ctx, v.Run)
	for _, record := range about {
		if made, ok := record.Version(); ok && made.Kind == "model" {
			models = append(models, made)
		}
	}
	return models, err
}
