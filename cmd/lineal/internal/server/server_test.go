package server

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"lineal/lineage"
	"lineal/objstore"
	"lineal/objstore/storetest"
	"lineal/snapshot"
)

func TestPublicEventsGiveTheirCountsWhenShuffledAndSentTwice(t *testing.T) {
	dir := storetest.Shared(t, "data/openlineage")
	for name, want := range decode[map[string]lineage.Census](string(must(os.ReadFile(filepath.Join(dir, "expected.json"))))) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			lines := slices.Collect(strings.Lines(string(must(os.ReadFile(filepath.Join(dir, "events", name))))))
			s, inOrder := start(t, newWorkspace(t).Repository, Config{}), start(t, newWorkspace(t).Repository, Config{})
			inOrder.want(200, eventRoute+"/batch", "["+strings.Join(lines, ",")+"]")
			rand.New(rand.NewPCG(1, 2)).Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
			var posts sync.WaitGroup
			for _, line := range lines {
				posts.Go(func() { s.want(200, eventRoute, line) })
				posts.Go(func() { s.want(200, eventRoute, zipped(line), "Content-Encoding", "gzip") })
			}
			posts.Wait()
			got := decode[lineage.Checkup](s.want(200, "/api/v1/check", "")).Census
			if got.Mentioned = 0; got != want {
				t.Errorf("got %+v, want %+v", got, want)
			}
			for _, job := range decode[lineage.Result](s.want(200, "/api/v1/search?text=/&kind=job", "")).Nodes {
				route := "/api/v1/impact?namespace=" + job.Namespace + "&node=" + strings.ReplaceAll(job.Name, " ", "+")
				if got, want := s.want(200, route, ""), inOrder.want(200, route, ""); got != want {
					t.Errorf("got %s, want %s", got, want)
				}
			}
		})
	}
}

func TestOnlyTheRightCallersGetIn(t *testing.T) {
	w := newWorkspace(t)
	must(0, os.WriteFile(filepath.Join(w.Root(), "data"), []byte("a"), 0o666))
	must(w.Commit(t.Context(), "data", snapshot.CommitOptions{Message: "hunter2"}))
	s := start(t, w.Repository, Config{Token: "write", ReadToken: "read", Hosts: []string{"lineage.example"}})
	const auth = "Authorization"
	s.want(401, eventRoute, event(1))
	s.want(401, eventRoute, event(1), auth, "Bearer ")
	s.want(401, "/metrics", "", auth, "Bearer wrong")
	s.want(403, eventRoute, event(1), auth, "Bearer read")
	s.want(403, eventRoute, event(1), auth, "Bearer write", "Host", "other.example")
	s.want(403, eventRoute, event(1), auth, "Bearer write", "Origin", "http://other.example")
	s.want(403, eventRoute, event(1), auth, "Bearer write", "Origin", "null")
	s.want(404, "/api/v1/trace?node=t1", "", auth, "Bearer read", "Host", "lineage.example:443")
	s.want(200, eventRoute, event(1), auth, "Bearer write", "Origin", s.URL)
	for _, route := range []string{"show?node=j1", "show?node=run1", "audit?node=data"} {
		if text := s.want(200, "/api/v1/"+route, "", auth, "Bearer read"); strings.Contains(text, "hunter2") || !strings.Contains(text, `"withheld":true`) {
			t.Errorf("a reader got %s", text)
		}
		if text := s.want(200, "/api/v1/"+route, "", auth, "Bearer write"); !strings.Contains(text, "hunter2") {
			t.Errorf("a writer got %s", text)
		}
	}
	// A name is never a path on the server's disk, even one whose bytes are known.
	must(0, os.WriteFile(filepath.Join(w.Root(), "copy"), []byte("a"), 0o666))
	s.want(404, "/api/v1/trace?node=copy", "", auth, "Bearer write")
	s.want(404, "/api/v1/audit?node=copy", "", auth, "Bearer write")

	for _, c := range []Config{{Addr: ":1"}, {Addr: "0.0.0.0:1"}, {Addr: "host.example:1"}, {Addr: "[::1]:1", Token: "a", ReadToken: "a"}, {Addr: "[::1]:1", Cert: "c"}} {
		if c.Check() == nil {
			t.Errorf("%+v is accepted", c)
		}
	}
}

func TestBadRequestsAreRefusedWithTheirCause(t *testing.T) {
	s := start(t, newWorkspace(t).Repository, Config{Queue: 1 << 20})
	s.want(400, eventRoute, `{"eventTime":1}`)
	s.want(400, eventRoute, " ")
	s.want(400, eventRoute, zipped(event(1))[:60], "Content-Encoding", "gzip")
	s.want(413, eventRoute, zipped(event(1)+strings.Repeat(" ", 2<<20)), "Content-Encoding", "gzip")
	s.want(415, eventRoute, event(1), "Content-Encoding", "br")
	s.want(405, eventRoute, "")
	s.want(404, "/api/v1/trace?node=t1", "")
	for _, query := range []string{"", "node=a&depth=-1", "node=a&kind=table", "node=a&at=noon", "node=a&deep=1"} {
		s.want(400, "/api/v1/trace?"+query, "")
	}
	text := s.want(200, eventRoute+"/batch", "["+event(1)+",{},"+event(2)+"]")
	if !strings.Contains(text, `"index":1,`) || !strings.Contains(text, "partial_success") || !strings.Contains(text, `"successful":2`) || s.queue.bytes.Load() != 0 {
		t.Errorf("got %s, with %d bytes left in the queue", text, s.queue.bytes.Load())
	}
}

