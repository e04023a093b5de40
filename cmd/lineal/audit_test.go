package main

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"lineal/objstore/storetest"
)

// markup tries to leave text, an attribute, a title and a style, and to be a formula.
const markup = `=1+1"'></title></style></svg><img src=x onerror=alert(1)><script>alert(1)</script>{{.}}&lt;`

// markedUp makes a workspace in which each text that a user can give has markup and a label, and
// returns a way to run lineal there.
func markedUp(t *testing.T) (dir string, lineal func(args ...string) []byte) {
	if dir = t.TempDir(); runtime.GOOS == "windows" {
		storetest.Missing(t, "a POSIX shell")
	}
	cache := t.TempDir()
	lineal = func(args ...string) []byte {
		t.Helper()
		var notices bytes.Buffer
		cmd := exec.Command("lineal", args...)
		cmd.Dir, cmd.Stderr, cmd.Env = dir, &notices, append(os.Environ(), "XDG_CACHE_HOME="+cache, "LINEAL_AUTHOR=author"+markup)
		out, err := cmd.Output()
		if err != nil && cmd.ProcessState.ExitCode() != exitNo {
			t.Fatalf("%s: %v\n%s", args[0], err, &notices)
		}
		return out
	}
	write := func(name string, content any) {
		data, isText := content.(string)
		if !isText {
			encoded, _ := json.Marshal(content)
			data = string(encoded)
		}
		if err := cmp.Or(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777), os.WriteFile(filepath.Join(dir, name), []byte(data), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	table, cell := "dataset"+markup+".csv", func(label string) string { return `"` + label + strings.ReplaceAll(markup, `"`, `""`) + `"` }
	write(table, "id,"+cell("column")+"\n"+strings.Repeat("1,"+cell("cell")+"\n", 10)+"2,x\n")
	write("numbers", object{"metric" + markup: 1})
	write("events", object{"eventTime": "2025-01-01T00:00:00Z", "producer": "p", "schemaURL": "s", "dataset": object{
		"namespace": "s3://lake", "name": "source" + markup, "facets": object{
			"ownership": object{"owners": []object{{"name": "owner" + markup}}}, "documentation": object{"description": "description" + markup},
			"tags": object{"tags": []object{{"key": "licence", "value": "licence" + markup}, {"key": "class", "value": "tag" + markup}}},
		},
	}})
	write("served", object{"id": "prediction" + markup, "model": "model.bin@v1", "features": object{"feature" + markup: "value" + markup}, "output": "output" + markup})
	lineal("init")
	lineal("commit", table, "-m", "message"+markup+"\u202e\x1b")
	lineal("ingest", "events")
	lineal("alias", table, "s3://lake/source"+markup)
	lineal("run", "--no-trace", "-n", "job"+markup, "-i", table, "--model", "model.bin", "--metrics", "m.json", "-p", "p=param"+markup,
		"--", "sh", "-c", "echo model > model.bin; cp numbers m.json", "argument"+markup)
	lineal("tag", "model.bin", "v1")
	lineal("ingest", "--format", "predictions", "served")
	return dir, lineal
}

func TestAuditPageKeepsMarkupAsTextAndLoadsNothing(t *testing.T) {
	t.Parallel()
	dir, lineal := markedUp(t)
	lineal("audit", "--prediction", "prediction"+markup, "--html", "audit.html", "--forbid-tag", "class")
	data, err := os.ReadFile(filepath.Join(dir, "audit.html"))
	if err != nil {
		t.Fatal(err)
	}
	page, err := html.Parse(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	elements := strings.Fields(`html head meta title style body header nav main section article footer h1 h2 h3 h4 p div span a b br strong code pre
		ul li dl dt dd table thead tbody tr th td figure figcaption svg defs marker path g rect text circle`)
	var text strings.Builder
	policy, style, boxes, ids, links := "", "", 0, map[string]bool{}, []string{}
	for n := range page.Descendants() {
		switch {
		case n.Type == html.TextNode && n.Parent.Data == "style":
			style += n.Data
		case n.Type == html.TextNode:
			text.WriteString(n.Data)
		case n.Type == html.ElementNode && !slices.Contains(elements, n.Data):
			t.Errorf("the page has the element %s", n.Data)
		case n.Data == "g" && n.Namespace == "svg":
			boxes++
		}
		for _, a := range n.Attr {
			switch {
			case strings.HasPrefix(a.Key, "on") || a.Key == "src" || a.Key == "style" || strings.Contains(a.Val, "alert"):
				t.Errorf("the page has the attribute %s=%q", a.Key, a.Val)
			case a.Key == "href":
				links = append(links, a.Val)
			case a.Key == "id":
				ids["#"+a.Val] = true
			case a.Key == "content" && n.Attr[0].Val == "Content-Security-Policy":
				policy = a.Val
			}
		}
	}
	for _, link := range links {
		if !ids[link] {
			t.Errorf("the link %q leads to no part of the page", link)
		}
	}
	for label := range strings.FieldsSeq("author dataset column cell metric source owner description licence tag prediction feature value output message job param") {
		if !strings.Contains(text.String(), label+markup) {
			t.Errorf("the %s is not there as text", label)
		}
	}
	sum := sha256.Sum256([]byte(style))
	if want := fmt.Sprintf("default-src 'none'; style-src 'sha256-%s'; base-uri 'none'; form-action 'none'", base64.StdEncoding.EncodeToString(sum[:])); policy != want {
		t.Errorf("the policy is %q, want %q", policy, want)
	}
	if strings.Contains(style, "url(") || strings.Contains(style, "@import") || !strings.Contains(style, "@media print") {
		t.Error("the style loads something, or has no rules for paper")
	}
	if strings.ContainsAny(text.String(), "\u202e\x1b") || !strings.Contains(text.String(), `\u202e\u001b`) || boxes != 5 {
		t.Errorf("control characters are not spelled out, or the graph has %d boxes and not 5", boxes)
	}
}

const validateBill = `
import sys
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
sys.exit(JsonStrictValidator(SchemaVersion.V1_6).validate_str(sys.stdin.read()) and "not valid")
`

func TestCycloneDXPassesTheValidator(t *testing.T) {
	t.Parallel()
	environment := os.Getenv("LINEAL_TEST_CYCLONEDX")
	if environment == "" {
		storetest.Missing(t, "a conda environment with cyclonedx-python-lib and jsonschema, named by LINEAL_TEST_CYCLONEDX")
	}
	python := filepath.Join(environment, "bin", "python")
	validate := func(bill []byte) ([]byte, error) {
		cmd := exec.Command(python, "-c", validateBill)
		cmd.Stdin = bytes.NewReader(bill)
		return cmd.CombinedOutput()
	}
	_, lineal := markedUp(t)
	lineal("run", "-i", "model.bin", "--model", "tuned", "--", python, "-c", "import os; os.mkdir('tuned'); open('tuned/w', 'w').write(open('model.bin').read())")
	tuned := lineal("export", "--format", "cyclonedx", "tuned")
	for _, bill := range [][]byte{tuned, lineal("export", "--format", "cyclonedx", "--prediction", "prediction"+markup)} {
		if out, err := validate(bill); err != nil {
			t.Errorf("%v\n%s\n%.3000s", err, out, bill)
		}
	}
	if _, err := validate(bytes.Replace(tuned, []byte(`"BLAKE3"`), []byte(`"BLAKE9"`), 1)); err == nil {
		t.Error("the validator takes anything")
	}

	type component struct {
		Ref              string `json:"bom-ref"`
		Type, Name, Purl string
	}
	var bill struct {
		Metadata     struct{ Component component }
		Components   []component
		Dependencies []struct {
			Ref       string
			DependsOn []string
		}
	}
	if err := json.Unmarshal(tuned, &bill); err != nil {
		t.Fatal(err)
	}
	reached := map[string]bool{bill.Metadata.Component.Ref: true}
	for range bill.Dependencies {
		for _, d := range bill.Dependencies {
			for _, ref := range d.DependsOn {
				reached[ref] = reached[ref] || reached[d.Ref]
			}
		}
	}
	listed := []string{bill.Metadata.Component.Type + " " + bill.Metadata.Component.Name}
	for _, c := range bill.Components {
		if listed = append(listed, c.Type+" "+cmp.Or(c.Purl, c.Name)); !reached[c.Ref] {
			t.Errorf("the model does not depend on %s", c.Name)
		}
	}
	for _, want := range []string{"machine-learning-model tuned", "machine-learning-model model.bin", "data dataset" + markup, "library pkg:conda/cyclonedx-python-lib@"} {
		if !slices.ContainsFunc(listed, func(c string) bool { return strings.HasPrefix(c, want) }) || len(reached) != len(listed) {
			t.Errorf("%d references and %d components, which should have %s", len(reached), len(listed), want)
		}
	}
}
