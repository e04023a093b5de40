//go:build slow && (linux || darwin)

package endurance

import (
	"net/http"
	"sync/atomic"
	"testing"

	"lineal/objstore/storetest"
)

// A long push saves its progress with entries that hold no version.
func TestLongPushResumesAfterKill(t *testing.T) {
	const mebibytes = 160
	server, content := storetest.MinIO(t), bulk("data", mebibytes)
	url := server.URL("team")
	u := newWorkspace(t, server, url)
	u.commit("data", sample("old"))
	u.ok("push")
	u.commit("data", content)
	u.startBehind(server.Endpoint, on(request(http.MethodPut, "/journal/"), killAfter), "push").wait().want(killed)
	reader := newClone(t, server, url)
	if got := reader.versions("data"); got != 1 {
		t.Fatalf("%d versions are visible after half a push, want 1", got)
	}

	var sent atomic.Int64
	u.startBehind(server.Endpoint, on(request(http.MethodPut, "/packs/"), func(x exchange) {
		sent.Add(x.ContentLength)
		x.forward()
	}), "push").wait().want(0)
	if got := sent.Load() >> 20; got == 0 || got > mebibytes*2/3 {
		t.Errorf("the second push sent %d MiB of %d", got, mebibytes)
	}
	reader.ok("pull")
	reader.verify("--remote", url)
	reader.wantRestores("data", content)
}