// A gated store lets a test hold up, or fail, the writing of entries.
type gated struct {
	objstore.Store
	gate *atomic.Pointer[func() error]
}

func (g gated) Put(ctx context.Context, key string, body objstore.Body, cond objstore.Condition) error {
	if gate := g.gate.Load(); gate != nil && strings.HasPrefix(key, "journal/") {
		if err := (*gate)(); err != nil {
			return err
		}
	}
	return g.Store.Put(ctx, key, body, cond)
}

func TestAnEventIsAcknowledgedOnlyOnceItIsStored(t *testing.T) {
	var gate atomic.Pointer[func() error]
	w, cache := newWorkspace(t), t.TempDir()
	s := start(t, openStore(t, w, snapshot.Options{Cache: cache, OpenStore: func(ctx context.Context, location string) (objstore.Store, error) {
		store, err := objstore.Open(ctx, location)
		return gated{store, &gate}, err
	}}), Config{Queue: int64(10 * len(event(10)))})
	replica := start(t, openStore(t, w, snapshot.Options{Cache: cache}), Config{})

	gate.Store(new(func() error { return errors.New("the disk is full") }))
	if status, text, header := s.call(eventRoute, event(0)); status != 503 || header.Get("Retry-After") == "" {
		t.Errorf("got %d: %s", status, text)
	}

	open := make(chan struct{})
	gate.Store(new(func() error { <-open; return nil }))
	var posts sync.WaitGroup
	var acknowledged atomic.Int32
	for i := range 10 {
		posts.Go(func() { s.want(200, eventRoute, event(10+i)); acknowledged.Add(1) })
	}
	for s.queue.bytes.Load() < s.queue.limit && !t.Failed() {
		time.Sleep(time.Millisecond)
	}
	if status, text, header := s.call(eventRoute, event(1)); status != 429 || header.Get("Retry-After") == "" || acknowledged.Load() != 0 {
		t.Errorf("got %d, after %d were acknowledged: %s", status, acknowledged.Load(), text)
	}
	posts.Go(s.stop) // which lets those that wait finish
	close(open)
	if posts.Wait(); s.queue.entries.Load() >= 10 {
		t.Errorf("ten events took %d entries", s.queue.entries.Load())
	}
	if got := decode[lineage.Result](replica.want(200, "/api/v1/impact?node=hub&count", "")).Counts; got["job"] != 10 {
		t.Errorf("a replica sees %v", got)
	}
}

func TestEveryRouteAnswersAsTheOpenAPIFileSays(t *testing.T) {
	w, made := secretive(t)
	s := start(t, w.Repository, Config{})
	s.want(200, eventRoute, event(2))
	var doc map[string]any
	must(0, yaml.Unmarshal([]byte(s.want(200, "/api/v1/openapi.yaml", "")), &doc))
	compiler, paths := jsonschema.NewCompiler(), doc["paths"].(map[string]any)
	if must(0, compiler.AddResource("api.json", doc)); len(paths) != len(Routes()) {
		t.Errorf("it has %d of %d routes", len(paths), len(Routes()))
	}
	values := examples(made)
	for _, r := range Routes() {
		method, query, body := strings.ToLower(r.Method), "?", ""
		if r.Path == "/api/v1/predictions" {
			body = `{"id":1,"model":"t1"}`
		} else if r.Method == http.MethodPost {
			body = event(3)
		}
		parameters, _ := paths[r.Path].(map[string]any)[method].(map[string]any)["parameters"].([]any)
		var described []string
		for _, p := range parameters {
			name := filepath.Base(p.(map[string]any)["$ref"].(string))
			if described = append(described, parameterName(doc, name)); !slices.Contains([]string{"row", "key", "prediction"}, name) { // they have a test of their own
				query += parameterName(doc, name) + "=" + values[name] + "&"
			}
		}
		if !slices.Equal(described, r.Parameters) {
			t.Errorf("%s takes %v, and is said to take %v", r.Path, r.Parameters, described)
		}
		for r.Path == "/healthz" && s.health() != nil {
			time.Sleep(time.Millisecond)
		}
		if text := s.want(200, r.Path+query, body); r.needs != anyone && r.Path != "/metrics" && r.Path != "/api/v1/cat" {
			schema := fmt.Sprintf("api.json#/paths/%s/%s/responses/200/content/application~1json/schema", strings.ReplaceAll(r.Path, "/", "~1"), method)
			if err := must(compiler.Compile(schema)).Validate(decode[any](text)); err != nil {
				t.Errorf("%s: %v", r.Path, err)
			}
		} else if r.Path == "/metrics" && !strings.Contains(text, "\nlineal_events_accepted_total 3\n") {
			t.Errorf("the metrics are %s", text)
		}
	}
}

func (s *served) health() error { _, err := s.healthz(nil); return err }

func TestTLS(t *testing.T) {
	lender := httptest.NewTLSServer(nil) // for its certificate, and a client that trusts that
	defer lender.Close()
	pair, file := lender.TLS.Certificates[0], filepath.Join(t.TempDir(), "both.pem")
	must(0, os.WriteFile(file, slices.Concat(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(pair.PrivateKey))})), 0o600))
	s := start(t, newWorkspace(t).Repository, Config{Cert: file, Key: file})
	s.client = lender.Client()
	if s.want(200, eventRoute, event(1)); !strings.HasPrefix(s.URL, "https://") {
		t.Errorf("it serves %s", s.URL)
	}
}
