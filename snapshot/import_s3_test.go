package snapshot_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"lineal/objstore"
	"lineal/objstore/storetest"
	"lineal/snapshot"
)

// An outsideBucket holds data under raw/, and notes which objects lineal reads.
type outsideBucket struct {
	*storetest.Server
	t     *testing.T
	owner *minio.Client
	mu    sync.Mutex
	read  []string
	// allows, if set, sees each request first.
	allows func(*http.Request) bool
}

func newOutsideBucket(t *testing.T, objects layout) *outsideBucket {
	b := &outsideBucket{Server: storetest.FakeS3(t), t: t}
	direct, err := url.Parse(b.Endpoint)
	noError(t, err)
	b.owner, err = minio.New(direct.Host, &minio.Options{Creds: credentials.NewStaticV2("owner", "secret", ""), Region: "us-east-1"})
	noError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(direct)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if name, ok := strings.CutPrefix(r.URL.Path, "/"+b.Bucket+"/raw/"); ok && r.Method == http.MethodGet {
			b.mu.Lock()
			b.read = append(b.read, name)
			b.mu.Unlock()
		}
		if b.allows != nil && !b.allows(r) {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	b.Endpoint = front.URL
	b.Setenv(t)
	b.put(objects)
	return b
}

func (b *outsideBucket) put(objects layout) {
	b.t.Helper()
	for name, text := range objects {
		_, err := b.owner.PutObject(b.t.Context(), b.Bucket, "raw/"+name, strings.NewReader(text), int64(len(text)), minio.PutObjectOptions{})
		noError(b.t, err)
	}
}

// wasRead checks what was read since the last call.
func (b *outsideBucket) wasRead(want ...string) {
	b.t.Helper()
	b.mu.Lock()
	defer b.mu.Unlock()
	if slices.Sort(b.read); !slices.Equal(b.read, want) {
		b.t.Fatalf("read %q, want %q", b.read, want)
	}
	b.read = nil
}

func TestImportAPrefixReadsOnlyWhatChanged(t *testing.T) {
	objects := layout{"a.b": "1", "a/b/c": "2", "a/d": "3", "a0": "4", "long": strings.Repeat("row\n", 100_000)}
	d, bucket := newDesk(t), newOutsideBucket(t, objects)
	d.write(layout{"data/": ""})
	first := d.imports(bucket.URL("raw"), "data", snapshot.ImportOptions{}).Version
	bucket.wasRead("a.b", "a/b/c", "a/d", "a0", "long")
	d.holds("data", objects)
	d.is("data", snapshot.Clean)
	d.changesNothing(func() { d.imports(bucket.URL("raw")+"/", "data", snapshot.ImportOptions{}) })
	bucket.wasRead()

	bucket.put(layout{"a/d": "three", "e": "5"})
	noError(t, bucket.owner.RemoveObject(d.ctx, bucket.Bucket, "raw/a0", minio.RemoveObjectOptions{}))
	d.remove("data/a.b")
	d.imports(bucket.URL("raw"), "data", snapshot.ImportOptions{})
	bucket.wasRead("a/d", "e")
	d.holds("data", layout{"a.b": "1", "a/b/c": "2", "a/d": "three", "e": "5", "long": objects["long"]})
	d.means("data@main~1", first)
	d.verifies()
}

// A long listing is asked early whether it is a table's, whose log may come at its end.
func TestImportOfALongPrefix(t *testing.T) {
	objects := layout{"0": "1", "a": "1", "metadata/notes.json": "2"}
	for i := range 1000 {
		objects[fmt.Sprintf("A%d.tmp", i)] = "3"
	}
	d, bucket := newDesk(t), newOutsideBucket(t, objects)
	d.write(layout{".linealignore": "*.tmp\n"})

	// The listing's last page waits for the first file to be read.
	read, overlapped := make(chan struct{}), atomic.Bool{}
	first := sync.OnceFunc(func() { close(read) })
	bucket.allows = func(r *http.Request) bool {
		q := r.URL.Query()
		if strings.HasSuffix(r.URL.Path, "/raw/0") {
			first()
		} else if q.Has("continuation-token") {
			select {
			case <-read:
				overlapped.Store(true)
			case <-time.After(time.Minute):
			}
		}
		return !q.Has("versions") // the fake server cannot page those
	}
	d.imports(bucket.URL("raw"), "data", snapshot.ImportOptions{})
	if bucket.wasRead("0", "a", "metadata/notes.json"); !overlapped.Load() {
		t.Error("nothing was read until all was listed")
	}

	bucket.put(layout{deltaCommit(0): deltaStart})
	d.imports(bucket.URL("raw"), "table", snapshot.ImportOptions{})
	d.holds("table", layout{deltaCommit(0): deltaStart, "a": "1"})
}

func TestImportObeysIgnoreRules(t *testing.T) {
	d, bucket := newDesk(t), newOutsideBucket(t, layout{"a": "1", "b.tmp": "2", "_logs/c": "3"})
	d.write(layout{".linealignore": "*.tmp\n_logs/\n"})
	d.imports(bucket.URL("raw"), "data", snapshot.ImportOptions{})
	bucket.wasRead("a")
	d.is("data", snapshot.Clean)
}

func TestImportRefusesWhatNoFolderCanHold(t *testing.T) {
	d, bucket := newDesk(t), newOutsideBucket(t, layout{"a": "1", "a.b": "2", "a/b": "3"})
	d.changesNothing(func() {
		_, err := d.Import(d.ctx, bucket.URL("raw"), "data", snapshot.ImportOptions{})
		failsWith(t, err, nil, "raw/a/b")
		_, err = d.Import(d.ctx, bucket.URL("absent"), "data", snapshot.ImportOptions{})
		failsWith(t, err, objstore.ErrNotFound, "absent")
	})
}
