package redact

import "testing"

func TestURLsMasks(t *testing.T) {
	for in, want := range map[string]string{
		"postgres://app:hunter2@db:5432/x":        "postgres://app:***@db:5432/x",
		"redis://:hunter2@cache":                  "redis://:***@cache",
		"--url=HTTPS://tok3n@host:8443/r.git":     "--url=HTTPS://***@host:8443/r.git",
		"git+https://tok3n@host/r.git@v1":         "git+https://***@host/r.git@v1",
		"https://tok3n:x-oauth-basic@host":        "https://***:x-oauth-basic@host",
		"https://tok3n:@host":                     "https://***:@host",
		"https://me@corp.test:p@ss#1@host/a@b":    "https://me@corp.test:***@host/a@b",
		"s3://KEYID:ab/cd+ef@bucket":              "s3://KEYID:***@bucket",
		"db://app:1234@host db://app:12#4@host":   "db://app:***@host db://app:***@host",
		"db://app:$ecret1@host?mail=a@b":          "db://app:***@host?mail=a@b",
		"db://${USER:-me}:hunter2@[::1]":          "db://${USER:-me}:***@[::1]",
		"['http://a:b@one','http://c:d@two']":     "['http://a:***@one','http://c:***@two']",
		"http://proxy/?to=ftp://a:b@host\r\n\xff": "http://proxy/?to=ftp://a:***@host\r\n\xff",
	} {
		if got := URLs(in); got != want {
			t.Errorf("URLs(%q) = %q, want %q", in, got, want)
		}
	}
}

func TestURLsKeeps(t *testing.T) {
	for _, s := range []string{
		"", "://", "://@", "git@host:org/r.git", "ssh://git@host:22/r.git", "ssh://alice@host", "https://git@host/r",
		"git+ssh://git@host:org/r.git@v1", "https://${TOKEN}@host", "https://$TOKEN@host", "db://u:${PW}@host",
		"db://${U:-me}:${PW}@host", "db://{user}:{password}@host", "db://%s:%s@%s", "db://u:%PW%@host",
		"http://registry:4873/@scope/name", "http://host:${PORT}/@me", "http://[::1]:80/@me", "https://host/a:b@c",
		"http://localhost:80?to=a@b", "https://host.test,bob@host.test", `{"a":"http://h:80","b":"c@d"}`,
		"docker://python:3.11@sha256:abcd", "http://host:80 a@b", "https://***@host", "db://u:***@host",
	} {
		if got := URLs(s); got != s {
			t.Errorf("URLs(%q) = %q", s, got)
		}
	}
}
