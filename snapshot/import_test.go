package snapshot_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"lineal/objstore"
	"lineal/snapshot"
)

// A webFile is served on loopback, with an ETag.
type webFile struct {
	url  string
	text atomic.Pointer[string]
	gets atomic.Int64
}

func serveFile(t *testing.T, text string) *webFile {
	f := &webFile{}
	f.text.Store(&text)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/table.csv" {
			http.NotFound(w, r)
			return
		}
		if r.Method == http.MethodGet && r.Header.Get("Range") != "bytes=0-0" {
			f.gets.Add(1)
		}
		text := *f.text.Load()
		w.Header().Set("ETag", fmt.Sprintf(`"v%x"`, sha256.Sum256([]byte(text))))
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(text))
	}))
	t.Cleanup(server.Close)
	f.url = server.URL + "/table.csv"
	return f
}

func (d *desk) imports(url, path string, opts snapshot.ImportOptions) *snapshot.Commit {
	d.t.Helper()
	c, err := d.Import(d.ctx, url, path, opts)
	noError(d.t, err)
	return c
}

func TestImportAWebFile(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("a,b\n", 200_000)
	d, web := newDesk(t), serveFile(t, long)
	first := d.imports(web.url+"?token=secret", "data/t.csv", snapshot.ImportOptions{Tag: "v1"}).Version
	d.holds("data", layout{"t.csv": long})
	d.is("data/t.csv", snapshot.Clean)
	d.means("data/t.csv@v1", first)
	if first.Origin.Name != web.url {
		t.Fatalf("the origin is %s", first.Origin.Name)
	}

	web.gets.Store(0)
	d.changesNothing(func() { d.imports(web.url+"?token=secret", "data/t.csv", snapshot.ImportOptions{}) })
	if web.gets.Load() != 0 {
		t.Fatal("an unchanged file was read again")
	}
	web.text.Store(new("c,d\n"))
	d.imports(web.url, "data/t.csv", snapshot.ImportOptions{})
	d.holds("data", layout{"t.csv": "c,d\n"})
	d.means("data/t.csv@main~1", first)
	d.verifies()
}

func TestRefusedImportChangesNothing(t *testing.T) {
	t.Parallel()
	d, web, disk := newDesk(t), serveFile(t, "1"), t.TempDir()
	d.imports(web.url, "t.csv", snapshot.ImportOptions{Tag: "v1"})
	d.commitWith(disk, snapshot.CommitOptions{As: "team"})
	d.write(layout{"mine.csv": "unsaved"})
	web.text.Store(new("2"))
	for _, c := range []struct {
		url, path, tag string
		class          error
	}{
		{web.url + ".gone", "t.csv", "", objstore.ErrNotFound},
		{web.url, "t.csv", "v1", snapshot.ErrExists},
		{web.url, "t.csv", "main", nil},
		{web.url, "t.csv/inner", "", snapshot.ErrNested},
		{web.url, "mine.csv", "", snapshot.ErrUncommitted},
		{web.url, "team", "", snapshot.ErrOutside},
		{web.url, disk, "", snapshot.ErrOutside},
	} {
		d.changesNothing(func() {
			_, err := d.Import(d.ctx, c.url, c.path, snapshot.ImportOptions{Tag: c.tag})
			failsWith(t, err, c.class)
		})
	}
}

func TestImportsThatLeaveTheFilesFollowEachOther(t *testing.T) {
	t.Parallel()
	d, web := newDesk(t), serveFile(t, "1")
	d.imports(web.url, "away.csv", snapshot.ImportOptions{NoFiles: true})
	d.is("away.csv", snapshot.Absent)

	last := d.imports(web.url, "t.csv", snapshot.ImportOptions{}).Version
	for _, text := range []string{"2", "3", "1"} {
		web.text.Store(&text)
		v := d.imports(web.url, "t.csv", snapshot.ImportOptions{NoFiles: true}).Version
		d.means("t.csv@main~1", last)
		if last = v; d.cat("t.csv") != text || d.text("t.csv") != "1" {
			t.Fatalf("the version holds %q, and the file %q", d.cat("t.csv"), d.text("t.csv"))
		}
	}
}
