package server

import (
	"context"
	"net/http"
	"slices"

	"lineal/cmd/lineal/internal/inspect"
	"lineal/cmd/lineal/internal/question"
	"lineal/lineage"
	"lineal/repro"
	"lineal/snapshot"
)

// runsAhead reads every run once someone has listed a few, so that the sort or filter that
// tends to follow finds them remembered. A server that only takes events reads none.
type runsAhead struct {
	repro.Pager
	// read is closed once that is done.
	wanted, read chan struct{}
}

func (a *runsAhead) want() {
	select {
	case a.wanted <- struct{}{}:
	default:
	}
}

func (a *runsAhead) run(ctx context.Context, repo *snapshot.Repository) {
	defer close(a.read)
	select {
	case <-a.wanted:
		_, _, _ = a.Page(ctx, repo, repro.Selection{Ascending: true}, 0) // a request that meets the same fault reports it
	case <-ctx.Done():
	}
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
	runs, more, err := s.ahead.Page(r.Context(), s.asker.Repo, selection, p.Offset)
	s.ahead.want()
	if r.right != writer {
		return r.marked(object{"runs": outlines(runs), "more": more}), err
	}
	return object{"runs": runs, "more": more}, err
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
	most, err := r.size("tail", 1<<20, maxBody)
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
		if tail, size = append(tail, part...), size+len(part); len(tail) > most {
			tail = tail[len(tail)-most:]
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
