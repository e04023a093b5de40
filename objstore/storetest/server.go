package storetest

import (
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

const (
	accessKey = "lineal-test"
	secretKey = "lineal-test-secret"
	region    = "us-east-1"
	bucket    = "lineal"
)

// A Server is an S3 server on loopback with one empty bucket. It stops when its
// test ends.
type Server struct {
	// Endpoint is the server's URL, such as http://127.0.0.1:9000.
	Endpoint string
	Bucket   string
}

// URL returns s3://bucket/prefix, which needs [Server.Env] to reach the server.
func (s *Server) URL(prefix string) string {
	return strings.TrimSuffix("s3://"+s.Bucket+"/"+prefix, "/")
}

// Env returns the variables, as NAME=value, that reach the server and hide the
// user's own AWS settings.
func (s *Server) Env() []string {
	return []string{
		"AWS_ENDPOINT_URL=" + s.Endpoint,
		"AWS_ENDPOINT_URL_S3=",
		"AWS_ACCESS_KEY_ID=" + accessKey,
		"AWS_SECRET_ACCESS_KEY=" + secretKey,
		"AWS_SESSION_TOKEN=",
		"AWS_REGION=" + region,
		"AWS_PROFILE=",
		"AWS_DEFAULT_PROFILE=",
		"AWS_CA_BUNDLE=",
		"AWS_CONFIG_FILE=" + os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
		"AWS_EC2_METADATA_DISABLED=true",
	}
}

// Setenv applies [Server.Env] to this process until the test ends.
func (s *Server) Setenv(t testing.TB) {
	t.Helper()
	for _, setting := range s.Env() {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
}

// FakeS3 starts gofakes3 in this process. It accepts any keys.
func FakeS3(t testing.TB) *Server {
	t.Helper()
	backend := s3mem.New()
	if err := backend.CreateBucket(bucket); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(gofakes3.New(backend).Server())
	t.Cleanup(server.Close)
	return &Server{Endpoint: server.URL, Bucket: bucket}
}
