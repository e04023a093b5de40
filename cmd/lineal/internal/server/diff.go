package server

import (
	"net/http"

	"lineal/cmd/lineal/internal/inspect"
	"lineal/cmd/lineal/internal/question"
	"lineal/snapshot"
	"lineal/snapshot/table"
)

// diff gives the same page of each sort of change.
func (s *Server) diff(r *request) (any, error) {
	p, err := r.page()
	if err != nil {
		return nil, err
	}
	old, now, err := s.pair(r)
	if err != nil {
		return nil, err
	}
	page, totals, err := s.asker.Repo.DiffPage(r.Context(), old.Node, now.Node, p.Offset, p.Limit)
	return struct {
		inspect.Changes
		Totals snapshot.ChangeCounts `json:"totals"`
		More   bool                  `json:"more"`
	}{inspect.ChangesOf(page, inspect.Self(old)), totals, max(totals.Added, totals.Removed, totals.Modified, totals.Renamed) > p.Offset+p.Limit}, err
}

func (s *Server) diffRows(r *request) (_ any, err error) {
	const samples = 5 // as the command shows
	opts := table.DiffOptions{Key: r.Form["key"]}
	if opts.Samples, err = r.size("samples", samples, usualPage); err != nil {
		return nil, err
	}
	if opts.NoKey, err = question.Flag(r.Form, "no-key"); err != nil {
		return nil, err
	} else if opts.NoKey && len(opts.Key) > 0 {
		return nil, refusal(http.StatusBadRequest, "the parameters key and no-key cannot go together")
	}
	old, now, err := s.pair(r)
	if err != nil {
		return nil, err
	}
	return table.Compare(r.Context(), table.Stored(s.asker.Repo, old), table.Stored(s.asker.Repo, now), opts)
}
