//go:build linux || darwin

package endurance

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"lineal/objstore/storetest"
)

// serve starts a server on a free port, and returns its URL.
func (u *user) serve(flags ...string) (*process, string) {
	u.t.Helper()
	from, to, err := os.Pipe()
	must(u.t, err)
	defer from.Close()
	cmd := u.command(append([]string{"serve", "--json", "--addr", "127.0.0.1:0"}, flags...)...)
	cmd.Stdout = to
	p := launch(u.t, cmd).guarded()
	to.Close()
	var started struct{ URL string }
	if json.NewDecoder(from).Decode(&started) != nil || started.URL == "" {
		u.t.Fatalf("the server did not start: %s", p.wait())
	}
	return p, started.URL
}

func TestAKilledServerLosesNoAcknowledgedEvent(t *testing.T) {
	t.Run("workspace", func(t *testing.T) { killServers(t, newWorkspace(t, nil, "")) })
	if testing.Short() {
		return
	}
	t.Run("bucket", func(t *testing.T) {
		server := storetest.MinIO(t)
		u := newWorkspace(t, server, server.URL("served"))
		must(t, os.WriteFile(filepath.Join(u.dir, "data"), nil, 0o666))
		u.ok("commit", "data", "--remote", "origin")
		killServers(t, u, "--remote", "origin")
	})
}

func killServers(t *testing.T, u *user, flags ...string) {
	var next, count atomic.Int64
	var acknowledged sync.Map
	for round, end := range []syscall.Signal{syscall.SIGKILL, syscall.SIGKILL, syscall.SIGTERM} {
		server, url := u.serve(flags...)
		loaded, goal := make(chan struct{}), count.Load()+150
		var clients sync.WaitGroup
		for range 12 {
			clients.Go(func() {
				for {
					name := fmt.Sprint("t", next.Add(1))
					reply, err := http.Post(url+"/api/v1/lineage", "application/json", strings.NewReader(
						`{"eventTime":"2026-01-02T03:04:05Z","job":{"namespace":"n","name":"`+name+`"},"inputs":[{"namespace":"n","name":"hub"}]}`))
					if err != nil {
						return
					}
					if reply.Body.Close(); reply.StatusCode != http.StatusOK {
						t.Errorf("got %s", reply.Status)
					} else if acknowledged.Store(name, true); count.Add(1) == goal {
						close(loaded)
					}
				}
			})
		}
		server.await(loaded)
		// The command line works meanwhile, on the same store.
		must(t, os.WriteFile(filepath.Join(u.dir, "data"), fmt.Append(nil, round), 0o666))
		u.ok(append([]string{"commit", "data"}, flags...)...)
		u.ok(append([]string{"impact", "hub", "--count"}, flags...)...)
		server.signal(end)
		server.wait().want(map[syscall.Signal]int{syscall.SIGKILL: killed, syscall.SIGTERM: 0}[end])
		clients.Wait()
	}
	var answer struct{ Nodes []struct{ Name string } }
	must(t, json.Unmarshal([]byte(u.start(append([]string{"impact", "hub", "--limit", "0", "--json"}, flags...)...).wait().want(0).stdout), &answer))
	for _, n := range answer.Nodes {
		acknowledged.Delete(n.Name)
	}
	for name := range acknowledged.Range {
		t.Errorf("the event of %s was acknowledged, and is lost", name)
	}
	u.ok(append([]string{"verify"}, flags...)...)
}
