//go:build linux || darwin

package endurance

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"lineal/objstore/storetest"
)

// collect returns the arguments of the most eager gc.
func collect(flags ...string) []string {
	return append([]string{"gc", "--grace", "0s", "--yes"}, flags...)
}

// killAtEveryWrite calls try with faults that kill a client before and after its
// first write, then its second, and so on. Try names the state that the kill left,
// or returns "" if the client finished. The result is how often each was seen.
func killAtEveryWrite(t *testing.T, try func(t *testing.T, kill fault) string) map[string]int {
	t.Helper()
	seen := map[string]int{}
	for n := 1; ; n++ {
		for when, kill := range map[string]fault{"Before": killBefore, "After": killAfter} {
			state := ""
			if !t.Run(fmt.Sprint(when, n), func(t *testing.T) { state = try(t, on(nth(n, anyWrite), kill)) }) {
				t.FailNow()
			}
			if state == "" {
				return seen
			}
			seen[state]++
		}
	}
}

// noting sets the flag when a request that matches comes by.
func noting(flag *atomic.Bool, matches matcher, next fault) fault {
	return func(x exchange) {
		if matches(x) {
			flag.Store(true)
		}
		next(x)
	}
}

func TestKillPushAtAnyWrite(t *testing.T) {
	t.Parallel()
	server, content := storetest.FakeS3(t), sample("new")
	seen := killAtEveryWrite(t, func(t *testing.T, kill fault) string {
		url := server.URL(t.Name())
		u := newWorkspace(t, server, url)
		u.commit("data", sample("old"))
		u.ok("push")
		u.commit("data", content)
		var uploaded atomic.Bool
		r := u.startBehind(server.Endpoint, noting(&uploaded, request(http.MethodPut, "/index/"), kill), "push").wait()
		if r.status == 0 {
			return ""
		}
		r.want(killed)

		reader, state, visible := newClone(t, server, url), "invisible", sample("old")
		if reader.versions("data") == 2 {
			state, visible = "whole", content
		} else if uploaded.Load() {
			state = "uploaded and invisible"
		}
		reader.wantRestores("data", visible)
		reader.verify("--remote", url)

		u.ok("push")
		reader.ok("pull")
		reader.wantRestores("data", content)
		reader.verify("--remote", url)
		return state
	})
	wantSeen(t, seen, "invisible", "uploaded and invisible", "whole")
}

// The first push also makes the repository, and checks the store's create-only writes.
func TestKillFirstPushAtAnyWrite(t *testing.T) {
	t.Parallel()
	server, content := storetest.FakeS3(t), sample("first")
	origin := newWorkspace(t, server, "")
	origin.commit("data", content)
	seen := killAtEveryWrite(t, func(t *testing.T, kill fault) string {
		url, u := server.URL(t.Name()), origin.twin(t)
		u.ok("remote", "add", "origin", url)
		r := u.startBehind(server.Endpoint, kill, "push").wait()
		if r.status == 0 {
			return ""
		}
		r.want(killed)

		reader, state := newUser(t, server), "whole"
		if r := reader.run("ls", "--remote", url); r.status != 0 {
			r.wantError("the first lineal push")
			state = "no repository"
		} else if strings.Contains(r.stdout, "data") {
			reader.wantRestores("data", content, "--remote", url)
		} else {
			state = "invisible"
		}
		u.ok("push")
		reader.verify("--remote", url)
		reader.wantRestores("data", content, "--remote", url)
		return state
	})
	wantSeen(t, seen, "no repository", "invisible", "whole")
}

func TestKillRemoteGCAtAnyWrite(t *testing.T) {
	t.Parallel()
	server, kept := storetest.FakeS3(t), sample("kept")
	origin := newWorkspace(t, server, "")
	expired := origin.commit("data", sample("expired"))
	ref := origin.commit("data", kept)
	seen := killAtEveryWrite(t, func(t *testing.T, kill fault) string {
		url, u := server.URL(t.Name()), origin.twin(t)
		u.ok("remote", "add", "origin", url)
		u.ok("push")
		u.ok("expire", expired, "--yes")
		u.ok("push")
		var deleting atomic.Bool
		r := u.startBehind(server.Endpoint, noting(&deleting, request(http.MethodDelete, "/packs/"), kill), collect("--remote", url)...).wait()
		if r.status == 0 {
			return ""
		}
		r.want(killed)

		// These are the bytes that the dead gc was about to free.
		again := u.commit("data", sample("expired"))
		push, reader := u.start("push"), newUser(t, server)
		reader.wantRestores(ref, kept, "--remote", url)
		push.wait().want(0)
		reader.ok(collect("--remote", url)...)
		reader.verify("--remote", url)
		newUser(t, server).wantRestores(again, sample("expired"), "--remote", url)
		if deleting.Load() {
			return "deleting"
		}
		return "copying"
	})
	wantSeen(t, seen, "copying", "deleting")
}

func TestKillRestoreInMidDownload(t *testing.T) {
	t.Parallel()
	server, content := storetest.FakeS3(t), bulk("data", 3)
	author := newWorkspace(t, server, server.URL("team"))
	author.commit("data", content)
	author.ok("push")

	u := newClone(t, server, server.URL("team"))
	u.startBehind(server.Endpoint, on(request(http.MethodGet, "/packs/d"), func(x exchange) {
		x.sendHalf(x.withhold())
		x.client.kill()
	}), "restore", "data").wait().want(killed)
	u.wantNo("data")
	u.ok("restore", "data")
	wantFiles(t, u.path("data"), content)
	u.wantNo(".lineal-tmp-*")
	u.verify()
}
