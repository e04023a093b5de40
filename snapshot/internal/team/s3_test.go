package team

import (
	"bytes"
	"errors"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"lineal/objstore"
	"lineal/objstore/storetest"
	"lineal/snapshot"
)

// A meddler answers a request in place of the S3 server next, or lets it.
type meddler func(w http.ResponseWriter, r *http.Request, next http.Handler)

// behindProxy makes origin a bucket on loopback, reached through the meddler.
func behindProxy(t *testing.T, meddle meddler) *team {
	server := storetest.FakeS3(t)
	server.Setenv(t)
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(server.Endpoint))(t))
	proxy.Transport = &http.Transport{DisableCompression: true}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { meddle(w, r, proxy) }))
	t.Cleanup(front.Close)
	t.Setenv("AWS_ENDPOINT_URL", front.URL)
	t.Setenv("LINEAL_MAX_ATTEMPTS", "2")
	return onS3(t, server)
}

func onS3(t *testing.T, server *storetest.Server) *team {
	tm := newTeam(t)
	tm.remotes[origin] = must(objstore.Open(t.Context(), server.URL("repository")))(t)
	return tm
}

func TestConnectionThatDropsMidBody(t *testing.T) {
	var drops atomic.Int64
	var method, prefix atomic.Value
	drop := func(count int64, m, p string) { method.Store(m); prefix.Store(p); drops.Store(count) }
	drop(0, "", "")
	tm := behindProxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method != method.Load() || !strings.Contains(r.URL.Path, prefix.Load().(string)) || drops.Add(-1) < 0 {
			next.ServeHTTP(w, r)
			return
		}
		if r.Method == http.MethodPut {
			_, _ = r.Body.Read(make([]byte, 100))
			panic(http.ErrAbortHandler)
		}
		whole := httptest.NewRecorder()
		next.ServeHTTP(whole, r)
		maps.Copy(w.Header(), whole.Header())
		w.Header().Set("Content-Length", strconv.Itoa(whole.Body.Len()))
		w.WriteHeader(whole.Code)
		// A download that gains bytes each time would be resumed to its end.
		if r.Header.Get("If-Match") == "" {
			_, _ = w.Write(whole.Body.Next(whole.Body.Len() / 2))
		}
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	})
	const always = 1 << 30
	survived := func(err error) {
		t.Helper()
		if check(t, err); drops.Load() >= 0 {
			t.Fatal("no connection was dropped, or none came after it")
		}
	}
	a := tm.founder()
	v := a.commit(sample(1))
	drop(always, http.MethodPut, dataPacks)
	if _, err := a.tryPush(snapshot.SyncOptions{}); err == nil || sizeOf(t, tm.remotes[origin], entries) > 0 {
		t.Fatalf("with every upload cut, the push gave %v", err)
	}
	drop(1, http.MethodPut, dataPacks)
	_, err := a.tryPush(snapshot.SyncOptions{})
	survived(err)

	b := tm.clone(origin)
	drop(always, http.MethodGet, dataPacks)
	_, fetchErr := b.tryFetch()
	_, verifyErr := commandOn(b, origin, func(r *snapshot.Repository) (*snapshot.Report, error) { return r.Repair(t.Context()) })
	for _, err := range []error{b.tryRestore(dataset, ""), fetchErr, verifyErr} {
		if err == nil || errors.Is(err, snapshot.ErrDamaged) {
			t.Errorf("with every download cut, got the error %v, want one of the network", err)
		}
	}
	if _, err := os.Stat(filepath.Join(b.dir, dataset, "sub", "b.bin")); err == nil {
		t.Error("a cut download reached the workspace")
	}
	drop(1, http.MethodGet, dataPacks)
	survived(b.tryRestore(dataset, ""))
	b.has(sample(1))
	tm.whole(v, sample(1))
}

func TestStoreThatRejectsChecksumTrailers(t *testing.T) {
	tm := behindProxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		for name, values := range r.Header {
			if text := strings.ToLower(name + ":" + strings.Join(values, ",")); strings.Contains(text, "trailer") || strings.Contains(text, "aws-chunked") || strings.Contains(text, "checksum") {
				w.WriteHeader(http.StatusNotImplemented)
				return
			}
		}
		next.ServeHTTP(w, r)
	})
	a := tm.founder()
	a.expire(origin, a.share(sample(1)))
	v := a.share(sample(10))
	a.gc(origin)
	tm.whole(v, sample(10))
}

func TestStoreThatIgnoresIfNoneMatch(t *testing.T) {
	var ignoring atomic.Bool
	tm := behindProxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if ignoring.Load() {
			r.Header.Del("If-None-Match")
		}
		next.ServeHTTP(w, r)
	})
	a, store := tm.founder(), tm.remotes[origin]
	// A store may be so from the start, or become so when it is moved.
	for _, f := range []files{sample(1), sample(10)} {
		v, before := a.commit(f), copyOf(t, store)
		ignoring.Store(true)
		_, err := a.tryPush(snapshot.SyncOptions{})
		wantError(t, err, objstore.ErrNoCreateOnly, origin)
		all, _ := keys(t, store, "")
		for _, key := range all {
			if !bytes.Equal(get(t, store, key), get(t, before, key)) {
				t.Errorf("the refused push changed %s", key)
			}
		}
		ignoring.Store(false)
		a.push()
		tm.whole(v, f)
	}
}

func TestWritersAndGCShareMinIO(t *testing.T) {
	if testing.Short() {
		t.Skip("starts a server")
	}
	server := storetest.MinIO(t)
	server.Setenv(t)
	tm := onS3(t, server)
	a := tm.founder()
	a.expire(origin, a.share(sample(1)))
	var work errgroup.Group
	made := map[*snapshot.Version]files{}
	var writers []*member
	for i := range 12 {
		m, f := tm.clone(origin), sample(1).with(files{"own": strconv.Itoa(i)})
		made[m.commit(f)], writers = f, append(writers, m)
	}
	for _, m := range writers {
		work.Go(func() error { _, err := m.tryPush(snapshot.SyncOptions{}); return err })
	}
	for range 3 {
		a.gc(origin)
	}
	check(t, work.Wait())
	c := tm.clone(origin)
	for v, f := range made {
		c.restores(v, f)
	}
	c.sound(origin)
}
