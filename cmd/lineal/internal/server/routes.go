package server

import (
	_ "embed"
	"log/slog"
	"net/http"
	"time"

	"lineal/cmd/lineal/internal/web"
	"lineal/lineage"
)

//go:embed openapi.yaml
var openAPI string

// A request is one that has been admitted.
type request struct {
	*http.Request
	right right
}

// A route answers with a document, or with a value to send as JSON.
type route struct {
	method, path string
	needs        right
	answer       func(*request) (any, error)
}

// A document may have a policy, which lets it do more than be read.
type document struct{ contentType, text, policy string }

func (s *Server) table() []route {
	const scope = "namespace column assets at since env depth "
	walk := func(way lineage.Direction) func(*request) (any, error) {
		return s.query("node "+scope+"limit kind count row key", func(r *request) (any, error) { return s.walk(r, way) })
	}
	return []route{
		{http.MethodPost, "/api/v1/lineage", writer, s.takeEvent},
		{http.MethodPost, "/api/v1/lineage/batch", writer, s.takeBatch},
		{http.MethodPost, "/api/v1/predictions", writer, s.takePredictions},
		{http.MethodGet, "/api/v1/trace", reader, walk(lineage.Upstream)},
		{http.MethodGet, "/api/v1/impact", reader, walk(lineage.Downstream)},
		{http.MethodGet, "/api/v1/path", reader, s.query(scope+"from to", s.path)},
		{http.MethodGet, "/api/v1/audit", reader, s.stored("node row key prediction profile require forbid-tag", s.audit)},
		{http.MethodGet, "/api/v1/show", reader, s.query("node namespace at", s.show)},
		{http.MethodGet, "/api/v1/search", reader, s.query("text kind env limit", s.search)},
		{http.MethodGet, "/api/v1/check", reader, s.query("rule stale limit", s.check)},
		{http.MethodGet, "/api/v1/datasets", reader, s.stored("name offset limit", s.datasets)},
		{http.MethodGet, "/api/v1/log", reader, s.stored("node all offset limit", s.history)},
		{http.MethodGet, "/api/v1/version", reader, s.stored("node", s.version)},
		{http.MethodGet, "/api/v1/origin", reader, s.stored("node", s.origin)},
		{http.MethodGet, "/api/v1/ls", reader, s.stored("node start cursor limit", s.files)},
		{http.MethodGet, "/api/v1/diff", reader, s.stored("from to offset limit", s.diff)},
		{http.MethodGet, "/api/v1/cat", writer, s.stored("node", s.cat)},
		{http.MethodGet, "/api/v1/preview", writer, s.stored("node offset limit", s.preview)},
		{http.MethodGet, "/api/v1/profile", writer, s.stored("node", s.profile)},
		{http.MethodGet, "/api/v1/diff/rows", writer, s.stored("from to key limit", s.diffRows)},
		{http.MethodGet, "/api/v1/runs", reader, s.stored("job status where sort reverse offset limit", s.runs)},
		{http.MethodGet, "/api/v1/run", reader, s.stored("node", s.run)},
		{http.MethodGet, "/api/v1/run/log", writer, s.stored("node limit", s.runLog)},
		{http.MethodGet, "/api/v1/why", writer, s.stored("from to", s.why)},
		{http.MethodGet, "/api/v1/access", reader, s.query("", s.access)},
		{http.MethodGet, "/api/v1/openapi.yaml", anyone, func(*request) (any, error) { return document{contentType: "application/yaml", text: openAPI}, nil }},
		{http.MethodGet, "/healthz", anyone, s.healthz},
		{http.MethodGet, "/metrics", reader, s.writeMetrics},
	}
}

func (s *Server) routes() http.Handler {
	table := map[string]route{}
	for _, r := range s.table() {
		table[r.path] = r
	}
	unknown := route{path: "other", answer: func(*request) (any, error) {
		return nil, refusal(http.StatusNotFound, "there is no such route; GET /api/v1/openapi.yaml lists them")
	}}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if found, ok := table[r.URL.Path]; ok {
			s.serve(w, r, found)
		} else if file, ok := web.Open(r.URL.Path); ok {
			// The page holds no data, so it needs no token. It asks for one.
			s.serve(w, r, route{http.MethodGet, "page", anyone, func(*request) (any, error) { return document{file.Type, file.Text, file.Policy}, nil }})
		} else {
			s.serve(w, r, unknown)
		}
	})
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request, to route) {
	began := time.Now()
	var answer any
	has, err := s.admit(r, to.needs)
	if err == nil && to.method != "" && r.Method != to.method && (r.Method != http.MethodHead || to.method != http.MethodGet) {
		w.Header().Set("Allow", to.method)
		err = refusal(http.StatusMethodNotAllowed, "this route takes %s", to.method)
	}
	if err == nil {
		r.Body = http.MaxBytesReader(w, r.Body, maxBody)
		answer, err = to.answer(&request{r, has})
	}
	sent := false
	if file, ok := answer.(download); ok {
		if sent, err = file.send(r.Context(), w); sent && err != nil {
			defer panic(http.ErrAbortHandler) // so that the client sees that it is cut
		}
	}
	status, level := http.StatusOK, slog.LevelInfo
	// The log has the route and no parameter, since a name may be private.
	fields := []any{"method", r.Method, "route", to.path, "client", r.RemoteAddr}
	if err != nil {
		refused := classify(err)
		if status, answer = refused.status, map[string]string{"error": refused.text}; status >= 500 && to.needs != anyone {
			level, fields = slog.LevelError, append(fields, "error", err)
		}
	}
	if !sent {
		reply(w, status, answer)
	}
	s.metrics.count(to.path, status, time.Since(began))
	if to.needs != anyone || err != nil {
		s.config.Log.Log(r.Context(), level, "request", append(fields, "status", status, "seconds", time.Since(began).Seconds())...)
	}
}

// healthz waits a moment for the index, which a small graph has at once.
func (s *Server) healthz(*request) (any, error) {
	if s.unwell.Load() {
		return nil, refusal(http.StatusServiceUnavailable, "the store cannot be read; see the log")
	}
	select {
	case <-s.indexed:
		return map[string]string{"status": "ok"}, nil
	case <-time.After(500 * time.Millisecond):
		return nil, refusal(http.StatusServiceUnavailable, "the index is being built")
	}
}
