package server

import (
	"cmp"

	"lineal/cmd/lineal/internal/question"
	"lineal/lineage"
)

// maxListed bounds an answer whose limit is lifted, since each is held in memory.
const maxListed = 200_000

func bounded(limit int) int { return min(cmp.Or(limit, maxListed), maxListed) }

func (s *Server) trace(r *request) (any, error)  { return s.walk(r, lineage.Upstream) }
func (s *Server) impact(r *request) (any, error) { return s.walk(r, lineage.Downstream) }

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
