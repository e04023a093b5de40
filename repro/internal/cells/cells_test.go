package cells

import (
	"encoding/json"
	"strings"
	"testing"

	"lineal/repro/internal/redact"
)

func stored(t *testing.T, sources ...string) (first string, needs []string) {
	t.Helper()
	var all []Cell
	for _, source := range sources {
		all = append(all, Cell{Source: source, Status: "ok"})
	}
	text, needs := Encode(all, redact.New([]string{"DB_PASSWORD=Tr0ub4dor-x9"}, nil))
	var notebook struct{ Cells []struct{ Source []string } }
	if err := json.Unmarshal(text, &notebook); err != nil {
		t.Fatal(err)
	}
	return strings.Join(notebook.Cells[0].Source, ""), needs
}

func TestSecretsInCellsAreMasked(t *testing.T) {
	key := "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
	for _, c := range []struct{ secret, source, later string }{
		{"hunter22", `password = "hunter22"`, ""},
		{"hunter22", `os.environ['API_KEY'] = 'hunter22'`, ""},
		{"hunter22", "%env API_KEY=hunter22", ""},
		{"hunter22", "%%bash\nexport API_KEY=hunter22", ""},
		{"hunter22", "x = 1  # password: hunter22", ""},
		{"hunter22", "settings = '''\npassword: hunter22\n'''", ""},
		{"Tr0ub4dor-x9", `connect("me", "Tr0ub4dor-x9")`, ""},
		{"s3cr3tPw9", `engine("postgresql://me:s3cr3tPw9@db/x")`, ""},
		{"Zx81kLq0Pw7mN2vB", `login("Zx81kLq0Pw7mN2vB")`, `api_key = "Zx81kLq0Pw7mN2vB"`},
		{key, "pem = '''-----BEGIN PRIVATE KEY-----\n" + key + "\n-----END PRIVATE KEY-----'''", ""},
	} {
		if got, needs := stored(t, c.source, c.later); strings.Contains(got, c.secret) || len(needs) != 1 {
			t.Errorf("%q is stored as %q, and needs %v", c.source, got, needs)
		}
	}
}

func TestCodeAboutSecretsIsKept(t *testing.T) {
	for _, source := range []string{
		"password = getpass()\nconnect(user='me', password=password)",
		"api_key = key_for_v2\nprint('x', api_key)",
		`token = os.environ["HF_TOKEN"]`,
		`tokenizer(eos_token="</s>", key="name")`,
		`frame.sort_values(by="x", key=abs)`,
	} {
		if got, needs := stored(t, source); got != source || len(needs) > 0 {
			t.Errorf("%q is stored as %q, and needs %v", source, got, needs)
		}
	}
}
