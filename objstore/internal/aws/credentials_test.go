package aws

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"
)

const profiles = `
# Each profile is one way to get keys.
[profile static] ; keys are in the other file
[profile half]
aws_access_key_id = half
[profile empty]
[profile role]
role_arn = one
source_profile = static
[profile chained]
role_arn = two
external_id = +outside
source_profile = role
[profile self]
role_arn = one
source_profile = self
aws_access_key_id = self
aws_secret_access_key = s
[profile circle]
role_arn = one
source_profile = circle
[profile orphan]
role_arn = one
source_profile = empty
[profile forbidden]
role_arn = forbidden
source_profile = static
[profile mfa]
role_arn = one
source_profile = static
mfa_serial = 1
[profile from-env]
role_arn = one
credential_source = Environment
[profile from-agent]
role_arn = one
credential_source = EcsContainer
[profile from-instance]
role_arn = one
credential_source = Ec2InstanceMetadata
[profile web]
role_arn = one
web_identity_token_file = ~/token
[profile sso]
sso_session = acme
sso_account_id = 1
sso_role_name = reader
[sso-session acme]
sso_region = eu-west-1
[profile old-sso]
sso_start_url = start
sso_region = eu-west-1
sso_account_id = 2
sso_role_name = reader
`

func TestSources(t *testing.T) {
	const (
		env      = " AWS_ACCESS_KEY_ID=env AWS_SECRET_ACCESS_KEY=hunter2"
		agent    = " AWS_CONTAINER_CREDENTIALS_FULL_URI=URL/agent"
		instance = " AWS_EC2_METADATA_DISABLED=false"
	)
	for name, c := range map[string]struct{ env, profile, id, words string }{
		"nothing":                   {words: "AWS_EC2_METADATA_DISABLED"},
		"environment":               {env: env + " AWS_PROFILE=static", id: "env"},
		"half of the environment":   {env: "AWS_SECRET_ACCESS_KEY=hunter2" + instance, words: "set both"},
		"AWS_PROFILE":               {env: "AWS_PROFILE=static" + agent, id: "static"},
		"chosen profile":            {env: env, profile: "static", id: "static"},
		"chosen profile, no keys":   {env: env + instance, profile: "empty", words: "no keys"},
		"half of a profile":         {profile: "half", words: "set both"},
		"role":                      {profile: "role", id: "static.one"},
		"role of a role":            {profile: "chained", id: "static.one.two+outside"},
		"role with its own keys":    {profile: "self", id: "self.one"},
		"circle":                    {profile: "circle", words: "circle"},
		"role with no source keys":  {env: "AWS_PROFILE=orphan" + instance, words: `"empty": no keys`},
		"refused role":              {env: "AWS_PROFILE=forbidden" + instance, words: "AccessDenied"},
		"MFA":                       {profile: "mfa", words: "mfa_serial"},
		"role from the environment": {env: env, profile: "from-env", id: "env.one"},
		"role from a container":     {env: agent, profile: "from-agent", id: "agent..one"},
		"role from an instance":     {env: instance, profile: "from-instance", id: "instance.one"},
		"web identity":              {env: "AWS_WEB_IDENTITY_TOKEN_FILE=~/token AWS_ROLE_ARN=pod", id: "jwt.pod"},
		"web identity in a profile": {profile: "web", id: "jwt.one"},
		"missing web identity":      {env: "AWS_WEB_IDENTITY_TOKEN_FILE=~/absent" + instance, words: "web identity token"},
		"SSO":                       {profile: "sso", id: "cached.1.reader"},
		"expired SSO":               {env: "AWS_PROFILE=old-sso" + instance, words: "expired; run `aws sso login`"},
		"ECS":                       {env: "AWS_CONTAINER_AUTHORIZATION_TOKEN=task" + agent, id: "agent.task"},
		"EKS":                       {env: "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE=~/token" + agent, id: "agent.jwt"},
		"instance":                  {env: instance, id: "instance"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.write(".aws/config", profiles)
			w.write(".aws/credentials", "[static]\r\naws_access_key_id=static\r\naws_secret_access_key=hunter2\r\n")
			w.login("acme", `{"accessToken": "cached", "expiresAt": "2999-01-01T00:00:00Z"}`)
			w.login("start", `{"accessToken": "hunter2", "expiresAt": "2001-01-01T00:00:00UTC"}`)
			w.setenv(c.env)
			credentials := w.credentials(c.profile)
			w.want(credentials, c.id, c.words)
			before := w.requests.Load()
			if w.want(credentials, c.id, c.words); w.requests.Load() != before {
				t.Error("the outcome was not remembered")
			}
		})
	}
}

