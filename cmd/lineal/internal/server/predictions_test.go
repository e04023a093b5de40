package server

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"lineal/objstore"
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
	got := decode[audit.Report](b.want(200, "/api/v1/audit?prediction=p1", "", header, writer)).Predictions
	if len(got) != 1 || got[0].Models[0].ID != model.ID || string(got[0].Features) != `{"x":1}` {
		t.Errorf("%+v", got)
	}
}

func TestPredictionsThatComeTogetherShareEntries(t *testing.T) {
	const route, clients = "/api/v1/predictions", 12
	w := newWorkspace(t)
	must(0, os.WriteFile(filepath.Join(w.Root(), "m"), []byte("weights"), 0o666))
	must(w.Commit(t.Context(), "m", snapshot.CommitOptions{Kind: "model"}))
	var gate atomic.Pointer[func() error]
	s := start(t, openStore(t, w, snapshot.Options{Cache: t.TempDir(), OpenStore: func(ctx context.Context, location string) (objstore.Store, error) {
		store, err := objstore.Open(ctx, location)
		return gated{store, &gate}, err
	}}), Config{})
	// Each client has a bad line of its own, and the good one of one other.
	body := func(n int) string {
		return strings.Repeat("\n", n) + fmt.Sprintf("{\n"+`{"id":"p%d","model":"m"}`, n/2)
	}
	gate.Store(new(func() error { return errors.New("the disk is full") }))
	s.want(503, route, body(0))

	open, size := make(chan struct{}), len(event(1))
	gate.Store(new(func() error { <-open; return nil }))
	var posts sync.WaitGroup
	posts.Go(func() { s.want(200, eventRoute, event(1)) })
	for n := range clients {
		size += len(body(n))
		posts.Go(func() {
			got := decode[struct {
				Accepted, Duplicates int
				Rejected             []struct{ Line int }
			}](s.want(200, route, body(n)))
			if got.Accepted+got.Duplicates != 1 || len(got.Rejected) != 1 || got.Rejected[0].Line != n+1 {
				t.Errorf("client %d got %+v", n, got)
			}
		})
	}
	for s.queue.bytes.Load() < int64(size) && !t.Failed() {
		time.Sleep(time.Millisecond)
	}
	close(open)
	if posts.Wait(); s.queue.entries.Load() >= clients {
		t.Errorf("%d requests took %d entries", clients, s.queue.entries.Load())
	}
	for n := range clients / 2 {
		if got := decode[audit.Report](s.want(200, fmt.Sprint("/api/v1/audit?prediction=p", n), "")).Predictions; len(got) != 1 {
			t.Errorf("p%d: %+v", n, got)
		}
	}
}
