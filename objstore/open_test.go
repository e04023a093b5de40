package objstore_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"lineal/objstore"
	"lineal/objstore/storetest"
)

func TestOpenNamesTheLocation(t *testing.T) {
	server := newFront(t, nil)
	dir := filepath.Join(t.TempDir(), "a store")
	fileURL := "file:///" + strings.TrimPrefix(filepath.ToSlash(dir), "/")
	for location, want := range map[string]string{
		dir:                                dir,
		fileURL:                            dir,
		fileURL + "?single-writer=true":    fileURL + "?single-writer=true",
		"s3://lineal/a/b?region=eu-west-1": "s3://lineal/a/b?region=eu-west-1",
	} {
		if got := fmt.Sprint(open(t, location)); got != want {
			t.Errorf("%s is named %q, want %q", location, got, want)
		}
	}
	server.wantRequests(t, 0)
}

func TestOpenRefuses(t *testing.T) {
	storetest.FakeS3(t).Setenv(t)
	for location, words := range map[string]string{
		"":                                  "empty",
		"gs://bucket":                       "gs://",
		"https://me:hunter2@127.0.0.1/a":    "https://",
		"file://relative/path":              "file:///",
		"file:///a?region=x":                `"region"`,
		"s3:/bucket":                        "s3://bucket/prefix",
		"s3://":                             "s3://bucket/prefix",
		"s3://key:hunter2@bucket/a":         "no keys",
		"s3://key:hunter2/x@bucket":         "no keys",
		"s3://bucket?secret=hunter2":        `"secret"`,
		"s3://bucket/a/../b":                "not a valid key",
		"s3://bucket?anonymous=yes":         "true or false",
		"s3://bucket?region=a&region=b":     "one value",
		"s3://bucket?region=a/b":            "not a region",
		"s3://bucket?sse=AES256&kms-key=k":  "aws:kms",
		"s3://bucket?endpoint=127.0.0.1:90": "https://host",
		"s3://bucket?endpoint=http://me:hunter2@127.0.0.1": "no keys",
	} {
		_, err := objstore.Open(t.Context(), location)
		wantError(t, err, nil, words)
	}
	_, err := objstore.Open(t.Context(), "s3://bucket?profile=absent")
	wantError(t, err, objstore.ErrCredentials, `"absent"`)
}
