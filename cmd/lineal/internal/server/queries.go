package server

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"lineal/cmd/lineal/internal/question"
	"lineal/lineage"
)

// maxListed bounds an answer whose limit is lifted, since each is held in memory.
const maxListed = 200_000

// query refuses a parameter that is not among those named, as the answer would not be
// what was asked for.
func (s *Server) query(parameters string, answer func(*request) (any, error)) func(*request) (any, error) {
	known := strings.Fields(parameters)
	return func(r *request) (_ any, err error) {
		if r.Form, err = url.ParseQuery(r.URL.RawQuery); err != nil {
			return nil, refusal(http.StatusBadRequest, "the query is malformed: %v", err)
		}
		for name := range r.Form {
			if !slices.Contains(known, name) {
				return nil, refusal(http.StatusBadRequest, "there is no parameter %.40q here; it takes %s", name, cmp.Or(strings.Join(known, ", "), "none"))
			}
		}
		for _, name := range []string{"node", "from", "to", "text"} {
			if slices.Contains(known, name) && r.Form.Get(name) == "" && r.Form.Get("prediction") == "" {
				return nil, refusal(http.StatusBadRequest, "the parameter %s is needed", name)
			}
		}
		ctx, cancel := context.WithTimeout(r.Context(), workTime)
		defer cancel()
		select {
		case s.queries <- struct{}{}:
			defer func() { <-s.queries }()
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		return answer(&request{r.WithContext(ctx), r.right})
	}
}

// stored is query for an answer from the repository's own records, as they are now.
func (s *Server) stored(parameters string, answer func(*request) (any, error)) func(*request) (any, error) {
	return s.query(parameters, func(r *request) (any, error) {
		if err := s.asker.Repo.Refresh(r.Context()); err != nil {
			return nil, err
		}
		return answer(r)
	})
}

func (r *request) node() lineage.Name {
	return lineage.Name{Namespace: r.Form.Get("namespace"), Name: r.Form.Get("node")}
}

func bounded(limit int) int { return min(cmp.Or(limit, maxListed), maxListed) }

func (s *Server) walk(r *request, way lineage.Direction) (any, error) {
	q, err := question.Parse(r.Form, question.WalkLimit)
	if err != nil {
		return nil, err
	}
	row, err := r.row()
	if err != nil {
		return nil, err
	}
	q.Direction, q.Limit = way, bounded(q.Limit)
	found, err := s.asker.Follow(r.Context(), r.node(), row, q)
	if err != nil {
		return nil, err
	} else if r.hideDefinitions(found.Result); row.Values == nil && found.Loops == nil {
		return found.Result, nil
	}
	return found, nil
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

// row refuses a reader, since keys are data.
func (r *request) row() (question.Row, error) {
	row, err := question.ParseRow(r.Form)
	if row.Values != nil && r.right != writer {
		err = withheld("rows")
	}
	return row, err
}

func (s *Server) path(r *request) (any, error) {
	q, err := question.Parse(r.Form, 0)
	if err != nil {
		return nil, err
	}
	return s.asker.Path(r.Context(), r.Form.Get("from"), r.Form.Get("to"), r.Form.Get("namespace"), q)
}

func (s *Server) search(r *request) (any, error) {
	q, err := question.Parse(r.Form, question.ListLimit)
	if err != nil {
		return nil, err
	}
	q.Limit = bounded(q.Limit)
	return s.asker.Graph.Search(r.Context(), r.Form.Get("text"), q)
}

func (s *Server) check(r *request) (any, error) {
	opts, err := question.ParseCheck(r.Form)
	if err != nil {
		return nil, err
	}
	opts.Limit = bounded(opts.Limit)
	return s.asker.Check(r.Context(), opts)
}

func (s *Server) show(r *request) (any, error) {
	q, err := question.Parse(r.Form, 0)
	if err != nil {
		return nil, err
	}
	subject, err := s.asker.Graph.Locate(r.Context(), r.node())
	if err != nil {
		return nil, err
	}
	d, err := s.asker.Graph.Describe(r.Context(), subject, q.At)
	if err == nil && r.right == writer {
		if err := s.asker.Graph.Reveal(r.Context(), d); err != nil {
			s.config.Log.Warn("a private text cannot be read", "error", err)
		}
	} else if err == nil && len(d.Definitions)+len(d.TrainedOn) > 0 { // a definition may be SQL
		d.Declarations, d.Definitions, d.TrainedOn, d.Withheld = nil, nil, nil, true
	}
	return d, err
}
