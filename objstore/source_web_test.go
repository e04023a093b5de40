package objstore_test

import (
	"crypto/md5"
	"crypto/sha256"
	"encoding/base64"
	"io"
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	"lineal/objstore"
)

func webFile(content string, header http.Header) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		maps.Copy(w.Header(), header)
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
	})
}

// webSource returns a source whose URL holds two secrets.
func webSource(t *testing.T, server *front) objstore.Source {
	t.Helper()
	return openSource(t, strings.Replace(server.URL, "//", "//me:hunter2@", 1)+"/a.csv?token=hunter2#part")
}

func TestWebSourcePins(t *testing.T) {
	const monday = "Mon, 01 Jan 2024 00:00:00 GMT"
	for _, c := range []struct {
		header http.Header
		pin    string
	}{
		{http.Header{"Etag": {`"v1"`}, "Last-Modified": {monday}}, "etag:v1"},
		{http.Header{"Last-Modified": {monday}}, "modified:" + monday + " length:7"},
		{http.Header{"Last-Modified": {monday}, "Date": {monday}}, ""},
		{http.Header{"Etag": {`W/"v1"`}}, ""},
		{nil, ""},
	} {
		server := newFront(t, webFile("content", c.header))
		if got := wantFiles(t, openSource(t, server.URL+"/a"), "=content")[0]; got.Pin != c.pin || got.Size != 7 {
			t.Errorf("with %v the file is %+v, want the pin %q", c.header, got, c.pin)
		}
	}
	server := newFront(t, webFile("", http.Header{"Etag": {`"v1"`}}))
	one, two := wantFiles(t, openSource(t, server.URL+"/a?id=1"), "="), wantFiles(t, webSource(t, server), "=")
	if one[0].Pin == two[0].Pin || strings.Contains(two[0].Pin, "hunter2") {
		t.Errorf("two queries gave the pins %q and %q", one[0].Pin, two[0].Pin)
	}
	if got := webSource(t, server).String(); got != server.URL+"/a.csv" {
		t.Errorf("the source is named %s", got)
	}
}

func TestWebSourceFaults(t *testing.T) {
	server := newFront(t, webFile("content", http.Header{"Etag": {`"v1"`}}))
	source := webSource(t, server)
	t.Setenv("LINEAL_STALL_TIMEOUT", "300ms")
	impatient := webSource(t, server)
	file := wantFiles(t, source, "=content")[0]
	for _, script := range [][]fault{{answer(503, "")}, {cutBody}, {stallBody}, {cutBody, ignoreRange}} {
		server.once(script...)
		if got, err := drain(impatient.Open(t.Context(), file)); got != "content" || err != nil {
			t.Errorf("read %q, %v", got, err)
		}
	}
	changed := func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		webFile("CONTENT", http.Header{"Etag": {`"v2"`}}).ServeHTTP(w, r)
	}
	badRedirect := func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Location", "/%zz?token=hunter2")
		w.WriteHeader(http.StatusFound)
	}
	for _, c := range []struct {
		script []fault
		class  error
	}{
		{[]fault{changed}, objstore.ErrChanged},
		{[]fault{cutBody, changed}, objstore.ErrChanged},
		{[]fault{cutBody, cutBody, cutBody}, nil},
		{[]fault{answer(500, ""), answer(500, ""), answer(500, "")}, nil},
		{[]fault{answer(404, "hunter2")}, objstore.ErrNotFound},
		{[]fault{answer(403, "")}, objstore.ErrDenied},
		{[]fault{badRedirect}, nil},
	} {
		server.once(c.script...)
		_, err := drain(source.Open(t.Context(), file))
		wantError(t, err, c.class, server.URL+"/a.csv")
		server.wantRequests(t, len(c.script))
	}
	server.Close()
	_, err := files(t, webSource(t, server))
	wantError(t, err, nil, "refused")
}

func TestWebSourceDoesNotSpliceBlindly(t *testing.T) {
	server := newFront(t, webFile("content", nil))
	server.once(cutBody)
	_, err := drain(webSource(t, server).Open(t.Context(), objstore.SourceFile{Size: 7}))
	wantError(t, err, nil, "no ETag")
}

func TestWebSourceChecksDigests(t *testing.T) {
	md, sha := md5.Sum([]byte("content")), sha256.Sum256([]byte("content"))
	for name, value := range map[string]string{
		"Content-Md5": base64.StdEncoding.EncodeToString(md[:]),
		"Digest":      "unixsum=1, SHA-256=" + base64.StdEncoding.EncodeToString(sha[:]),
		"Repr-Digest": "sha-256=:" + base64.StdEncoding.EncodeToString(sha[:]) + ":",
	} {
		header := http.Header{name: {value}, "Etag": {`"v1"`}}
		server := newFront(t, webFile("content", header))
		server.once(pass, cutBody)
		file := wantFiles(t, webSource(t, server), "=content")[0]

		body, err := webSource(t, newFront(t, webFile("CONTENT", header))).Open(t.Context(), file)
		must(t, err)
		_, err = io.ReadFull(body, make([]byte, file.Size))
		wantError(t, err, nil, "digest")
		must(t, body.Close())
	}
}
