package server

import (
	"cmp"
	"net/http"
	"slices"

	"lineal/cmd/lineal/internal/inspect"
	"lineal/cmd/lineal/internal/question"
	"lineal/repro"
	"lineal/snapshot"
)

func (s *Server) datasets(r *request) (any, error) {
	p, err := r.page()
	if err != nil {
		return nil, err
	}
	all, err := s.asker.Repo.Datasets(r.Context())
	if err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, func(name string) bool { return name != cmp.Or(r.Form.Get("name"), name) })
	names, more := cut(all, p)
	datasets := make([]inspect.Dataset, len(names))
	for i, name := range names {
		if datasets[i], err = inspect.DatasetOf(r.Context(), s.asker.Repo, name); err != nil {
			return nil, err
		}
		r.censor(datasets[i].Version)
	}
	return r.marked(object{"datasets": datasets, "more": more}), nil
}

func (s *Server) history(r *request) (any, error) {
	p, err := r.page()
	if err != nil {
		return nil, err
	}
	h, err := inspect.HistoryOf(r.Context(), s.asker.Repo, r.Form.Get("node"))
	if err != nil {
		return nil, err
	}
	if h.All, err = question.Flag(r.Form, "all"); err != nil {
		return nil, err
	}
	h.Skip, h.Limit = p.Offset, p.Limit+1
	versions := []*inspect.Version{}
	for v, err := range h.Versions(r.Context()) {
		if versions = append(versions, r.censor(v)); err != nil {
			return nil, err
		}
	}
	versions, more := cut(versions, question.Page{Limit: p.Limit})
	return r.marked(object{"dataset": h.Dataset, "versions": versions, "more": more}), nil
}

// A shownTarget has no version if it is a run that recorded a file only by its hash.
type shownTarget struct {
	inspect.Target
	Run      *snapshot.ID `json:"run"`
	Withheld bool         `json:"withheld,omitempty"`
}

func (s *Server) describe(r *request, t *snapshot.Target) (shownTarget, error) {
	d, err := inspect.TargetOf(r.Context(), s.asker.Repo, t)
	if err != nil {
		return shownTarget{}, err
	}
	if r.censor(d.Version); d.Inside != nil && r.right != writer {
		d.Inside.Target = ""
	}
	return shownTarget{Target: d, Run: d.Run}, nil
}

func (s *Server) version(r *request) (any, error) {
	t, err := s.asker.Repo.Resolve(r.Context(), r.Form.Get("node"))
	if err != nil {
		return nil, err
	}
	d, err := s.describe(r, t)
	d.Withheld = r.right != writer
	return d, err
}

func (s *Server) origin(r *request) (any, error) {
	p, err := r.page()
	if err != nil {
		return nil, err
	}
	content, err := snapshot.ParseID(r.Form.Get("node"))
	if err != nil {
		return nil, &question.Invalid{Name: "node", Takes: "the 64 hex digits of a file's BLAKE3", Value: r.Form.Get("node")}
	}
	subject, err := repro.FindStored(r.Context(), s.asker.Repo, content.String())
	if err != nil {
		return nil, err
	} else if subject.Content.IsZero() {
		return nil, refusal(http.StatusNotFound, "%s is the id of a record, and not of a file", content.Short())
	}
	matches, more := cut(subject.Matches, p)
	holders := make([]shownTarget, len(matches))
	for i, m := range matches {
		if t := (&snapshot.Target{Version: m.Version, Path: m.Path}); m.Version == nil {
			holders[i].Run = &m.ID
		} else if err = s.asker.Repo.Lookup(r.Context(), t); err == nil {
			holders[i], err = s.describe(r, t)
		}
		if err != nil {
			return nil, err
		}
	}
	return r.marked(object{"content": content, "holders": holders, "more": more}), nil
}
