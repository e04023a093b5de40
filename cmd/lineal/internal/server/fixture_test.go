package server

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"lineal/snapshot"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A served is a server on loopback, and a client of it.
type served struct {
	*testing.T
	*Server
	client *http.Client
	// stop returns once the server has.
	stop func()
}

func newWorkspace(t *testing.T) *snapshot.Workspace {
	w := must(snapshot.Init(t.Context(), t.TempDir(), snapshot.Options{}))
	t.Cleanup(func() { w.Close() })
	return w
}

// openStore opens a workspace's store as a remote is opened.
func openStore(t *testing.T, w *snapshot.Workspace, opts snapshot.Options) *snapshot.Repository {
	repo := must(snapshot.Open(t.Context(), filepath.Join(w.Root(), ".lineal", "store"), opts))
	t.Cleanup(func() { repo.Close() })
	return repo
}

func start(t *testing.T, repo *snapshot.Repository, c Config) *served {
	c.Addr, c.Queue, c.Log = "127.0.0.1:0", cmp.Or(c.Queue, 64<<20), slog.New(slog.DiscardHandler)
	ctx, cancel := context.WithCancel(context.Background())
	s := &served{T: t, Server: must(Listen(ctx, repo, c)), client: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}}
	var serving sync.WaitGroup
	serving.Go(func() { must(0, s.Serve(ctx)) })
	s.stop = func() { cancel(); serving.Wait() }
	t.Cleanup(s.stop)
	return s
}

// call posts if there is a body. Headers are names and values in turn.
func (s *served) call(route, body string, headers ...string) (status int, text string, header http.Header) {
	method := map[bool]string{true: http.MethodGet, false: http.MethodPost}[body == ""]
	r := must(http.NewRequestWithContext(s.Context(), method, s.URL+route, strings.NewReader(body)))
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host = cmp.Or(r.Header.Get("Host"), r.Host)
	reply, err := s.client.Do(r)
	if err != nil {
		return 0, err.Error(), nil
	}
	defer reply.Body.Close()
	return reply.StatusCode, string(must(io.ReadAll(reply.Body))), reply.Header
}

func (s *served) want(status int, route, body string, headers ...string) string {
	s.Helper()
	got, text, _ := s.call(route, body, headers...)
	if got != status {
		s.Errorf("%s %q: got %d, want %d: %.300s", route, headers, got, status, text)
	}
	return text
}

func decode[T any](text string) (value T) {
	must(0, json.Unmarshal([]byte(text), &value))
	return value
}

const eventRoute = "/api/v1/lineage"

func event(n int) string {
	return fmt.Sprintf(`{"eventType":"FAIL","eventTime":"2026-01-02T03:04:05Z","run":{"runId":"run%d","facets":{"errorMessage":{"message":"hunter2"}}},`+
		`"job":{"namespace":"n","name":"j%[1]d","facets":{"sql":{"query":"select 'hunter2'"}}},"inputs":[{"namespace":"n","name":"hub"}],"outputs":[{"namespace":"n","name":"t%[1]d"}]}`, n)
}

func zipped(text string) string {
	var b bytes.Buffer
	z := must(gzip.NewWriterLevel(&b, gzip.BestSpeed))
	must(z.Write([]byte(text)))
	z.Close()
	return b.String()
}
