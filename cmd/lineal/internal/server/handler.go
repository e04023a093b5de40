package server

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"lineal/cmd/lineal/internal/web"
)

// A request is one that has been admitted.
type request struct {
	*http.Request
	right right
}

// handler finds the route of a request, or else the file of the page that it names.
func (s *Server) handler() http.Handler {
	byPath := map[string]Route{}
	for _, r := range Routes() {
		byPath[r.Path] = r
	}
	unknown := Route{Path: "other", answer: func(*Server, *request) (any, error) {
		return nil, refusal(http.StatusNotFound, "there is no such route; GET /api/v1/openapi.yaml lists them")
	}}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if found, ok := byPath[r.URL.Path]; ok {
			s.serve(w, r, found)
		} else if file, ok := web.Open(r.URL.Path); ok {
			// The page holds no data, so it needs no token. It asks for one.
			s.serve(w, r, Route{Method: http.MethodGet, Path: "page", answer: fixed(document{file.Type, file.Text, file.Policy})})
		} else {
			s.serve(w, r, unknown)
		}
	})
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request, to Route) {
	began := time.Now()
	var answer any
	has, err := s.admit(r, to.needs)
	if err == nil && to.Method != "" && r.Method != to.Method && (r.Method != http.MethodHead || to.Method != http.MethodGet) {
		w.Header().Set("Allow", to.Method)
		err = refusal(http.StatusMethodNotAllowed, "this route takes %s", to.Method)
	}
	if err == nil {
		r.Body = http.MaxBytesReader(w, r.Body, maxBody)
		answer, err = s.ask(&request{r, has}, to)
	}
	sent := false
	if file, ok := answer.(download); ok {
		if sent, err = file.send(r.Context(), w); sent && err != nil {
			defer panic(http.ErrAbortHandler) // so that the client sees that it is cut
		}
	}
	status, level := http.StatusOK, slog.LevelInfo
	// The log has the route and no parameter, since a name may be private.
	fields := []any{"method", r.Method, "route", to.Path, "client", r.RemoteAddr}
	if err != nil {
		refused := classify(err)
		if status, answer = refused.status, map[string]string{"error": refused.text}; status >= 500 && to.needs != anyone {
			level, fields = slog.LevelError, append(fields, "error", err)
		}
	}
	if !sent {
		reply(w, status, answer)
	}
	s.metrics.count(to.Path, status, time.Since(began))
	if to.needs != anyone || err != nil {
		s.config.Log.Log(r.Context(), level, "request", append(fields, "status", status, "seconds", time.Since(began).Seconds())...)
	}
}

// ask gives a question a time limit, and a place among those that may run at once.
func (s *Server) ask(r *request, to Route) (any, error) {
	if to.reads == nothing {
		return to.answer(s, r)
	} else if err := r.parse(to.Parameters); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(r.Context(), workTime)
	defer cancel()
	select {
	case s.queries <- struct{}{}:
		defer func() { <-s.queries }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if to.reads == records {
		if err := s.asker.Repo.Refresh(ctx); err != nil {
			return nil, err
		}
	}
	return to.answer(s, &request{r.WithContext(ctx), r.right})
}
