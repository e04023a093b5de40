package lineage

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"lineal/snapshot"
)

// KindEnd is the kind of record that ends a run. The one that starts it has
// KindRun, and its id is the run's.
const KindEnd = "run end"

// A Start is the body of the record that starts a run. Its outputs are the
// versions that name it.
type Start struct {
	Job    string        `json:"job"`
	Code   snapshot.Node `json:"code"`
	Env    snapshot.ID   `json:"env"`
	Inputs []snapshot.ID `json:"inputs,omitempty"`
	// Manifest names a file that holds what was known at the start.
	Manifest snapshot.ID `json:"manifest"`
	// Replays is the run that this one repeats, if any.
	Replays snapshot.ID `json:"replays,omitzero"`
	// Group is shared by the processes of one run, which the graph shows as one node.
	Group snapshot.ID `json:"group,omitzero"`
	// Reported is set if the run came from another tool's history. Its inputs are then
	// in its ends, of which the latest counts.
	Reported bool `json:"reported,omitempty"`
}

// An End is the body of the record that ends a run.
type End struct {
	Run    snapshot.ID `json:"run"`
	Status Status      `json:"status"`
	// Manifest names a file that holds the whole manifest.
	Manifest snapshot.ID `json:"manifest"`
	// Code and Env replace those of the start, if the command was seen to use others.
	Code snapshot.Node `json:"code,omitzero"`
	Env  snapshot.ID   `json:"env,omitzero"`
	// Read and Wrote are the versions that the command was seen to use and to make.
	Read  []snapshot.ID `json:"read,omitempty"`
	Wrote []snapshot.ID `json:"wrote,omitempty"`
	// Declared are those of Read that the program only said it would read.
	Declared []snapshot.ID `json:"declared,omitempty"`
	// Upstream are the models and datasets that it read from a hub.
	Upstream []Published `json:"upstream,omitempty"`
	// Reported is set if all that is another tool's word.
	Reported bool `json:"reported,omitempty"`
}

// seen returns the versions that the command was seen to use.
func (e End) seen() []snapshot.ID {
	return slices.DeleteFunc(slices.Clone(e.Read), func(id snapshot.ID) bool { return slices.Contains(e.Declared, id) })
}

// A Published is a model or dataset that a hub publishes.
type Published struct {
	Kind string `json:"kind"`
	// Name is a URL, such as hf://org/model.
	Name     string `json:"name"`
	Revision string `json:"revision"`
}

func (u Published) String() string { return u.Name + "@" + u.Revision }

// A Status says how a run ended.
type Status string

// The statuses of a run.
const (
	Succeeded   Status = "succeeded"
	Failed      Status = "failed"
	Interrupted Status = "interrupted"
	// Unfinished runs have no end: they are going on, or their machine died.
	Unfinished Status = "unfinished"
)

// StartOf returns the start that a record states, if it is one.
func StartOf(r *snapshot.Record) (s Start, ok bool) {
	ok = r.Kind == KindRun && json.Unmarshal(r.Body, &s) == nil
	return s, ok
}

// EndOf returns the end that a record states, if it is one.
func EndOf(r *snapshot.Record) (e End, ok bool) {
	ok = r.Kind == KindEnd && json.Unmarshal(r.Body, &e) == nil
	return e, ok
}

// FindRun returns the id of the run that an id prefix names, or "last": the newest
// run made in this store that is no replay, and was not imported.
func FindRun(ctx context.Context, repo *snapshot.Repository, name string) (snapshot.ID, error) {
	if name != "last" {
		record, err := repo.FindRecord(ctx, KindRun, name)
		if err != nil {
			return snapshot.ID{}, err
		}
		return record.ID, nil
	}
	for record, err := range repo.Records(ctx, KindRun) {
		if err != nil {
			return snapshot.ID{}, err
		}
		if start, ok := StartOf(record); ok && record.Own && start.Replays.IsZero() && !start.Reported {
			return record.ID, nil
		}
	}
	return snapshot.ID{}, fmt.Errorf("%w run last: no run has been made here", snapshot.ErrUnknown)
}

func isHex(s string) bool { return len(s) >= 4 && strings.Trim(s, "0123456789abcdefABCDEF") == "" }
