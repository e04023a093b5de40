package server

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"lineal/repro/audit"
	"lineal/snapshot"
)

func TestPredictionsThatOneServerTakesAnotherAudits(t *testing.T) {
	w := newWorkspace(t)
	must(0, os.WriteFile(filepath.Join(w.Root(), "model.pt"), []byte("weights"), 0o666))
	model := must(w.Commit(t.Context(), "model.pt", snapshot.CommitOptions{Kind: "model", Tag: "v1"})).Version
	config := Config{Token: "write", ReadToken: "read"}
	a, b := start(t, openStore(t, w, snapshot.Options{Cache: t.TempDir()}), config), start(t, w.Repository, config)
	const route, header, writer = "/api/v1/predictions", "Authorization", "Bearer write"
	line := func(n int) string {
		return fmt.Sprintf(`{"id":"p%d","model":"model.pt@v1","features":{"x":%[1]d}}`+"\n", n)
	}
	var clients sync.WaitGroup
	for n := range 6 {
		clients.Go(func() { a.want(200, route, zipped(line(n/2)), header, writer, "Content-Encoding", "gzip") })
	}
	clients.Wait()
	if text := a.want(200, route, line(9)+"{", header, writer); !strings.Contains(text, `"line":2`) {
		t.Error(text)
	}
	a.want(400, route, `{"id":"p","model":"other"}`, header, writer)
	a.want(403, route, line(1), header, "Bearer read")
	b.want(403, "/api/v1/audit?prediction=p1", "", header, "Bearer read")
	b.want(404, "/api/v1/audit?prediction=p", "", header, writer)
	got := decode[audit.PredictionReport](b.want(200, "/api/v1/audit?prediction=p1", "", header, writer)).Predictions
	if len(got) != 1 || got[0].Models[0].ID != model.ID || string(got[0].Features) != `{"x":1}` {
		t.Errorf("%+v", got)
	}
}
