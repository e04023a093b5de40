package redact

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"strconv"
	"strings"
	"testing"
)

func TestSecretName(t *testing.T) {
	for want, paths := range map[bool]string{
		true: `.env a/.env .env.local .ENV .env~ .env-prod prod.env .envrc .Renviron .netrc .pypirc .npmrc
			.git-credentials id_rsa keys/id_ed25519_work id_rsa.bak tls.pem a/b.key c.p12 kaggle.json .ssh
			.ssh/config home/.aws/a/b .docker/config.json .streamlit/secrets.toml client_secret_1.json`,
		false: `.env.example .env.sample .env.local.template example.env env env.py .environment .env/bin/python
			environment.yml id_rsa.pub id_rsa.py key keys.py a.key/b.txt my.ssh/x config.json secrets.py`,
	} {
		for path := range strings.FieldsSeq(paths) {
			if got := SecretName(path); got != want {
				t.Errorf("SecretName(%q) = %v", path, got)
			}
		}
	}
}

func TestHolds(t *testing.T) {
	der, err := x509.MarshalPKCS8PrivateKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	if err != nil {
		t.Fatal(err)
	}
	armour := func(kind string, headers map[string]string) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Headers: headers, Bytes: der}))
	}
	for want, contents := range map[string][]string{
		"a private key": {
			armour("PRIVATE KEY", nil), strconv.Quote(armour("OPENSSH PRIVATE KEY", nil)),
			armour("RSA PRIVATE KEY", map[string]string{"Proc-Type": "4,ENCRYPTED"}), armour("PGP PRIVATE KEY BLOCK", nil),
		},
		"a password in a URL": {
			`DB = "postgres://app:hunter2@localhost/x"`, "db://u:password@h\ndb://u:pa$$w0rd%40@h", "db://u:password123@h",
		},
		"a token in a URL": {"git+https://0123456789abcdef0123456789abcdef@host/r.git"},
		"": {
			"", armour("CERTIFICATE", nil), armour("PUBLIC KEY", nil),
			`if text.startswith("-----BEGIN RSA PRIVATE KEY-----"):`,
			"-----BEGIN PRIVATE KEY-----\n" + strings.Repeat("X", 64) + "\n-----END PRIVATE KEY-----",
			"postgres://{user}:{password}@host", "postgres://user:password@localhost", "user:password@localhost",
			"db://u:{quote(cfg['pw'])}@h", "db://u:{{ password }}@h", "db://%(user)s:%(pw)s@h", "db://u:$db_pass@h",
			"'db://u:'+pw+'@h'", `"db://u:"+pw+"@h"`, "db://u:<your-password>@h", "db://u:[PASSWORD]@h",
			"db://u:YOUR_DB_PW@h", "db://u:mysecretpassword@h", "db://u:xxxx@h", "db://u:***@h", "db://u:p@h",
			"amqp://guest:guest@h", "db://scott:tiger@h", `re.compile(r"://(.*):(.*)@")`, `\w+://\w+:[^@]+@`,
			"db://user[:password]@h", "https://alice@host/r.git", "https://YOUR_GITHUB_ACCESS_TOKEN@host",
		},
	} {
		for _, content := range contents {
			if got := New(nil, nil).Holds([]byte(content)); got != want {
				t.Errorf("Holds(%q) = %q, want %q", content, got, want)
			}
		}
	}
}
