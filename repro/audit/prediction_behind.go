package audit

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"lineal/lineage"
	"lineal/lineage/predictions"
	"lineal/repro/audit/internal/words"
	"lineal/repro/internal/heldout"
	"lineal/snapshot"
)

// A widening adds to the rows and models of predictions all the versions and runs behind them.
type widening struct {
	*Report
	// whole has the nodes of which all that is upstream is in the graph.
	whole map[snapshot.ID]bool
	links []lineage.Edge
}

// addBehind completes a report that has its predictions.
func (r *Report) addBehind(ctx context.Context) error {
	w := &widening{Report: r, whole: map[snapshot.ID]bool{}}
	for _, p := range r.Predictions {
		if err := w.addPrediction(ctx, p); err != nil {
			return err
		}
	}
	// Rows may lead to tables that no run does.
	for _, n := range slices.Clone(r.Nodes) {
		table, notID := snapshot.ParseID(n.Version)
		if notID != nil || n.Namespace != "" || w.whole[table] {
			continue
		} else if err := w.walk(ctx, table, n.Depth); err != nil {
			return err
		} else if table != n.ID {
			w.link(lineage.Edge{From: table, To: n.ID, Evidence: lineage.Observed})
		}
	}
	merge(r.Result, &lineage.Result{Edges: w.links}, 0)
	if err := r.describe(ctx); err != nil {
		return err
	}
	for _, p := range r.Predictions {
		for _, row := range slices.Concat(p.Sources, p.Origins) {
			r.tagRows(row.Node)
		}
		for _, row := range p.Origins {
			maps.DeleteFunc(row.Values, func(column string, _ *string) bool { return r.isSensitive(column) })
		}
	}
	return nil
}

func (w *widening) addPrediction(ctx context.Context, p *Prediction) error {
	p.TrainedOn = slices.DeleteFunc(p.TrainedOn, func(n *lineage.Node) bool { return !isAsset(n) })
	// If all are named like test sets, their names say nothing.
	if rest := slices.DeleteFunc(slices.Clone(p.TrainedOn), isHeldOut); len(rest) > 0 {
		p.HeldOut, p.TrainedOn = slices.DeleteFunc(p.TrainedOn, func(n *lineage.Node) bool { return !isHeldOut(n) }), rest
	}
	holder, err := w.repo.Version(ctx, p.Version)
	if err != nil {
		return err
	}
	// What is upstream of a log is that of all its predictions, and so is left out.
	if w.logs[holder.ID], err = (predictions.Log{Repo: w.repo, Graph: w.graph}).Holds(ctx, holder); w.logs[holder.ID] {
		w.whole[holder.ID] = true
	} else if err == nil {
		err = w.addSubject(ctx, holder.ID, 0)
	}
	for i := 0; i < len(p.Models) && err == nil; i++ {
		err = w.addSubject(ctx, p.Models[i].ID, 1)
	}
	for i := 0; i < len(p.parents) && err == nil; i++ {
		w.link(p.parents[i])
		err = w.walk(ctx, p.parents[i].From, 1)
	}
	return err
}

func isHeldOut(n *lineage.Node) bool { return n.Kind != "model" && heldout.Ends(n.Name) }

func (w *widening) link(e lineage.Edge) {
	if !slices.ContainsFunc(w.links, func(old lineage.Edge) bool { return old.From == e.From && old.To == e.To }) {
		w.links = append(w.links, e)
	}
}

func (w *widening) addSubject(ctx context.Context, id snapshot.ID, hops int) error {
	v, err := w.repo.Version(ctx, id)
	if err != nil {
		return err
	}
	if s := (Subject{Version: id, Run: v.Run}); !slices.Contains(w.Subjects, s) {
		w.Subjects = append(w.Subjects, s)
		delete(w.whole, id) // only a walk from a model itself tells what it was trained on
	}
	return w.walk(ctx, id, hops)
}

func (w *widening) walk(ctx context.Context, id snapshot.ID, hops int) error {
	if w.whole[id] {
		return nil
	}
	more, err := w.upstream(ctx, &lineage.Subject{Matches: []lineage.Match{{ID: id}}})
	if err != nil {
		return err
	}
	for _, n := range more.Nodes {
		w.whole[n.ID] = true
	}
	w.Incomplete, w.TrainedOn = w.Incomplete || more.Incomplete, append(w.TrainedOn, more.TrainedOn...)
	merge(w.Result, more, hops)
	return nil
}

func (r *Report) howPredicted() string {
	p, text := r.Predictions[0], ""
	if len(r.Predictions) > 1 {
		text = fmt.Sprintf("%d predictions have this id. Of the first: ", len(r.Predictions))
	}
	var models, data []string
	for _, n := range p.Models {
		models = append(models, n.String())
	}
	for _, n := range slices.Concat(p.TrainedOn, p.HeldOut) {
		data = append(data, n.String())
	}
	if v := r.Version(p.Version); v != nil && r.Run(v.Run) != nil {
		text += fmt.Sprintf("It was made by %s, with %s", r.Run(v.Run), r.Run(v.Run).codeName())
		if models != nil {
			text += " and the model " + words.Some(models, ", ")
		}
	} else if text += "It is in " + r.Name(p.Version); models != nil {
		text += ", and is said to come from the model " + words.Some(models, ", ")
	}
	switch {
	case models == nil:
		return text + ". No model is recorded behind it."
	case data == nil:
		return text + ". No data is recorded behind the model."
	}
	return text + ". Behind the model: " + words.Some(data, ", ") + "."
}
