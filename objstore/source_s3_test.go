package objstore_test

import (
	"html"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"

	"lineal/objstore"
	"lineal/objstore/storetest"
)

func openSource(t *testing.T, url string) objstore.Source {
	t.Helper()
	source, err := objstore.OpenSource(t.Context(), url)
	must(t, err)
	return source
}

func files(t *testing.T, source objstore.Source) (all []objstore.SourceFile, err error) {
	t.Helper()
	for file, err := range source.Files(t.Context()) {
		if err != nil {
			return all, err
		}
		all = append(all, file)
	}
	return all, nil
}

// wantFiles checks a source against a list of "path=content".
func wantFiles(t *testing.T, source objstore.Source, want ...string) []objstore.SourceFile {
	t.Helper()
	all, err := files(t, source)
	must(t, err)
	var got []string
	for _, file := range all {
		content, err := drain(source.Open(t.Context(), file))
		must(t, err)
		got = append(got, file.Path+"="+content)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%s holds %q, want %q", source, got, want)
	}
	return all
}

func TestFakeS3Source(t *testing.T) {
	server := storetest.FakeS3(t)
	server.Setenv(t)
	testS3Source(t, server)
}

func testS3Source(t *testing.T, server *storetest.Server) {
	client := admin(t, server)
	must(t, client.MakeBucket(t.Context(), "outside", minio.MakeBucketOptions{}))
	write := func(key, content string) {
		// The bytes must arrive as they are stored, whatever encoding they claim.
		options := minio.PutObjectOptions{DisableContentSha256: true, ContentEncoding: "gzip"}
		_, err := client.PutObject(t.Context(), "outside", key, strings.NewReader(content), int64(len(content)), options)
		must(t, err)
	}
	for key, content := range map[string]string{"data/a 100%.csv": "one", "data/sub/b": "two", "data/empty": "", "data/old_$folder$": "", "data2/c": "other"} {
		write(key, content)
	}
	source := openSource(t, "s3://outside/data?region=us-east-1")
	if source.String() != "s3://outside/data" {
		t.Errorf("the source is named %s", source)
	}
	before := wantFiles(t, source, "a 100%.csv=one", "empty=", "sub/b=two")
	wantFiles(t, openSource(t, "s3://outside/data/sub/b"), "=two")
	_, err := files(t, openSource(t, "s3://outside/dat"))
	wantError(t, err, objstore.ErrNotFound, "s3://outside/dat")

	write("data/sub/b", "TWO")
	_, err = drain(source.Open(t.Context(), before[2]))
	wantError(t, err, objstore.ErrChanged, "data/sub/b")

	must(t, client.EnableVersioning(t.Context(), "outside"))
	write("data/sub/b", "pinned")
	must(t, client.RemoveObject(t.Context(), "outside", "data/empty", minio.RemoveObjectOptions{}))
	pinned := wantFiles(t, source, "a 100%.csv=one", "sub/b=pinned")[1]
	write("data/sub/b", "latest")
	if got, err := drain(source.Open(t.Context(), pinned)); got != "pinned" {
		t.Errorf("%+v holds %q, %v", pinned, got, err)
	}
	wantFiles(t, source, "a 100%.csv=one", "sub/b=latest")
}

func TestS3SourceWithFewerRights(t *testing.T) {
	server := newFront(t, nil)
	must(t, admin(t, &storetest.Server{Endpoint: server.URL}).EnableVersioning(t.Context(), "lineal"))
	must(t, put(t, open(t, "s3://lineal"), "data/a", "one"))
	source := openSource(t, "s3://lineal/data/")
	var listed []objstore.SourceFile
	for _, denied := range []string{"versions", "versionId"} {
		server.always(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if r.URL.Query().Has(denied) {
				refuse(403, "AccessDenied")(w, r, next)
				return
			}
			w.Header().Set("Expires", "0")
			next.ServeHTTP(w, r)
		})
		listed = wantFiles(t, source, "a=one")
	}
	must(t, open(t, "s3://lineal").Put(t.Context(), "data/a", strings.NewReader("two"), objstore.Always))
	_, err := drain(source.Open(t.Context(), listed[0]))
	wantError(t, err, objstore.ErrChanged)
}

func TestS3SourceRefusesUnsafeKeys(t *testing.T) {
	server := newFront(t, nil)
	listing := func(keys ...string) ([]objstore.SourceFile, error) {
		body := "<ListBucketResult><Contents><Key>p/</Key><Size>0</Size></Contents>"
		for _, key := range keys {
			body += "<Contents><Key>" + html.EscapeString(key) + "</Key><Size>1</Size></Contents>"
		}
		server.once(refuse(501, "NotImplemented"), answer(200, body+"</ListBucketResult>"))
		return files(t, openSource(t, "s3://lineal/p/"))
	}
	for _, keys := range [][]string{{"p/../a"}, {"p//a"}, {"p/a//b"}, {"p/./a"}, {"p/a/"}, {"p/a", "p/a.txt", "p/a/b"}} {
		_, err := listing(keys...)
		wantError(t, err, nil, `"`+keys[len(keys)-1]+`"`)
	}
	if all, err := listing("p/a", "p/a.d/b", "p/ab/c"); len(all) != 3 || err != nil {
		t.Errorf("listed %v, %v", all, err)
	}

	store := open(t, "s3://lineal")
	must(t, put(t, store, "both", "x"))
	must(t, put(t, store, "both/a", "x"))
	_, err := files(t, openSource(t, "s3://lineal/both"))
	wantError(t, err, nil, "both a file and")
}
