package objstore_test

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strconv"
	"sync"
	"testing"

	"lineal/objstore/storetest"
)

// A fault answers a request in place of next, or meddles with next's answer.
type fault func(w http.ResponseWriter, r *http.Request, next http.Handler)

// A front is a server that puts faults before a well-behaved handler.
type front struct {
	*httptest.Server
	mu       sync.Mutex
	script   []fault
	rest     fault
	requests []*http.Request
}

// newFront serves next, or else gofakes3 with the environment pointing at it.
func newFront(t *testing.T, next http.Handler) *front {
	t.Helper()
	f := &front{}
	if next == nil {
		backend := storetest.FakeS3(t)
		backend.Setenv(t)
		next = proxyTo(t, backend.Endpoint)
		defer func() { t.Setenv("AWS_ENDPOINT_URL", f.URL) }()
	}
	f.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { f.pick(r)(w, r, next) }))
	t.Cleanup(f.Close)
	t.Setenv("LINEAL_MAX_ATTEMPTS", "3")
	return f
}

func proxyTo(t *testing.T, endpoint string) http.Handler {
	t.Helper()
	target, err := url.Parse(endpoint)
	must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport = &http.Transport{DisableCompression: true}
	return proxy
}

func (f *front) pick(r *http.Request) fault {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.requests = append(f.requests, r.Clone(r.Context()))
	if n := len(f.requests); n <= len(f.script) {
		return f.script[n-1]
	}
	if f.rest == nil {
		return pass
	}
	return f.rest
}

// once applies one fault to each of the next requests, and restarts the log.
func (f *front) once(script ...fault) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.script, f.rest, f.requests = script, nil, nil
}

// always applies a fault to every later request, and restarts the log.
func (f *front) always(rest fault) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.script, f.rest, f.requests = nil, rest, nil
}

func (f *front) wantRequests(t *testing.T, want int) []*http.Request {
	t.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.requests) != want {
		t.Fatalf("the server got %d requests, want %d", len(f.requests), want)
	}
	return f.requests
}

func pass(w http.ResponseWriter, r *http.Request, next http.Handler) { next.ServeHTTP(w, r) }

func answer(status int, body string) fault {
	return func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func refuse(status int, code string) fault {
	return answer(status, fmt.Sprintf("<Error><Code>%s</Code><Message>as planned</Message></Error>", code))
}

func ignoreRange(w http.ResponseWriter, r *http.Request, next http.Handler) {
	r.Header.Del("Range")
	next.ServeHTTP(w, r)
}

func dropReply(_ http.ResponseWriter, r *http.Request, next http.Handler) {
	next.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

// cutBody sends half of the answer and drops the connection.
func cutBody(w http.ResponseWriter, r *http.Request, next http.Handler) {
	sendHalf(w, r, next)
	panic(http.ErrAbortHandler)
}

// stallBody sends half of the answer and waits for the client to leave.
func stallBody(w http.ResponseWriter, r *http.Request, next http.Handler) {
	sendHalf(w, r, next)
	<-r.Context().Done()
}

func sendHalf(w http.ResponseWriter, r *http.Request, next http.Handler) {
	whole := httptest.NewRecorder()
	next.ServeHTTP(whole, r)
	maps.Copy(w.Header(), whole.Header())
	w.Header().Set("Content-Length", strconv.Itoa(whole.Body.Len()))
	w.WriteHeader(whole.Code)
	_, _ = w.Write(whole.Body.Next(whole.Body.Len() / 2))
	_ = http.NewResponseController(w).Flush()
}
