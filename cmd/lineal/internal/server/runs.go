package server

import (
	"net/http"
	"slices"

	"lineal/cmd/lineal/internal/inspect"
	"lineal/cmd/lineal/internal/question"
	"lineal/lineage"
	"lineal/repro"
	"lineal/snapshot"
)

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

func (r *request) selection() (s repro.Selection, err error) {
	s = repro.Selection{Job: r.Form.Get("job"), Status: lineage.Status(r.Form.Get("status")), Sort: r.Form.Get("sort")}
	if !slices.Contains([]lineage.Status{"", lineage.Succeeded, lineage.Failed, lineage.Interrupted, lineage.Unfinished}, s.Status) {
		return s, &question.Invalid{Name: "status", Takes: "one of succeeded, failed, interrupted, unfinished", Value: string(s.Status)}
	} else if r.right != writer && (s.Sort != "" || r.Form.Has("where")) {
		return s, withheld("parameters or metrics") // which the order of the runs would give away
	}
	for _, text := range r.Form["where"] {
		condition, err := repro.ParseCondition(text)
		if s.Where = append(s.Where, condition); err != nil {
			return s, refusal(http.StatusBadRequest, "%v", err)
		}
	}
	s.Ascending, err = question.Flag(r.Form, "reverse")
	return s, err
}

func (s *Server) runs(r *request) (any, error) {
	p, err := r.page()
	if err != nil {
		return nil, err
	}
	selection, err := r.selection()
	if selection.Limit = p.Limit; err != nil {
		return nil, err
	}
	runs, more, err := s.pager.Page(r.Context(), s.asker.Repo, selection, p.Offset)
	if r.right != writer {
		return r.marked(object{"runs": outlines(runs), "more": more}), err
	}
	return object{"runs": runs, "more": more}, err
}

// maker returns the run that a parameter names, or the one that made what it names.
func (s *Server) maker(r *request, parameter string) (*repro.Run, error) {
	m, err := s.only(r, parameter)
	if err != nil {
		return nil, err
	}
	if m.Version != nil && m.Version.Run.IsZero() {
		return nil, refusal(http.StatusNotFound, "no recorded run made %s", m.Version)
	} else if m.Version != nil {
		m.ID = m.Version.Run
	}
	id, err := lineage.FindRun(r.Context(), s.asker.Repo, m.ID.String())
	if err != nil {
		return nil, err
	}
	return repro.Load(r.Context(), s.asker.Repo, id)
}

func (s *Server) run(r *request) (any, error) {
	run, err := s.maker(r, "node")
	if err != nil {
		return nil, err
	}
	d, err := inspect.RunOf(r.Context(), s.asker.Repo, run)
	if err != nil || r.right == writer {
		return d, err
	}
	doc := outline(d.Run)
	doc["repeats"] = outlines(d.Repeats)
	return doc, nil
}

// runLog gives the end of a log, where a failure shows.
func (s *Server) runLog(r *request) (any, error) {
	p, err := question.ParsePage(r.Form, 1<<20, maxBody)
	if err != nil {
		return nil, err
	}
	run, err := s.maker(r, "node")
	if err != nil {
		return nil, err
	} else if run.Log.IsZero() {
		return nil, refusal(http.StatusNotFound, "%s has no log, since it has not finished", run)
	}
	tail, size := []byte{}, 0
	err = s.asker.Repo.WriteFile(r.Context(), writerFunc(func(part []byte) (int, error) {
		if tail, size = append(tail, part...), size+len(part); len(tail) > p.Limit {
			tail = tail[len(tail)-p.Limit:]
		}
		return len(part), nil
	}), run.Log, "the log of "+run.String())
	return object{"run": run.ID, "log": run.Log, "base64": tail, "skipped": size - len(tail)}, err
}

func (s *Server) why(r *request) (any, error) {
	var runs [2]*repro.Run
	for i, parameter := range []string{"from", "to"} {
		run, err := s.maker(r, parameter)
		if err == nil && !run.Replays.IsZero() {
			run, err = repro.Load(r.Context(), s.asker.Repo, run.Replays)
		}
		if runs[i] = run; err != nil {
			return nil, err
		}
	}
	found, err := repro.Why(r.Context(), s.asker.Repo, runs[0], runs[1])
	if err != nil {
		return nil, err
	}
	return inspect.ComparisonOf(found), nil
}
