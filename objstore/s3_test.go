package objstore_test

import (
	"crypto/rand"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lineal/objstore"
	"lineal/objstore/storetest"
)

func TestRefusals(t *testing.T) {
	server := newFront(t, nil)
	store := open(t, "s3://lineal")
	for _, c := range []struct {
		status int
		code   string
		class  error
	}{
		{403, "AccessDenied", objstore.ErrDenied},
		{403, "InvalidAccessKeyId", objstore.ErrCredentials},
		{400, "ExpiredToken", objstore.ErrCredentials},
		{404, "NoSuchBucket", objstore.ErrNoBucket},
		{501, "NotImplemented", objstore.ErrNoCreateOnly},
		{403, "RequestTimeTooSkewed", nil},
		{507, "XMinioStorageFull", nil},
	} {
		server.always(refuse(c.status, c.code))
		wantError(t, put(t, store, "key", "x"), c.class, "s3://lineal/key", server.URL, c.code)
		server.wantRequests(t, 1)
	}
}

func TestMissingKeysSendNothing(t *testing.T) {
	server := newFront(t, nil)
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "")
	_, err := get(t, open(t, "s3://lineal"), "key")
	wantError(t, err, objstore.ErrCredentials, "anonymous=true", server.URL)
	server.wantRequests(t, 0)
}

func TestExpiredKeysAreReplaced(t *testing.T) {
	server := newFront(t, nil)
	store := open(t, "s3://lineal")
	must(t, put(t, store, "key", "x"))
	t.Setenv("AWS_SESSION_TOKEN", "fresh")
	server.once(refuse(400, "ExpiredToken"))
	wantContent(t, store, "key", "x")
	if got := server.wantRequests(t, 2)[1].Header.Get("X-Amz-Security-Token"); got != "fresh" {
		t.Errorf("the retry carried the token %q", got)
	}
}

func TestWrongRegionIsCorrected(t *testing.T) {
	server := newFront(t, nil)
	server.once(answer(400, "<Error><Code>AuthorizationHeaderMalformed</Code><Region>eu-west-1</Region></Error>"))
	must(t, put(t, open(t, "s3://lineal"), "key", "x"))
	if got := server.wantRequests(t, 2)[1].Header.Get("Authorization"); !strings.Contains(got, "/eu-west-1/") {
		t.Errorf("the retry was signed as %q", got)
	}
}

func TestPlainStoreWithSingleWriter(t *testing.T) {
	server := newFront(t, nil)
	server.always(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		for name, values := range r.Header {
			if name == "If-None-Match" || name == "X-Amz-Trailer" || strings.Contains(name, "Checksum") || strings.HasPrefix(values[0], "STREAMING") {
				refuse(501, "NotImplemented")(w, r, next)
				return
			}
		}
		next.ServeHTTP(w, r)
	})
	wantError(t, put(t, open(t, "s3://lineal"), "key", "x"), objstore.ErrNoCreateOnly)
	storetest.Run(t, func(t *testing.T) objstore.Store { return open(t, "s3://lineal/"+rand.Text()+"?single-writer=true") })
}

func TestOptionsSetHeaders(t *testing.T) {
	server := newFront(t, nil)
	const sse = "X-Amz-Server-Side-Encryption"
	for options, headers := range map[string]map[string]string{
		"":                      {sse: "", "Content-Md5": "ndTkYSaMgDT1yFZOFVxnpg=="},
		"sse=AES256":            {sse: "AES256"},
		"sse=aws:kms":           {sse: "aws:kms", sse + "-Aws-Kms-Key-Id": ""},
		"sse=aws:kms&kms-key=k": {sse: "aws:kms", sse + "-Aws-Kms-Key-Id": "k"},
		"anonymous=true":        {"Authorization": ""},
	} {
		server.once()
		must(t, put(t, open(t, "s3://lineal?"+options), rand.Text(), "x"))
		for name, want := range headers {
			if got := server.wantRequests(t, 1)[0].Header.Get(name); got != want {
				t.Errorf("with %q, %s is %q, want %q", options, name, got, want)
			}
		}
	}
}

func TestPrivateCA(t *testing.T) {
	backend := storetest.FakeS3(t)
	backend.Setenv(t)
	server := httptest.NewUnstartedServer(proxyTo(t, backend.Endpoint))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	location := backend.URL("") + "?endpoint=" + server.URL

	err := put(t, open(t, location), "key", "x")
	if wantError(t, err, nil, "certificate", "AWS_CA_BUNDLE"); strings.Contains(err.Error(), "attempt") {
		t.Errorf("a bad certificate was retried: %v", err)
	}
	bundle := filepath.Join(t.TempDir(), "ca.pem")
	must(t, os.WriteFile(bundle, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o666))
	t.Setenv("AWS_CA_BUNDLE", bundle)
	must(t, put(t, open(t, location), "key", "x"))
	wantContent(t, open(t, location), "key", "x")
}

func TestRefusedConnectionIsRetriedOnlyAfterContact(t *testing.T) {
	server := newFront(t, nil)
	known := open(t, "s3://lineal")
	must(t, put(t, known, "key", "x"))
	server.Close()

	_, err := get(t, known, "key")
	wantError(t, err, nil, "attempt 3")
	_, err = get(t, open(t, "s3://lineal"), "key")
	if wantError(t, err, nil, server.URL, "refused"); strings.Contains(err.Error(), "attempt") {
		t.Errorf("first contact was retried: %v", err)
	}
}
