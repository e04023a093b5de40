package objstore_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"lineal/objstore"
)

func randomText(size int) string {
	var text strings.Builder
	for text.Len() < size {
		text.WriteString(rand.Text())
	}
	return text.String()[:size]
}

func TestPutRetries(t *testing.T) {
	server := newFront(t, nil)
	store := open(t, "s3://lineal")
	damage := func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		r.Body = io.NopCloser(strings.NewReader("CONTENT"))
		next.ServeHTTP(w, r)
	}
	for key, fault := range map[string]fault{"race": refuse(409, "ConditionalRequestConflict"), "busy": refuse(503, "SlowDown"), "damaged": damage} {
		server.once(fault)
		must(t, put(t, store, key, "content"))
		server.wantRequests(t, 2)
		wantContent(t, store, key, "content")
	}

	server.once(dropReply)
	wantError(t, put(t, store, "lost", "mine"), objstore.ErrConflict)
	wantContent(t, store, "lost", "mine")

	server.always(refuse(409, "ConditionalRequestConflict"))
	wantError(t, put(t, store, "never", "x"), nil, "ConditionalRequestConflict", "attempt 3")
}

func TestGetResumes(t *testing.T) {
	server := newFront(t, nil)
	store, content := open(t, "s3://lineal"), randomText(1000)
	must(t, put(t, store, "key", content))

	server.once(cutBody)
	wantContent(t, store, "key", content)
	if got := server.wantRequests(t, 2)[1].Header.Get("Range"); got != "bytes=500-999" {
		t.Errorf("resumed with range %q", got)
	}
	for _, script := range [][]fault{{cutBody}, {ignoreRange}, {cutBody, ignoreRange}} {
		server.once(script...)
		if got, err := drain(store.Get(t.Context(), "key", objstore.Span{Offset: 100, Length: 300})); got != content[100:400] || err != nil {
			t.Errorf("read %q, %v", got, err)
		}
	}
	server.always(ignoreRange)
	if got, err := drain(store.Get(t.Context(), "key", objstore.Span{Offset: 2000})); got != "" || err != nil {
		t.Errorf("read %q, %v past the end", got, err)
	}

	server.always(cutBody)
	_, err := get(t, store, "key")
	wantError(t, err, nil, "s3://lineal/key", "closed early")
	server.wantRequests(t, 3)

	server.once(cutBody)
	body, err := store.Get(t.Context(), "key", objstore.Span{})
	must(t, store.Put(t.Context(), "key", strings.NewReader(randomText(1000)), objstore.Always))
	_, err = drain(body, err)
	wantError(t, err, objstore.ErrChanged)
}

func TestGetOutlastsCutsWhileItProgresses(t *testing.T) {
	server := newFront(t, nil)
	store, content := open(t, "s3://lineal"), randomText(8<<20)
	must(t, put(t, store, "key", content))
	server.once(cutBody, cutBody, cutBody)
	wantContent(t, store, "key", content)
}

func TestStalledDownload(t *testing.T) {
	server := newFront(t, nil)
	must(t, put(t, open(t, "s3://lineal"), "key", "content"))
	t.Setenv("LINEAL_MAX_ATTEMPTS", "")
	t.Setenv("LINEAL_STALL_TIMEOUT", "300ms")
	store := open(t, "s3://lineal")

	server.once(stallBody)
	wantContent(t, store, "key", "content")
	server.always(stallBody)
	_, err := get(t, store, "key")
	wantError(t, err, nil, "stalled", "attempt 3")
}

func TestStalledUpload(t *testing.T) {
	server := newFront(t, nil)
	t.Setenv("LINEAL_STALL_TIMEOUT", "300ms")
	store := open(t, "s3://lineal")
	stall := func(http.ResponseWriter, *http.Request, http.Handler) { <-t.Context().Done() }

	server.once(stall)
	must(t, store.Put(t.Context(), "small", strings.NewReader("content"), objstore.Always))
	wantContent(t, store, "small", "content")
	server.always(stall)
	wantError(t, put(t, store, "more than the socket buffers", strings.Repeat("x", 24<<20)), nil, "stalled", "attempt 3")
}

func TestCancelEndsAStall(t *testing.T) {
	server := newFront(t, nil)
	t.Setenv("LINEAL_STALL_TIMEOUT", "24h")
	store := open(t, "s3://lineal")
	must(t, put(t, store, "key", "content"))

	ctx, cancel := context.WithCancel(t.Context())
	server.always(stallBody)
	body, err := store.Get(ctx, "key", objstore.Span{})
	server.always(func(http.ResponseWriter, *http.Request, http.Handler) {
		cancel()
		<-t.Context().Done()
	})
	wantError(t, store.Put(ctx, "other", strings.NewReader("x"), objstore.Always), context.Canceled)
	_, err = drain(body, err)
	wantError(t, err, context.Canceled)
}

func TestListResumesOrFails(t *testing.T) {
	server := newFront(t, nil)
	store := open(t, "s3://lineal/p")
	var want []string
	for i := range 1003 {
		want = append(want, fmt.Sprintf("%04d", i))
		must(t, put(t, store, want[i], ""))
	}
	server.once(pass, cutBody)
	if got, err := list(t, store, ""); !slices.Equal(got, want) || err != nil {
		t.Errorf("listed %d keys, %v", len(got), err)
	}
	server.once(pass, refuse(403, "AccessDenied"))
	_, err := list(t, store, "")
	wantError(t, err, objstore.ErrDenied)

	server.once(answer(200, "<ListBucketResult><Contents><Key>p/b</Key></Contents><Contents><Key>p/a</Key></Contents></ListBucketResult>"))
	_, err = list(t, store, "")
	wantError(t, err, nil, "out of order")
}

func TestWebPageIsNotAStore(t *testing.T) {
	server := newFront(t, nil)
	store := open(t, "s3://lineal")
	server.always(answer(200, "<html><body>Please sign in</body></html>"))
	_, err := list(t, store, "")
	wantError(t, err, nil, "S3 server")
	wantError(t, put(t, store, "key", "x"), nil, "S3 server")
	wantError(t, store.Delete(t.Context(), "key"), nil, "S3 server")
	server.always(answer(200, ""))
	must(t, store.Delete(t.Context(), "key"))

	server.always(answer(404, ""))
	_, err = get(t, store, "key")
	wantError(t, err, objstore.ErrNoBucket)
	server.once(answer(404, ""))
	_, err = get(t, store, "key")
	wantError(t, err, objstore.ErrNotFound)
}