func TestSSOLoginIsRenewedAndSaved(t *testing.T) {
	w := newWorld(t)
	w.write(".aws/config", profiles)
	file := w.login("acme", `{"expiresAt": "2001-01-01T00:00:00Z", "refreshToken": "first", "startUrl": "kept"}`)
	w.want(w.credentials("sso"), "renewed.1.reader", "")
	if saved, _ := os.ReadFile(file); !strings.Contains(string(saved), "second") || !strings.Contains(string(saved), "kept") {
		t.Errorf("the cache holds %s", saved)
	}
}

func TestProcess(t *testing.T) {
	w := newWorld(t)
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	const good = `{"Version": 1, "AccessKeyId": "id:ARGS", "SecretAccessKey": "s"}`
	for _, c := range []struct{ args, output, id, words string }{
		{"", good, "id:", ""},
		{` one "two words" ''`, good, "id:one|two words|", ""},
		{` "hunter2`, good, "", "quote"},
		{" hunter2", `{"Version": 2, "SecretAccessKey": "hunter2"}`, "", "Version 1"},
	} {
		t.Setenv("TEST_PROCESS_OUTPUT", c.output)
		w.write(".aws/config", "[default]\ncredential_process = '"+self+"'"+c.args)
		w.want(w.credentials(""), c.id, c.words)
	}
}

func TestRenewal(t *testing.T) {
	w := newWorld(t)
	w.setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI=URL/agent AWS_CONTAINER_AUTHORIZATION_TOKEN=1")
	credentials, past := w.credentials(""), time.Now().Add(-time.Second)
	w.want(credentials, "agent.1", "")
	if early := credentials.keys.Expires.Sub(credentials.renew); early != renewEarly {
		t.Errorf("keys are renewed %s before they expire", early)
	}
	w.setenv("AWS_CONTAINER_AUTHORIZATION_TOKEN=2")
	credentials.renew = past
	w.want(credentials, "agent.2", "")

	w.down.Store(true)
	credentials.renew = past
	w.want(credentials, "agent.2", "")
	credentials.keys.Expires = past
	w.want(credentials, "", "403")
}

func TestSilentMetadataService(t *testing.T) {
	w := newWorld(t)
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer silent.Close()
	w.setenv("AWS_EC2_METADATA_DISABLED=false AWS_EC2_METADATA_SERVICE_ENDPOINT=" + silent.URL)
	w.want(w.credentials(""), "", "no answer in 1s")
}

func TestSettings(t *testing.T) {
	w := newWorld(t)
	w.write(".aws/config", `[default]
region = file-region
endpoint_url = general
s3 =
  addressing_style = path
ca_bundle = file.pem
[profile other]
services = mine
[services mine]
s3 =
  endpoint_url = specific
`)
	for _, c := range []struct{ env, profile, want string }{
		{"", "", "file-region general path file.pem"},
		{"AWS_DEFAULT_REGION=b AWS_ENDPOINT_URL=b AWS_CA_BUNDLE=b", "", "b b path b"},
		{"AWS_REGION=a AWS_ENDPOINT_URL_S3=a", "", "a a path b"},
		{"", "other", "a specific  b"},
	} {
		w.setenv(c.env)
		config := w.load(c.profile)
		if got := strings.Join([]string{config.Region(), config.Endpoint("s3"), config.Addressing(), config.CABundle()}, " "); got != c.want {
			t.Errorf("after %q, profile %q gives %q, want %q", c.env, c.profile, got, c.want)
		}
	}
}
