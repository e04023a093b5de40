//go:build linux || darwin

package endurance

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"lineal/objstore/storetest"
)

func stallBeforeReply(x exchange) { x.hang() }

func stallInReply(x exchange) {
	x.sendHalf(x.withhold())
	x.hang()
}

// A scene is a remote with one dataset, and a web server with one file.
type scene struct {
	server  *storetest.Server
	url     string
	web     string
	content files
	clone   *user
}

func newScene(t *testing.T) *scene {
	t.Helper()
	s := &scene{server: storetest.FakeS3(t), content: sample("remote")}
	s.url = s.server.URL("team")
	author := newWorkspace(t, s.server, s.url)
	author.commit("data", s.content)
	author.ok("push")
	s.clone = newClone(t, s.server, s.url)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", `"1"`)
		http.ServeContent(w, r, "file.bin", time.Time{}, strings.NewReader(s.content["chunked.bin"]))
	}))
	t.Cleanup(web.Close)
	s.web = web.URL
	return s
}

// A stuck command is one whose requests of some kind get no further.
type stuck struct {
	name string
	// args may have {proxy} for the proxy's URL, which then leads to the web server.
	args  string
	at    matcher
	stall fault
}

// start runs the command in a new clone that has a version to push, and more to commit.
func (s *scene) start(t *testing.T, c stuck, decide fault, settings ...string) (*user, *process) {
	t.Helper()
	u, endpoint := s.clone.twin(t), s.server.Endpoint
	name := strings.NewReplacer("/", "-").Replace(t.Name())
	u.commit(name, sample(name))
	u.write("fresh", sample(name+"-fresh"))
	if strings.Contains(c.args, "{proxy}") {
		endpoint = s.web
	}
	return u, u.with(settings...).startBehind(endpoint, decide, strings.Fields(c.args)...)
}

func stalls() []stuck {
	data := request(http.MethodGet, "/packs/d")
	return []stuck{
		{"PullBeforeReply", "pull", anyRequest, stallBeforeReply},
		{"PushBeforeReply", "push", request(http.MethodPut, "/packs/d"), stallBeforeReply},
		{"RestoreBeforeReply", "restore data", data, stallBeforeReply},
		{"RestoreInReply", "restore data", data, stallInReply},
		{"ListingInReply", "gc --remote origin --dry-run", func(x exchange) bool { return x.URL.Query().Has("list-type") }, stallInReply},
		{"ImportBeforeReply", "import {proxy}/file.bin data.bin", anyRequest, stallBeforeReply},
		{"ImportInReply", "import {proxy}/file.bin data.bin", request(http.MethodGet, "/"), stallInReply},
	}
}

// eachAtOnce overlaps subtests that mostly wait, whatever the limit on parallel tests.
func eachAtOnce(t *testing.T, cases []stuck, test func(*testing.T, stuck)) {
	var group sync.WaitGroup
	for _, c := range cases {
		group.Go(func() { t.Run(c.name, func(t *testing.T) { test(t, c) }) })
	}
	group.Wait()
}

// shortStall is still long enough that a busy machine does not stall three times.
const shortStall = "LINEAL_STALL_TIMEOUT=1s"

func TestStallEndsInRetryThenError(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	eachAtOnce(t, stalls(), func(t *testing.T, c stuck) {
		var tries sync.Map
		var retried atomic.Bool
		u, p := s.start(t, c, on(c.at, func(x exchange) {
			if _, again := tries.LoadOrStore(fmt.Sprint(x.Method, x.URL), true); again {
				retried.Store(true)
			}
			c.stall(x)
		}), shortStall)
		p.wait().wantError("stalled")
		if !retried.Load() {
			t.Error("no stalled request was sent again")
		}
		u.wantNo("data*")
		u.verify()
	})
	s.clone.verify("--remote", s.url)
}

func TestOneStallIsSurvived(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	eachAtOnce(t, stalls(), func(t *testing.T, c stuck) {
		var stalled atomic.Bool
		u, p := s.start(t, c, on(nth(1, c.at), noting(&stalled, anyRequest, c.stall)), shortStall)
		if p.wait().want(0); !stalled.Load() {
			t.Error("no request was stalled")
		}
		switch verb, _, _ := strings.Cut(c.args, " "); verb {
		case "restore":
			wantFiles(t, u.path("data"), s.content)
		case "import":
			if u.ok("cat", "data.bin").stdout != s.content["chunked.bin"] {
				t.Error("the imported file differs")
			}
		}
	})
	s.clone.verify("--remote", s.url)
}

// The pack is too large for the sockets' buffers, so the client blocks in a write.
func TestStallInUpload(t *testing.T) {
	t.Parallel()
	server := storetest.FakeS3(t)
	u := newWorkspace(t, server, server.URL("team"))
	u.commit("data", bulk("data", 12))
	var tries atomic.Int64
	u.with("LINEAL_STALL_TIMEOUT=2s", "LINEAL_MAX_ATTEMPTS=2").startBehind(server.Endpoint, on(request(http.MethodPut, "/packs/d"), func(x exchange) {
		tries.Add(1)
		x.hang()
	}), "push").wait().wantError("stalled")
	if got := tries.Load(); got != 2 {
		t.Errorf("the pack was sent %d times, want 2", got)
	}
}
