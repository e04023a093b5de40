//go:build slow

package endurance

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"

	"lineal/objstore/storetest"
)

// A cluster is four MinIO nodes with a drive each. It writes while three are up.
type cluster struct {
	t     *testing.T
	dir   string
	nodes [4]*process
	// Server is the first node.
	*storetest.Server
}

// The address exists only in the test's own network namespace. Nodes on 127.0.0.1
// wait for each other for ever inside a container.
func nodeAddress(i int) string { return fmt.Sprintf("10.77.0.1:%d", 9001+i) }

func newCluster(t *testing.T) *cluster {
	t.Helper()
	raiseLoopback(t, []byte{10, 77, 0, 1})
	c := &cluster{t: t, dir: t.TempDir(), Server: &storetest.Server{Endpoint: "http://" + nodeAddress(0), Bucket: "lineal"}}
	for i := range c.nodes {
		c.start(i)
	}
	c.awaitHealth()
	must(t, admin(t, c.Server).MakeBucket(t.Context(), c.Bucket, minio.MakeBucketOptions{}))
	return c
}

func (c *cluster) start(i int) {
	cmd := exec.Command("minio", "server", "--quiet", "--address", nodeAddress(i), "--certs-dir", filepath.Join(c.dir, "certs"))
	for peer := range c.nodes {
		cmd.Args = append(cmd.Args, fmt.Sprintf("http://%s%s/drive%d", nodeAddress(peer), c.dir, peer))
	}
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + c.dir, "MINIO_UPDATE=off", "MINIO_BROWSER=off", "MINIO_CI_CD=1",
		"MINIO_ROOT_USER=" + setting(c.Server, "AWS_ACCESS_KEY_ID"), "MINIO_ROOT_PASSWORD=" + setting(c.Server, "AWS_SECRET_ACCESS_KEY"),
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	c.nodes[i] = launch(c.t, cmd)
}

// awaitHealth returns once every node says that it could be lost with no harm to
// writes, which is so only when it sees all four drives.
func (c *cluster) awaitHealth() {
	c.t.Helper()
	client, deadline := http.Client{Timeout: 5 * time.Second}, time.Now().Add(hangGuard)
	for i := 0; i < len(c.nodes); {
		reply, err := client.Get("http://" + nodeAddress(i) + "/minio/health/cluster?maintenance=true")
		if err == nil {
			if _ = reply.Body.Close(); reply.StatusCode == http.StatusOK {
				i++
				continue
			}
		}
		if happened(c.nodes[i].done) || time.Now().After(deadline) {
			c.nodes[i].kill()
			c.t.Fatalf("node %d did not become ready: %s", i, c.nodes[i].result)
		}
		time.Sleep(200 * time.Millisecond)
	}
}

// failover stands for a load balancer. It sends requests to one node, and to the
// next once that is dead. The request that at picks goes to kill.
func (c *cluster) failover(node int, at matcher, kill fault) fault {
	victim := c.nodes[node]
	first, next := relay(c.t, "http://"+nodeAddress(node)), relay(c.t, "http://"+nodeAddress((node+1)%len(c.nodes)))
	return func(x exchange) {
		if x.server = first; happened(victim.done) {
			x.server = next
		}
		on(at, kill)(x)
	}
}

// The node that serves the client is killed, once in an upload and once in a
// download. The first is started again in between: four nodes promise to outlive
// only one loss at a time for writes. What was written without it may not have been
// healed when the second dies.
func TestClusterLosesNodes(t *testing.T) {
	storetest.Program(t, "minio")
	inNamespaces(t, func() {
		c := newCluster(t)
		url, earlier, content := c.URL("team"), sample("earlier"), bulk("data", 80)
		author := newWorkspace(t, c.Server, url)
		earlierRef := author.commit("data", earlier)
		author.ok("push")
		ref := author.commit("data", content)

		var cut atomic.Int64
		author.startBehind(c.Endpoint, c.failover(1, nth(3, request(http.MethodPut, "/packs/d")), func(x exchange) {
			x.halfway(func() {
				c.nodes[1].kill()
				cut.Add(1)
			})
			x.forward()
		}), "push").wait().want(0)
		if cut.Load() != 1 {
			t.Fatal("no node was killed in an upload")
		}
		newUser(t, c.Server).verify("--remote", url)

		c.start(1)
		c.awaitHealth()
		reader := newClone(t, c.Server, url)
		reader.startBehind(c.Endpoint, c.failover(2, nth(3, request(http.MethodGet, "/packs/d")), func(x exchange) {
			x.sendHalf(x.withhold())
			c.nodes[2].kill()
			cut.Add(1)
			panic(http.ErrAbortHandler)
		}), "restore", "data").wait().want(0)
		if cut.Load() != 2 {
			t.Fatal("no node was killed in a download")
		}
		wantFiles(t, reader.path("data"), content)

		later := reader.commit("data", sample("later"))
		reader.ok("push")
		last := newClone(t, c.Server, url)
		last.verify("--remote", url)
		last.wantRestores(earlierRef, earlier)
		last.wantRestores(ref, content)
		last.wantRestores(later, sample("later"))
	})
}
