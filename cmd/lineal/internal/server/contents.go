package server

import (
	"context"
	"io"
	"net/http"
	"strings"
	"time"

	"lineal/cmd/lineal/internal/question"
	"lineal/snapshot"
	"lineal/snapshot/table"
)

// A download is an answer that is sent as it is read. It has no type that a browser would
// show, whatever its bytes are.
type download struct {
	size  int64
	write func(context.Context, io.Writer) error
}

// send reports whether the reply has begun, after which an error can no longer be told.
func (d download) send(ctx context.Context, w http.ResponseWriter) (begun bool, err error) {
	begin := func() {
		if !begun {
			setHeaders(w, "application/octet-stream", d.size, "").Set("Content-Disposition", "attachment")
		}
		begun = true
	}
	err = d.write(ctx, writerFunc(func(p []byte) (int, error) {
		begin()
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(requestTime)) // a large file may take any time, while it moves
		return w.Write(p)
	}))
	if err == nil {
		begin()
	}
	return begun, err
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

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

func (s *Server) diffRows(r *request) (any, error) {
	const samples = 5 // as the command shows
	p, err := question.ParsePage(r.Form, samples, usualPage)
	if err != nil {
		return nil, err
	}
	old, now, err := s.pair(r)
	if err != nil {
		return nil, err
	}
	repo := s.asker.Repo
	return table.Compare(r.Context(), table.Stored(repo, old), table.Stored(repo, now), table.DiffOptions{Key: r.Form["key"], Samples: p.Limit})
}
