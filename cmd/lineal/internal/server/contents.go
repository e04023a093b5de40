package server

import (
	"context"
	"encoding/hex"
	"io"
	"net/http"
	"strings"

	"lineal/cmd/lineal/internal/inspect"
	"lineal/cmd/lineal/internal/question"
	"lineal/snapshot"
	"lineal/snapshot/table"
)

func (s *Server) cat(r *request) (any, error) {
	t, err := s.target(r, "node")
	if err != nil {
		return nil, err
	} else if t.Node.Type == snapshot.Folder || t.Node.Type == snapshot.Link {
		return nil, refusal(http.StatusBadRequest, "%s is a %s; name a file, as in %s:PATH", t, t.Node.Type, t.Version)
	} else if err := t.Available(); err != nil {
		return nil, err
	}
	file, err := s.asker.Repo.Readable(r.Context(), t.Node, t.String())
	if err != nil {
		return nil, err
	}
	return download{file.Size, func(ctx context.Context, w io.Writer) error {
		return s.asker.Repo.WriteFile(ctx, w, file.ID, t.String())
	}}, nil
}

// A preview has at most these many bytes of a cell, and stops at the row that takes it past
// the other size.
const maxCell, maxPreview = 1000, 4 << 20

func (s *Server) preview(r *request) (any, error) {
	p, err := r.page()
	if err != nil {
		return nil, err
	}
	target, err := s.target(r, "node")
	if err != nil {
		return nil, err
	}
	notes := []string{}
	t, err := table.Open(r.Context(), table.Stored(s.asker.Repo, target), table.Options{Warn: func(note string) { notes = append(notes, note) }})
	if err != nil {
		return nil, err
	}
	columns, _ := t.Select()
	rows, more, size := [][]*string{}, false, 0
	for row, err := range t.Rows(r.Context(), columns) {
		if err != nil {
			return nil, err
		} else if row.Number() <= int64(p.Offset) {
			continue
		} else if more = len(rows) == p.Limit || size > maxPreview; more {
			break
		}
		cells := make([]*string, len(columns))
		for i := range cells {
			v := row.Value(i)
			if size += min(len(v.Text), maxCell) + len("null,"); len(v.Text) > maxCell {
				cells[i] = new(strings.ToValidUTF8(string(v.Text[:maxCell]), "") + "…")
			} else if v.Type != table.Null {
				cells[i] = new(string(v.Text))
			}
		}
		rows = append(rows, cells)
	}
	return object{"columns": append([]string{}, t.Columns()...), "rows": rows, "more": more, "notes": notes}, nil
}

func (s *Server) profile(r *request) (any, error) {
	t, err := s.target(r, "node")
	if err != nil {
		return nil, err
	}
	return table.ProfileOf(r.Context(), table.Stored(s.asker.Repo, t), table.Options{})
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
		items = s.asker.Repo.List(r.Context(), t.Node, max(string(start), r.Form.Get("start")))
	}
	doc := object{"dataset": t.Version.Dataset, "version": t.Version.ID, "expired": t.Version.Expired, "folder": t.Node.Type == snapshot.Folder, "more": false}
	files := []inspect.File{}
	for item, err := range items {
		if err != nil {
			return nil, err
		} else if len(files) == p.Limit {
			doc["more"], doc["next"] = true, hex.EncodeToString([]byte(item.Path))
			break
		}
		if files = append(files, inspect.FileOf(r.Context(), s.asker.Repo, t, item)); r.right != writer {
			files[len(files)-1].Target = ""
		}
	}
	doc["files"] = files
	return r.marked(doc), nil
}
