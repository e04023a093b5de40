//go:build linux || darwin

package endurance

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// An exchange is a request that has reached a proxy.
type exchange struct {
	*http.Request
	reply  http.ResponseWriter
	server http.Handler
	// client is the process that sent it.
	client *process
	// stalled, if set, is called when the exchange begins to hang.
	stalled func()
}

// A fault decides what becomes of each request. Calls may overlap.
type fault func(exchange)

// startBehind starts the program with a proxy of its own between it and the server
// at endpoint. The process is done only when the proxy has no request left, so none
// takes effect later. In args, {proxy} stands for the proxy's URL.
func (u *user) startBehind(endpoint string, decide fault, args ...string) *process {
	u.t.Helper()
	proxy := httptest.NewUnstartedServer(nil)
	u.t.Cleanup(proxy.Close)
	address, args := "http://"+proxy.Listener.Addr().String(), slices.Clone(args)
	for i := range args {
		args[i] = strings.ReplaceAll(args[i], "{proxy}", address)
	}
	client := u.with("AWS_ENDPOINT_URL=" + address).start(args...)
	server := relay(u.t, endpoint)
	proxy.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		decide(exchange{Request: r, reply: w, server: server, client: client})
	})
	proxy.Start()
	both := &process{cmd: client.cmd, done: make(chan struct{})}
	go func() {
		both.result = client.wait()
		proxy.Close()
		close(both.done)
	}()
	u.t.Cleanup(both.kill)
	return both
}

// relay passes requests on with their Host, which the signature covers.
func relay(t *testing.T, endpoint string) http.Handler {
	t.Helper()
	target, err := url.Parse(endpoint)
	must(t, err)
	transport := &http.Transport{DisableCompression: true}
	t.Cleanup(transport.CloseIdleConnections)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport = transport
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	return proxy
}

func (x exchange) forward() { x.server.ServeHTTP(x.reply, x.Request) }

// withhold lets the request take effect, and keeps the reply from the client.
func (x exchange) withhold() *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	x.server.ServeHTTP(reply, x.Request)
	return reply
}

// sendHalf sends the reply's header and half of its body.
func (x exchange) sendHalf(reply *httptest.ResponseRecorder) {
	for name, values := range reply.Header() {
		x.reply.Header()[name] = values
	}
	x.reply.WriteHeader(reply.Code)
	_, _ = x.reply.Write(reply.Body.Next(reply.Body.Len() / 2))
	_ = http.NewResponseController(x.reply).Flush()
}

// hang keeps the connection open and silent for as long as the client lives.
func (x exchange) hang() {
	if x.stalled != nil {
		x.stalled()
	}
	<-x.client.done
}

// A matcher picks requests.
type matcher func(exchange) bool

func anyRequest(exchange) bool { return true }

func anyWrite(x exchange) bool { return x.Method != http.MethodGet && x.Method != http.MethodHead }

// request matches by method, and by a part of the path.
func request(method, part string) matcher {
	return func(x exchange) bool { return x.Method == method && strings.Contains(x.URL.Path, part) }
}

// nth matches only the nth of the requests that match, counting from 1.
func nth(n int, matches matcher) matcher {
	var count atomic.Int64
	return func(x exchange) bool { return matches(x) && count.Add(1) == int64(n) }
}

// on applies a fault to the requests that match, and forwards the rest.
func on(matches matcher, apply fault) fault {
	return func(x exchange) {
		if matches(x) {
			apply(x)
		} else {
			x.forward()
		}
	}
}

func killBefore(x exchange) { x.client.kill() }

func killAfter(x exchange) {
	x.withhold()
	x.client.kill()
}

// halfway makes an upload call do when half of its body has been passed on.
func (x exchange) halfway(do func()) {
	pause := readerFunc(func([]byte) (int, error) {
		do()
		return 0, io.EOF
	})
	x.Body = io.NopCloser(io.MultiReader(io.LimitReader(x.Body, x.ContentLength/2), pause, x.Body))
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// newEvent returns a channel, and a function that closes it however often it is called.
func newEvent() (<-chan struct{}, func()) {
	event := make(chan struct{})
	return event, sync.OnceFunc(func() { close(event) })
}

func happened(event <-chan struct{}) bool {
	select {
	case <-event:
		return true
	default:
		return false
	}
}
