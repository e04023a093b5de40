//go:build unix

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"lineal/objstore/storetest"
)

// completionProject makes a workspace in the folder "my work", under the current one.
func completionProject(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("LINEAL_AUTHOR", "a")
	for _, name := range []string{"data/raw/images/a.png", "data/raw/it's.csv", "data/raw/$(touch pwned)!.txt", "data/raw/x\x1b[2J", "odd set/é.txt", "notes.txt"} {
		path := filepath.Join("my work", name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		} else if err := os.WriteFile(path, []byte(name), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir("my work")
	for _, args := range [][]string{
		{"init"}, {"commit", "data/raw", "--tag", "v1"}, {"commit", "odd set"}, {"remote", "add", "origin", "../bucket"},
		{"run", "--no-trace", "-n", "train", "--", "true"},
	} {
		if out, err := exec.Command("lineal", args...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
}

func offered(t *testing.T, line string) string {
	cmd := exec.Command("lineal", completeWord, "zsh")
	cmd.Env = append(os.Environ(), "COMP_LINE=lineal "+line)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Errorf("%s: %v", line, err)
	}
	var words []string
	for row := range strings.Lines(string(out)) {
		words = append(words, strings.Split(row+"\t", "\t")[1])
	}
	return strings.Join(words, "|")
}

func TestCompletionOffers(t *testing.T) {
	completionProject(t)
	for line, want := range map[string]string{
		"p":                               "push|profile|path|pull",
		"help env":                        "env|environment",
		"commit data --ki":                "--kind",
		"commit data --kind=m":            "--kind=model|--kind=metric",
		"trace x --kind run,j":            "run,job",
		"status ":                         "data/raw|odd set",
		"log data/raw@":                   "data/raw@latest|data/raw@main|data/raw@v1",
		"cat data/raw@v1:":                "data/raw@v1:$(touch pwned)!.txt|data/raw@v1:images/|data/raw@v1:it's.csv",
		"cat last:no":                     "last:notes.txt",
		"-C data log r":                   "raw",
		"-C data/raw commit im":           "images/",
		"-C $PWD/data log ../o":           "../odd set",
		"-C nowhere log ":                 "",
		"-C .. log ":                      "",
		"repro la":                        "last",
		"runs --job ":                     "train",
		"push ":                           "origin",
		"ls --remote or":                  "origin",
		"remote ":                         "add|remove|list",
		"remote remove ":                  "origin",
		"remote add ":                     "",
		"import d":                        "dvc",
		"run -i no":                       "notes.txt",
		"run -- python3 --":               "",
		"log data/raw ":                   "",
		"nonsense --bogus 'data/raw@v1:i": "",
	} {
		if got := offered(t, line); got != want {
			t.Errorf("%q is offered %q, want %q", line, got, want)
		}
	}
	if last, id, _ := strings.Cut(offered(t, "show --log "), "last|"); last == "" || offered(t, "env "+id[:5]) != id[:10] {
		t.Errorf("the run %q is not found by its start", id)
	}
}

func TestCompletionAsksNoRemote(t *testing.T) {
	completionProject(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("completion asked for %s", r.URL)
		w.WriteHeader(http.StatusForbidden)
	}))
	defer server.Close()
	t.Setenv("AWS_ENDPOINT_URL", server.URL)
	t.Setenv("AWS_ACCESS_KEY_ID", "key")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "secret")
	t.Setenv("LINEAL_REMOTE", "s3://bucket/project")
	if out, err := exec.Command("lineal", "remote", "add", "far", "s3://bucket/project").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	if err := os.RemoveAll(".lineal/store/packs"); err != nil {
		t.Fatal(err)
	}
	for _, line := range []string{"cat data/raw@v1:", "cat --remote far data/raw@v1:", "-C .. cat ", "runs --job "} {
		if got := offered(t, line); got != "" {
			t.Errorf("%q is offered %q", line, got)
		}
	}
}

func TestTabInBash(t *testing.T) {
	completionProject(t)
	storetest.Program(t, "bash")
	t.Setenv("LC_ALL", "C.UTF-8")
	t.Setenv("INPUTRC", os.DevNull)
	s := startOnScreen(t, "a", exec.Command("bash", "--norc", "-i")).on("", `eval "$(lineal completion bash)"; echo rea''dy`+"\n").on("ready", "")
	for typed, want := range map[string]string{
		"comm\tdata/r\t":                  "<commit><data/raw/>",
		"cat data/r\t@v\t:im\t\tx":        "<cat><data/raw@v1:images/a.png><x>",
		"cat data/raw@v1:it\t":            "<cat><data/raw@v1:it's.csv>",
		"cat 'data/raw@v1:it\t":           "<cat><data/raw@v1:it's.csv>",
		"cat data/raw@v1:\\$\t":           "<cat><data/raw@v1:$(touch pwned)!.txt>",
		"cat \"data/raw@v1:\\$\t":         "<cat><data/raw@v1:$(touch pwned)!.txt>",
		"cat o\t@m\t:\t":                  "<cat><odd set@main:é.txt>",
		"-C '../my work/data' ls ra\t":    "<-C><../my work/data><ls><raw>",
		"commit --kind=mo\t--remote or\t": "<commit><--kind=model><--remote><origin>",
		"run -- cat no\tx":                "<run><--><cat><notes.txt><x>",
	} {
		// Ctrl-A goes to the start, where a command that prints the words is put.
		from := len(s.seen)
		s.on("", "lineal "+typed+"\x01printf '<%s>' \x05; printf '%s\\n' do''ne\n").on("done", "")
		if !strings.Contains(s.seen[from:], fmt.Sprintf("<lineal>%sdone", want)) {
			t.Errorf("%q gives %q, want %s", typed, s.seen[from:], want)
		}
	}
	s.on("", "exit\n").exits(0)
	if _, err := os.Stat("pwned"); err == nil {
		t.Error("a name was run as a command")
	}
}
