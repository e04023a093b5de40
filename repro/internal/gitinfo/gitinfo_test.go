package gitinfo

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"lineal/objstore/storetest"
)

func TestRead(t *testing.T) {
	program, dir := storetest.Program(t, "git"), t.TempDir()
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(dir))
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	run := func(args string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), program, strings.Fields("-c user.name=a -c user.email=a@b.test "+args)...)
		cmd.Dir = dir
		out, err := cmd.Output()
		must(err)
		return strings.TrimSpace(string(out))
	}
	expect := func(when string, want Info) {
		t.Helper()
		if got := Read(t.Context(), dir); got == nil || *got != want {
			t.Fatalf("%s: Read = %+v, want %+v", when, got, want)
		}
	}

	if got := Read(t.Context(), dir); got != nil {
		t.Fatalf("outside git: Read = %+v", got)
	}
	run("init -b main")
	file := filepath.Join(dir, "a.py")
	must(os.WriteFile(file, []byte("1"), 0o600))
	want := Info{Branch: "main"}
	expect("before the first commit", want)

	run("add a.py")
	run("commit -m first")
	want.Commit = run("rev-parse HEAD")
	// A new time on an unchanged file makes a plain git status rewrite the index.
	must(os.Chtimes(file, time.Time{}, time.Unix(1e9, 0)))
	before, err := os.ReadFile(filepath.Join(dir, ".git", "index"))
	must(err)
	expect("after a commit", want)
	after, err := os.ReadFile(filepath.Join(dir, ".git", "index"))
	must(err)
	if !bytes.Equal(before, after) {
		t.Error("Read rewrote the index")
	}

	for _, remote := range []string{"fork", "origin", "upstream"} {
		run("remote add " + remote + " https://me:hunter2@git.test/" + remote)
		if remote == "upstream" {
			run("config branch.main.remote upstream")
		}
		want.Remote = "https://git.test/" + remote
		expect("with the remote "+remote, want)
	}

	// A workspace may lie below the top. Only its own bookkeeping is passed over.
	workspace := filepath.Join(dir, "ws")
	must(os.Mkdir(workspace, 0o700))
	keepBooks := func(text string) {
		must(os.WriteFile(filepath.Join(workspace, "lineal.lock"), []byte(text), 0o600))
		must(os.WriteFile(filepath.Join(workspace, ".gitignore"), []byte(text), 0o600))
	}
	keepBooks("/data\n")
	run("add ws")
	run("commit -m books")
	want.Commit = run("rev-parse HEAD")
	keepBooks("/data\n/model\n")
	t.Setenv("GIT_LITERAL_PATHSPECS", "1")
	if got := Read(t.Context(), workspace); got == nil || got.Dirty {
		t.Errorf("after lineal's own edits: Read = %+v", got)
	}
	must(os.WriteFile(file, []byte("333"), 0o600))
	if got := Read(t.Context(), workspace); got == nil || !got.Dirty {
		t.Errorf("after an edit above the workspace: Read = %+v", got)
	}

	run("checkout --detach")
	must(os.WriteFile(file, []byte("22"), 0o600))
	expect("detached and edited", Info{Commit: want.Commit, Remote: "https://git.test/origin", Dirty: true})

	t.Setenv("PATH", t.TempDir())
	if got := Read(t.Context(), dir); got != nil {
		t.Errorf("with no git program: Read = %+v", got)
	}
}

func TestWithoutSecrets(t *testing.T) {
	for remote, want := range map[string]string{
		"":                                 "",
		"git@git.test:org/r.git":           "git@git.test:org/r.git",
		"ssh://git@git.test:22/r.git":      "ssh://git@git.test:22/r.git",
		"ssh://me:hunter2@git.test/r":      "ssh://me@git.test/r",
		"https://tok3n@git.test/r":         "https://git.test/r",
		"https://tok3n:unused@git.test/r":  "https://git.test/r",
		"https://me:a/b c@git.test/r":      "https://git.test/r",
		"https://me:p@ss/word@git.test/r":  "https://git.test/r",
		"https://git.test/r?private=tok3n": "https://git.test/r",
		"https://git.test:8443/@org/r":     "https://git.test:8443/@org/r",
	} {
		if got := withoutSecrets(remote); got != want {
			t.Errorf("withoutSecrets(%q) = %q, want %q", remote, got, want)
		}
	}
}
