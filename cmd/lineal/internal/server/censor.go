package server

import (
	"net/http"

	"lineal/cmd/lineal/internal/inspect"
	"lineal/lineage"
	"lineal/repro"
	"lineal/snapshot"
)

func withheld(what string) error {
	return refusal(http.StatusForbidden, "this token may not read %s; send the server's LINEAL_TOKEN", what)
}

// censor takes from a version, which may be nil, what a reader may not see.
func (r *request) censor(v *inspect.Version) *inspect.Version {
	if v != nil && r.right != writer {
		v.Message, v.Author = "", ""
	}
	return v
}

// marked says of a reader's answer that it has been censored.
func (r *request) marked(doc object) object {
	if r.right != writer {
		doc["withheld"] = true
	}
	return doc
}

// hideDefinitions leaves a reader only the name of each definition, since its text may be SQL.
func (r *request) hideDefinitions(result *lineage.Result) {
	if r.right == writer {
		return
	}
	for i, t := range result.TrainedOn {
		if d := t.Definition; d != nil {
			result.TrainedOn[i].Definition = &lineage.Definition{ID: d.ID, Version: d.Version}
		}
		if t.Now != nil {
			now := *t.Now
			now.Definition, result.TrainedOn[i].Now = &lineage.Definition{ID: now.ID, Version: now.Version}, &now
		}
	}
}

// outline is what a reader sees of a run: little more than the graph has. Parameters are
// parts of its command, and metrics are what a file holds.
func outline(r *repro.Run) object {
	type use struct {
		Dataset string      `json:"dataset"`
		Version snapshot.ID `json:"version"`
	}
	inputs, outputs := []use{}, []use{}
	for _, in := range r.Inputs {
		inputs = append(inputs, use{in.Dataset, in.Version})
	}
	for _, out := range r.Outputs {
		outputs = append(outputs, use{out.Dataset, out.Version})
	}
	doc := object{"run": r.ID, "job": r.Job, "status": r.Status, "started": r.Started, "exit_code": r.ExitCode, "inputs": inputs, "outputs": outputs, "withheld": true}
	if !r.Ended.IsZero() {
		doc["ended"] = r.Ended
	}
	if !r.Replays.IsZero() {
		doc["replays"], doc["verdict"] = r.Replays, r.Verdict
	}
	return doc
}

func outlines(runs []*repro.Run) []object {
	all := []object{}
	for _, r := range runs {
		all = append(all, outline(r))
	}
	return all
}
