package server

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"lineal/cmd/lineal/internal/question"
	"lineal/lineage"
	"lineal/repro"
	"lineal/snapshot"
)

// parse fills the form. It refuses a parameter that is not known, or a second value of one
// that takes one, as the answer would not be what was asked for.
func (r *request) parse(known []string) (err error) {
	if r.Form, err = url.ParseQuery(r.URL.RawQuery); err != nil {
		return refusal(http.StatusBadRequest, "the query is malformed: %v", err)
	}
	repeatable := []string{"kind", "key", "row", "where", "require", "forbid-tag", "rule"}
	for name, values := range r.Form {
		if !slices.Contains(known, name) {
			return refusal(http.StatusBadRequest, "there is no parameter %.40q here; it takes %s", name, cmp.Or(strings.Join(known, ", "), "none"))
		} else if len(values) > 1 && !slices.Contains(repeatable, name) {
			return refusal(http.StatusBadRequest, "the parameter %s takes one value; ask once for each", name)
		}
	}
	for _, name := range []string{"node", "from", "to", "text"} {
		if slices.Contains(known, name) && r.Form.Get(name) == "" && r.Form.Get("prediction") == "" {
			return refusal(http.StatusBadRequest, "the parameter %s is needed", name)
		}
	}
	return nil
}

// size reads a count that is usual unless it is given, and never above most.
func (r *request) size(name string, usual, most int) (int, error) {
	if !r.Form.Has(name) {
		return usual, nil
	}
	n, err := strconv.Atoi(r.Form.Get(name))
	if err != nil || n < 0 {
		return 0, &question.Invalid{Name: name, Takes: "a count that cannot be negative", Value: r.Form.Get(name)}
	}
	return min(n, most), nil
}

// A page of a list has usualPage items unless it is told otherwise, and maxPage at most.
const usualPage, maxPage = 100, 1000

func (r *request) page() (question.Page, error) {
	return question.ParsePage(r.Form, usualPage, maxPage)
}

// cut returns a page of a list, and whether more follows.
func cut[T any](items []T, p question.Page) ([]T, bool) {
	return items[min(p.Offset, len(items)):min(p.Offset+p.Limit, len(items))], len(items) > p.Offset+p.Limit
}

func (r *request) node() lineage.Name {
	return lineage.Name{Namespace: r.Form.Get("namespace"), Name: r.Form.Get("node")}
}

// target resolves the ref in a parameter.
func (s *Server) target(r *request, parameter string) (*snapshot.Target, error) {
	return repro.Resolve(r.Context(), s.asker.Repo, r.Form.Get(parameter))
}

// pair resolves the two sides of a comparison.
func (s *Server) pair(r *request) (old, now *snapshot.Target, err error) {
	if old, err = s.target(r, "from"); err == nil {
		now, err = s.target(r, "to")
	}
	return old, now, err
}

// only returns the one version or run that a parameter stands for.
func (s *Server) only(r *request, parameter string) (lineage.Match, error) {
	subject, err := repro.FindStored(r.Context(), s.asker.Repo, r.Form.Get(parameter))
	if err != nil {
		return lineage.Match{}, err
	} else if len(subject.Matches) > 1 {
		return lineage.Match{}, refusal(http.StatusBadRequest, "several versions hold those bytes; origin lists them, and this route takes the id of one")
	}
	return subject.Matches[0], nil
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
