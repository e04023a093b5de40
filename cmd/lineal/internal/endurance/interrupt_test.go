//go:build linux || darwin

package endurance

import (
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"
)

const interrupted = 130

// interrupt presses Ctrl-C. How long the process then lives is only logged, since a
// busy machine can make it any length.
func (p *process) interrupt(t *testing.T) {
	t.Helper()
	sent := time.Now()
	p.signal(syscall.SIGINT)
	p.wait().want(interrupted)
	t.Logf("stopped after %s", time.Since(sent).Round(time.Millisecond))
}

func TestInterruptWhileStalled(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	data, upload := request(http.MethodGet, "/packs/d"), request(http.MethodPut, "/packs/d")
	for _, c := range []stuck{
		{"Commit", "commit fresh --remote origin", upload, stallBeforeReply},
		{"Push", "push", upload, stallBeforeReply},
		{"PushAtEntry", "push", request(http.MethodPut, "/journal/"), stallBeforeReply},
		{"Pull", "pull", anyRequest, stallBeforeReply},
		{"PullAll", "pull --all", data, stallInReply},
		{"Clone", "clone " + s.url + " ~/second", request(http.MethodGet, "/packs/m"), stallInReply},
		{"Restore", "restore data", data, stallInReply},
		{"Verify", "verify --remote origin", data, stallInReply},
		{"GC", "gc --remote origin --grace 0s --yes", anyRequest, stallBeforeReply},
		{"Import", "import {proxy}/file.bin data.bin", request(http.MethodGet, "/"), stallInReply},
		{"ImportS3", "import " + s.url + "/packs data.bin", data, stallInReply},
		{"Cat", "cat data:chunked.bin", data, stallInReply},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.args = strings.Replace(c.args, "~", t.TempDir(), 1)
			reached, reach := newEvent()
			u, p := s.start(t, c, on(c.at, func(x exchange) {
				x.stalled = reach
				c.stall(x)
			}))
			p.await(reached)
			p.interrupt(t)
			u.wantNo("data*")
			u.verify()
			if c.name != "Import" {
				u.ok(strings.Fields(c.args)...)
			}
		})
	}
	s.clone.verify("--remote", s.url)
}

// A write to a full pipe takes no notice of a context.
func TestInterruptWhileNobodyReads(t *testing.T) {
	t.Parallel()
	u := newWorkspace(t, nil, "")
	u.commit("data", files{"large": noise("large", 4<<20)})
	r, w, err := os.Pipe()
	must(t, err)
	defer r.Close()
	cmd := u.command("cat", "data:large")
	cmd.Stdout = w
	p := launch(t, cmd).guarded()
	must(t, w.Close())
	_, err = r.Read(make([]byte, 1))
	must(t, err)
	p.interrupt(t)
}
