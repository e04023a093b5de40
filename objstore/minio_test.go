package objstore_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"lineal/objstore"
	"lineal/objstore/storetest"
)

func TestMinIO(t *testing.T) {
	server := storetest.MinIO(t)
	runSuite(t, server, "")
	must(t, put(t, open(t, server.URL("public")), "key", "x"))

	t.Run("NoBucket", func(t *testing.T) {
		store := open(t, "s3://absent/prefix")
		_, errGet := get(t, store, "key")
		_, errList := list(t, store, "")
		_, errSource := files(t, openSource(t, "s3://absent/prefix"))
		for _, err := range []error{errGet, errList, errSource, put(t, store, "key", "x"), store.Delete(t.Context(), "key")} {
			wantError(t, err, objstore.ErrNoBucket, "absent", server.Endpoint)
		}
	})
	for _, variable := range []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"} {
		t.Run("Wrong "+variable, func(t *testing.T) {
			t.Setenv(variable, "hunter2")
			_, err := get(t, open(t, server.URL("public")), "key")
			wantError(t, err, objstore.ErrCredentials, server.Bucket, server.Endpoint)
		})
	}
	t.Run("Anonymous", func(t *testing.T) {
		must(t, admin(t, server).SetBucketPolicy(t.Context(), server.Bucket, `{"Version": "2012-10-17", "Statement": [
			{"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject", "Resource": "arn:aws:s3:::lineal/public/*"}]}`))
		store := open(t, server.URL("public")+"?anonymous=true")
		wantContent(t, store, "key", "x")
		wantError(t, put(t, store, "other", "x"), objstore.ErrDenied)
		wantFiles(t, openSource(t, server.URL("public/key")+"?anonymous=true"), "=x")
	})
	t.Run("NoKeyService", func(t *testing.T) {
		wantError(t, put(t, open(t, server.URL("sse")+"?sse=AES256"), "key", "x"), nil, "encryption")
	})
	t.Run("AssumedRole", func(t *testing.T) {
		config := filepath.Join(t.TempDir(), "config")
		must(t, os.WriteFile(config, []byte("[profile role]\nrole_arn = arn:aws:iam::1:role/r\ncredential_source = Environment\n"), 0o666))
		t.Setenv("AWS_CONFIG_FILE", config)
		wantContent(t, open(t, server.URL("public")+"?profile=role"), "key", "x")
	})
	t.Run("DocumentedPolicy", func(t *testing.T) { testDocumentedPolicy(t, server) })
	t.Run("Source", func(t *testing.T) { testS3Source(t, server) })
}

func testDocumentedPolicy(t *testing.T, server *storetest.Server) {
	reader, writer, cleaner := limited(t, server, 2), limited(t, server, 4), limited(t, server, 5)
	for _, key := range []string{"format", "packs/a", "index/a", "journal/1", "checkpoints/1-2", "tmp/probe"} {
		wantError(t, put(t, reader, key, "x"), objstore.ErrDenied, server.Bucket, server.Endpoint)
		must(t, put(t, writer, key, "x"))
		wantContent(t, reader, key, "x")
	}
	if keys, err := list(t, reader, ""); len(keys) != 6 {
		t.Errorf("listed %q, %v", keys, err)
	}
	must(t, writer.Delete(t.Context(), "tmp/probe"))
	wantError(t, writer.Delete(t.Context(), "packs/a"), objstore.ErrDenied)
	must(t, cleaner.Delete(t.Context(), "packs/a"))
	wantError(t, cleaner.Delete(t.Context(), "journal/1"), objstore.ErrDenied)
	_, err := get(t, reader, "packs/a")
	wantError(t, err, objstore.ErrNotFound)
}

// limited opens a store with keys that have only the first statements of the
// policy in the documentation.
func limited(t *testing.T, server *storetest.Server, statements int) objstore.Store {
	t.Helper()
	page, err := os.ReadFile("../docs/stores.md")
	must(t, err)
	_, text, _ := strings.Cut(strings.NewReplacer("BUCKET", server.Bucket, "PREFIX", "team").Replace(string(page)), "```json")
	var policy struct {
		Version   string
		Statement []any
	}
	must(t, json.NewDecoder(strings.NewReader(text)).Decode(&policy))
	policy.Statement = policy.Statement[:statements]
	encoded, err := json.Marshal(policy)
	must(t, err)

	server.Setenv(t)
	role, err := credentials.NewSTSAssumeRole(server.Endpoint, credentials.STSAssumeRoleOptions{
		AccessKey: os.Getenv("AWS_ACCESS_KEY_ID"), SecretKey: os.Getenv("AWS_SECRET_ACCESS_KEY"), Policy: string(encoded),
	})
	must(t, err)
	keys, err := role.GetWithContext(nil)
	must(t, err)
	file := filepath.Join(t.TempDir(), "credentials")
	must(t, os.WriteFile(file, []byte("[limited]\naws_access_key_id="+keys.AccessKeyID+
		"\naws_secret_access_key="+keys.SecretAccessKey+"\naws_session_token="+keys.SessionToken), 0o600))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", file)
	store := open(t, server.URL("team")+"?profile=limited")
	// Keys are read on first use, which must come before the next call replaces the file.
	_, err = list(t, store, "")
	must(t, err)
	return store
}

func admin(t *testing.T, server *storetest.Server) *minio.Client {
	t.Helper()
	client, err := minio.New(strings.TrimPrefix(server.Endpoint, "http://"), &minio.Options{
		Creds: credentials.NewEnvAWS(), Region: os.Getenv("AWS_REGION"),
	})
	must(t, err)
	return client
}
