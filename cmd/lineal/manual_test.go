package main

import (
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"lineal/objstore/storetest"
)

// A block is a fenced piece of a page of the manual.
type block struct{ heading, language, text string }

func blocksOf(t *testing.T, page string) (blocks []block) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("../..", page))
	if err != nil {
		t.Fatal(err)
	}
	var heading string
	var open *block
	for line := range strings.Lines(string(text)) {
		language, fence := strings.CutPrefix(strings.TrimSpace(line), "```")
		switch {
		case fence && open == nil:
			open = &block{heading: heading, language: language}
		case fence:
			blocks, open = append(blocks, *open), nil
		case open != nil:
			open.text += line
		case strings.HasPrefix(line, "## "):
			heading = strings.TrimSpace(line[3:])
		}
	}
	return blocks
}

// A reader types the manual's commands, in a home folder of their own.
type reader struct {
	*testing.T
	home string
	env  []string
}

func newReader(t *testing.T) *reader {
	t.Parallel()
	needLinux(t)
	for _, program := range []string{"bash", "python3", "git"} {
		storetest.Program(t, program)
	}
	home := t.TempDir()
	return &reader{t, home, []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + t.TempDir(), "AWS_EC2_METADATA_DISABLED=true", "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=tester", "GIT_AUTHOR_EMAIL=tester@localhost", "GIT_COMMITTER_NAME=tester", "GIT_COMMITTER_EMAIL=tester@localhost",
	}}
}

// types runs a script in a folder of the home, and fails at the first command that does.
func (r *reader) types(dir, script string, env ...string) string {
	r.Helper()
	shell := exec.Command("bash", "-e", "-o", "pipefail", "-c", script)
	shell.Dir, shell.Env = filepath.Join(r.home, dir), slices.Concat(r.env, env)
	if err := os.MkdirAll(shell.Dir, 0o777); err != nil {
		r.Fatal(err)
	}
	out, err := shell.CombinedOutput()
	if err != nil {
		r.Fatalf("%v from:\n%s\nwhich printed:\n%s", err, script, out)
	}
	return string(out)
}

// shows fails unless the output has the lines wanted. Ids and times differ at each run.
func (r *reader) shows(out string, lines ...string) {
	r.Helper()
	id := regexp.MustCompile(`\b[0-9a-f]{10}\b|[\d-]{10} [\d:]{5} UTC`)
	for _, want := range lines {
		if !strings.Contains(id.ReplaceAllString(out, "ID"), id.ReplaceAllString(want, "ID")) {
			r.Fatalf("want:\n%s\nin:\n%s", want, out)
		}
	}
}

// sampleProject copies the demo's scripts and data to a folder of the home.
func (r *reader) sampleProject(dir string) {
	if err := os.CopyFS(filepath.Join(r.home, dir), os.DirFS("internal/demo/project")); err != nil {
		r.Fatal(err)
	}
	r.types(dir, "python3 make_data.py 2009")
}

func TestReadmeFirstScreen(t *testing.T) {
	r := newReader(t)
	root, _ := filepath.Abs("../..")
	lines := strings.Split(strings.TrimSpace(blocksOf(t, "README.md")[0].text), "\n")
	// The second command is what runs this test.
	if len(lines) != 2 || !strings.HasPrefix(lines[1], "go test ./... ") {
		t.Fatalf("want the demo and the tests, have %q", lines)
	}
	// Go's caches are under the real home.
	r.shows(r.types("", `cd "$ROOT" && `+lines[0], append(os.Environ(), "ROOT="+root, "TMPDIR="+t.TempDir())...), "identical")
}

func TestReadmeStory(t *testing.T) {
	r := newReader(t)
	server := storetest.FakeS3(t)
	r.env = append(r.env, server.Env()...)
	r.sampleProject("project")
	asked := 0
	for _, b := range blocksOf(t, "README.md")[1:] {
		switch text := strings.ReplaceAll(b.text, "s3://bucket/project", server.URL("project")); b.language {
		case "sh":
			r.types("project", text)
		case "console":
			r.types("elsewhere", "cp ../project/model.json renamed.json")
			for _, exchange := range strings.Split("\n"+text, "\n$ ")[1:] {
				command, answer, _ := strings.Cut(exchange, "\n")
				r.shows(r.types("elsewhere", command), answer)
				asked++
			}
		default:
			t.Errorf("nothing runs the block of %q under %s", b.language, b.heading)
		}
	}
	if asked == 0 {
		t.Error("the story shows no answer")
	}
}

