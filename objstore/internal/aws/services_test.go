package aws

import (
	"crypto/sha1"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"lineal/objstore/internal/transfer"
)

// TestMain lets the test binary stand in for a credential_process.
func TestMain(m *testing.M) {
	if output := os.Getenv("TEST_PROCESS_OUTPUT"); output != "" {
		fmt.Print(strings.ReplaceAll(output, "ARGS", strings.Join(os.Args[1:], "|")))
		return
	}
	m.Run()
}

// A world is an empty home folder and mocks of all the credential services.
// The id of the keys that a mock issues tells how they were got.
type world struct {
	*testing.T
	home, url string
	requests  atomic.Int32
	down      atomic.Bool
}

func newWorld(t *testing.T) *world {
	t.Helper()
	w := &world{T: t, home: t.TempDir()}
	server := httptest.NewServer(w)
	t.Cleanup(server.Close)
	w.url = server.URL
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	w.setenv("HOME=~ USERPROFILE=~ AWS_EC2_METADATA_DISABLED=true AWS_EC2_METADATA_SERVICE_ENDPOINT=URL " +
		"AWS_ENDPOINT_URL_STS=URL AWS_ENDPOINT_URL_SSO=URL AWS_ENDPOINT_URL_SSO_OIDC=URL")
	w.write("token", "jwt\n")
	return w
}

// setenv applies NAME=value pairs, where ~ is the home folder and URL the mocks.
func (w *world) setenv(settings string) {
	for setting := range strings.FieldsSeq(settings) {
		name, value, _ := strings.Cut(setting, "=")
		w.Setenv(name, strings.NewReplacer("~", w.home, "URL", w.url).Replace(value))
	}
}

func (w *world) write(name, content string) string {
	w.Helper()
	name = filepath.Join(w.home, name)
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		w.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
		w.Fatal(err)
	}
	return name
}

func (w *world) login(name, cache string) string {
	w.Helper()
	return w.write(fmt.Sprintf(".aws/sso/cache/%x.json", sha1.Sum([]byte(name))), cache)
}

func (w *world) load(profile string) *Config {
	w.Helper()
	config, err := Load(profile)
	if err != nil {
		w.Fatal(err)
	}
	return config
}

func (w *world) credentials(profile string) *Credentials {
	w.Helper()
	return w.load(profile).Credentials(transfer.Policy{Attempts: 1, Stall: time.Minute}, "us-east-1")
}

// want checks the id of the keys, or else the words of the error.
func (w *world) want(credentials *Credentials, id, words string) {
	w.Helper()
	keys, err := credentials.Get(w.Context())
	if keys.ID != id || (err == nil) != (words == "") || err != nil && (!strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "hunter2")) {
		w.Fatalf("got keys %q and error %v, want keys %q and error %q", keys.ID, err, id, words)
	}
}

func (w *world) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	w.requests.Add(1)
	expires := time.Now().Add(time.Hour)
	role := func(id string) {
		fmt.Fprintf(out, `{"AccessKeyId": %q, "SecretAccessKey": "s", "Token": "t", "Expiration": %q}`, id, expires.Format(time.RFC3339))
	}
	sts := func(id string) {
		fmt.Fprintf(out, `<Response><%[1]sResult><Credentials><AccessKeyId>%s</AccessKeyId><SecretAccessKey>s</SecretAccessKey>
			<SessionToken>t</SessionToken><Expiration>%s</Expiration></Credentials></%[1]sResult></Response>`,
			r.FormValue("Action"), id, expires.Format(time.RFC3339))
	}
	const roles = "/latest/meta-data/iam/security-credentials/"
	switch path := r.URL.Path; {
	case w.down.Load(), r.FormValue("RoleArn") == "forbidden":
		http.Error(out, "<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>", http.StatusForbidden)
	case r.FormValue("Action") == "AssumeRole":
		_, signer, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
		signer, _, _ = strings.Cut(signer, "/")
		sts(signer + "." + r.FormValue("RoleArn") + r.FormValue("ExternalId"))
	case r.FormValue("Action") == "AssumeRoleWithWebIdentity":
		sts(r.FormValue("WebIdentityToken") + "." + r.FormValue("RoleArn"))
	case path == "/federation/credentials":
		id := r.Header.Get("X-Amz-Sso_bearer_token") + "." + r.FormValue("account_id") + "." + r.FormValue("role_name")
		fmt.Fprintf(out, `{"roleCredentials": {"accessKeyId": %q, "secretAccessKey": "s", "expiration": %d}}`, id, expires.UnixMilli())
	case path == "/token":
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), `"refreshToken":"first"`) {
			fmt.Fprint(out, `{"accessToken": "renewed", "refreshToken": "second", "expiresIn": 3600}`)
		}
	case path == "/agent":
		role("agent." + r.Header.Get("Authorization"))
	case path == "/latest/api/token" && r.Method == http.MethodPut:
		fmt.Fprint(out, "session")
	case r.Header.Get("X-Aws-Ec2-Metadata-Token") != "session":
		out.WriteHeader(http.StatusUnauthorized)
	case path == roles:
		fmt.Fprint(out, "worker")
	case path == roles+"worker":
		role("instance")
	}
}
