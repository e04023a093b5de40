package repro

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"lineal/lineage"
	"lineal/lineage/predictions"
	"lineal/lineage/rows"
	"lineal/snapshot"
	"lineal/snapshot/table"
)

// A ServedPrediction is a logged one that has a row that is being erased as a parent, or its key among its features.
type ServedPrediction struct {
	Dataset string `json:"dataset"`
	ID      string `json:"id"`
	// Others counts the predictions there that have the same id and neither the parent nor the
	// key. An erasure goes by the id, so it would take those too.
	Others int `json:"other_count"`
}

// findServed looks in the logged batches for the erased key, and for parents with it in the versions that have it.
func (r *Reach) findServed(ctx context.Context, l rows.Lineage, plan *snapshot.Erasure, have map[snapshot.ID]bool) error {
	known := map[predictions.Bound][][]string{}
	// A log names a parent by its table's recorded key, which the erasure may not have used.
	keysIn := func(at predictions.Bound) [][]string {
		if known[at] == nil {
			known[at] = [][]string{plan.Key}
			if v, err := l.Repo.Version(ctx, at.Version); err == nil {
				if keys, _ := l.Keys(ctx, rows.Start{Target: &snapshot.Target{Version: v, Path: at.Path}, Key: plan.Columns, Row: plan.Key}, nil); keys != nil {
					known[at] = keys
				}
			}
		}
		return known[at]
	}
	isErased := func(p predictions.Parent) bool {
		return have[p.Version] && slices.ContainsFunc(keysIn(p.Bound), func(key []string) bool {
			logged := table.KeyValues(len(key), []string{p.Key})
			return len(logged) == len(key) && snapshot.MatchKey(key).Compare(func(i int) []byte { return []byte(logged[i]) }) == snapshot.SameKey
		})
	}
	wanted := func(s *predictions.Served) bool {
		return slices.ContainsFunc(s.Parents, isErased) || hasKey(s.Logged, plan)
	}
	log, listed := predictions.Log{Repo: l.Repo, Graph: l.Graph}, map[ServedPrediction]bool{}
	for _, n := range r.Predictions {
		v, err := l.Repo.Version(ctx, n.ID)
		if err != nil {
			return err
		}
		if logged, err := log.Holds(ctx, v); err != nil {
			return err
		} else if !logged || v.Expired {
			continue
		}
		ids, err := log.Select(ctx, v, wanted)
		r.Unsearched = slices.DeleteFunc(r.Unsearched, func(reason string) bool { return strings.HasPrefix(reason, v.String()) && lacksColumn(reason) })
		if err != nil {
			r.Unsearched = append(r.Unsearched, fmt.Sprintf("%s: %v", v, err))
		}
		for _, id := range ids {
			if p := (ServedPrediction{Dataset: v.Dataset, ID: id}); !listed[p] {
				listed[p], r.Served = true, append(r.Served, p)
			}
		}
	}
	counted := map[string]bool{}
	for _, p := range r.Served {
		if !counted[p.Dataset] {
			if err := r.countOthers(ctx, log, p.Dataset, wanted); err != nil {
				return err
			}
		}
		counted[p.Dataset] = true
	}
	return context.Cause(ctx)
}

// countOthers reads every batch of a dataset, since an id is erased from those of other
// versions of the model too.
func (r *Reach) countOthers(ctx context.Context, log predictions.Log, dataset string, wanted func(*predictions.Served) bool) error {
	plain := func(id string) string { return string(snapshot.PlainKey([]byte(id))) }
	byID := map[string][]*ServedPrediction{}
	for i, p := range r.Served {
		if id := plain(p.ID); p.Dataset == dataset {
			byID[id] = append(byID[id], &r.Served[i])
		}
	}
	for v, err := range log.Repo.Versions(ctx, dataset) {
		if err != nil {
			return err
		}
		if logged, err := log.Holds(ctx, v); err != nil {
			return err
		} else if !logged || v.Expired {
			continue
		}
		others, err := log.Select(ctx, v, func(s *predictions.Served) bool { return byID[plain(s.ID)] != nil && !wanted(s) })
		if reason := fmt.Sprintf("%s: %v", v, err); err != nil && !slices.Contains(r.Unsearched, reason) {
			r.Unsearched = append(r.Unsearched, reason)
		}
		for _, id := range others {
			for _, p := range byID[plain(id)] {
				p.Others++
			}
		}
	}
	return nil
}

// hasKey reports whether a logged prediction has the erased key in features named as its columns.
func hasKey(logged []byte, plan *snapshot.Erasure) bool {
	var line struct{ Features map[string]json.RawMessage }
	if json.Unmarshal(logged, &line) != nil {
		return false
	}
	return snapshot.MatchKey(plan.Key).Compare(func(i int) []byte {
		for name, value := range line.Features {
			if text := string(value); strings.EqualFold(name, plan.Columns[i]) {
				_ = json.Unmarshal(value, &text) // a number stays as it is written
				return []byte(text)
			}
		}
		return nil
	}) == snapshot.SameKey
}

// downFrom walks downstream, and on over the row links that no run made.
func downFrom(ctx context.Context, l rows.Lineage, subjects []snapshot.ID) (*lineage.Result, error) {
	asked := map[snapshot.ID]bool{}
	for {
		result, err := l.Graph.Walk(ctx, subjects, lineage.Query{Direction: lineage.Downstream})
		if err != nil {
			return nil, err
		}
		before := len(subjects)
		for _, n := range result.Nodes {
			if n.Version == "" || asked[n.ID] {
				continue
			}
			made, err := l.Claimed(ctx, n.ID)
			if asked[n.ID], subjects = true, append(subjects, made...); err != nil {
				return nil, err
			}
		}
		if len(subjects) == before {
			return result, nil
		}
	}
}