func TestGuide(t *testing.T) {
	r := newReader(t)
	var script strings.Builder
	for _, b := range blocksOf(t, "docs/guide.md") {
		script.WriteString(b.text)
	}
	out := r.types("guide", script.String())
	r.shows(out, "(train): identical", "passed reproduced", "passed no-gaps")
	r.shows(r.types("guide/project", "ls sweep; cat sweep/*/model.json"), "4500\n"+`{"cut": 4500, "rows": 6}`)
	r.shows(r.types("guide/work", "lineal run -- python3 train.py 4400 sweep/4400 && cat sweep/4400/model.json"), `"rows": 4}`)
}

// TestRecipes runs what each scheduler would, in a fresh clone of a project.
func TestRecipes(t *testing.T) {
	recipes := map[string]func(r *reader, text string){
		"CI":         func(r *reader, text string) { r.types("job", scriptsIn(r.T, text)) },
		"Kubernetes": func(r *reader, text string) { r.types("job", scriptsIn(r.T, text)) },
		"Slurm": func(r *reader, text string) {
			r.types("job", `srun() { "$@"; }`+"\n"+text, "SLURM_ARRAY_TASK_ID=3", "SLURM_SUBMIT_DIR="+filepath.Join(r.home, "job"))
		},
		"Airflow": func(r *reader, text string) {
			code := url.URL{Scheme: "file", Path: filepath.Join(r.home, "project")}
			for _, task := range regexp.MustCompile(`\("\w+", "(.+)", "(.+)"\)`).FindAllStringSubmatch(text, -1) {
				r.types("", strings.Split(text, `"""`)[1], "CODE_URL="+code.String(), "INPUT="+task[1], "COMMAND="+task[2])
			}
		},
	}
	for _, b := range blocksOf(t, "docs/recipes.md") {
		t.Run(b.heading, func(t *testing.T) {
			r := newReader(t)
			r.sampleProject("project")
			r.types("project", `git init -q && lineal init && lineal commit data/raw && lineal run -- python3 clean.py
				lineal remote add origin "$HOME/bucket" && lineal push && git add . && git commit -qm code && git clone -q . ../job`)
			recipes[b.heading](r, b.text)
			r.shows(r.types("", "lineal runs --remote bucket --job train"), "accuracy")
		})
	}
}

// scriptsIn joins the literal blocks of a YAML document.
func scriptsIn(t *testing.T, text string) (script string) {
	var doc yaml.Node
	if err := yaml.Unmarshal([]byte(text), &doc); err != nil {
		t.Fatal(err)
	}
	for todo := []*yaml.Node{&doc}; len(todo) > 0; todo = slices.Concat(todo[0].Content, todo[1:]) {
		if todo[0].Style == yaml.LiteralStyle {
			script += todo[0].Value
		}
	}
	return script
}

func TestManualLinksLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	link, unlisted := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`), regexp.MustCompile(`[^\w\- ]`)
	read := func(path string) string {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Error(err)
		}
		return string(text)
	}
	readme := read("../../README.md")
	for _, page := range append(pages, "../../README.md") {
		if name := "docs/" + filepath.Base(page); page != "../../README.md" && !strings.Contains(readme, name) {
			t.Errorf("the README does not list %s", name)
		}
		for _, found := range link.FindAllStringSubmatch(read(page), -1) {
			target := page
			if found[1] != "" {
				target = filepath.Join(filepath.Dir(page), found[1])
			}
			anchors := []string{""}
			for line := range strings.Lines(read(target)) {
				if title := strings.TrimLeft(line, "#"); title != line {
					anchors = append(anchors, strings.ReplaceAll(unlisted.ReplaceAllString(strings.ToLower(strings.TrimSpace(title)), ""), " ", "-"))
				}
			}
			if !slices.Contains(anchors, found[2]) {
				t.Errorf("%s links to %s, which is no heading", page, found[0][1:])
			}
		}
	}
}
