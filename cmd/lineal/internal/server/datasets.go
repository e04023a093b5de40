package server

import (
	"cmp"
	"encoding/hex"
	"net/http"
	"slices"

	"lineal/cmd/lineal/internal/inspect"
	"lineal/cmd/lineal/internal/question"
	"lineal/repro"
	"lineal/snapshot"
)

// A page of a list has usualPage items unless it is told otherwise, and maxPage at most.
const usualPage, maxPage = 100, 1000

type object = map[string]any

func (r *request) page() (question.Page, error) {
	return question.ParsePage(r.Form, usualPage, maxPage)
}

// cut returns a page of a list, and whether more follows.
func cut[T any](items []T, p question.Page) ([]T, bool) {
	return items[min(p.Offset, len(items)):min(p.Offset+p.Limit, len(items))], len(items) > p.Offset+p.Limit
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

// target resolves the ref in a parameter.
func (s *Server) target(r *request, parameter string) (*snapshot.Target, error) {
	return repro.Resolve(r.Context(), s.asker.Repo, r.Form.Get(parameter))
}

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
	return shownTarget{d, d.Run, r.right != writer}, nil
}

func (s *Server) version(r *request) (any, error) {
	t, err := s.asker.Repo.Resolve(r.Context(), r.Form.Get("node"))
	if err != nil {
		return nil, err
	}
	return s.describe(r, t)
}

func (s *Server) origin(r *request) (any, error) {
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
	matches, more := cut(subject.Matches, question.Page{Limit: usualPage})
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
	return object{"content": content, "holders": holders, "more": more}, nil
}

// files lists a part of one folder. A cursor is a name in hex, since a name may be any bytes.
func (s *Server) files(r *request) (any, error) {
	p, err := r.page()
	if err != nil {
		return nil, err
	}
	start, err := hex.DecodeString(r.Form.Get("cursor"))
	if err != nil {
		return nil, &question.Invalid{Name: "cursor", Takes: "the next of an earlier answer", Value: r.Form.Get("cursor")}
	}
	t, err := s.target(r, "node")
	if err != nil {
		return nil, err
	}
	items := s.asker.Repo.Walk(r.Context(), t.Node)
	if t.Node.Type == snapshot.Folder {
		items = s.asker.Repo.ListFrom(r.Context(), t.Node, max(string(start), r.Form.Get("start")))
	}
	doc := object{"dataset": t.Version.Dataset, "version": t.Version.ID, "expired": t.Version.Expired, "folder": t.Node.Type == snapshot.Folder}
	files := []inspect.File{}
	for item, err := range items {
		if err != nil {
			return nil, err
		} else if len(files) == p.Limit {
			doc["next"] = hex.EncodeToString([]byte(item.Path))
			break
		}
		if files = append(files, inspect.FileOf(r.Context(), s.asker.Repo, t, item)); r.right != writer {
			files[len(files)-1].Target = ""
		}
	}
	doc["files"] = files
	return doc, nil
}

// pair resolves the two sides of a comparison.
func (s *Server) pair(r *request) (old, now *snapshot.Target, err error) {
	if old, err = s.target(r, "from"); err == nil {
		now, err = s.target(r, "to")
	}
	return old, now, err
}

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
	changes, err := s.asker.Repo.Diff(r.Context(), old.Node, now.Node)
	if err != nil {
		return nil, err
	}
	c, totals := inspect.ChangesOf(changes, inspect.Self(old)), map[string]int{}
	renamed, more := cut(c.Renamed, p)
	doc := object{"renamed": renamed, "totals": totals, "more": more}
	totals["renamed"] = len(c.Renamed)
	for sort, paths := range map[string][]string{"added": c.Added, "removed": c.Removed, "modified": c.Modified} {
		if doc[sort], more = cut(paths, p); more {
			doc["more"] = true
		}
		totals[sort] = len(paths)
	}
	return doc, nil
}
