package main

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"lineal/objstore/storetest"
)

const tester = "Tester <tester@example.com>"

// TestInstall packages a clone for this machine, and installs lineal in each way that a user can.
func TestInstall(t *testing.T) {
	if runtime.GOOS != "linux" {
		storetest.Missing(t, "Linux")
	}
	host := target{runtime.GOOS, runtime.GOARCH}
	t.Setenv("GOPROXY", "off")
	isolateGit(t)
	t.Setenv("SOURCE_DATE_EPOCH", "")
	tools := must(findToolchain(t.Context(), "."))(t)
	if _, err := tools.run(t.Context(), host, "list", "-deps", mainPackage); err != nil {
		storetest.Missing(t, "lineal's modules, which go mod download fetches: "+err.Error())
	}
	number := must(readPyproject("../../repro/python/pyproject.toml"))(t).text("project", "version")
	clone, out := cloneOf(t, tools.root, "v"+number), t.TempDir()
	if err := run(t.Context(), clone, options{targets: host.String(), out: out}, io.Discard); err != nil {
		t.Fatal(err)
	}
	name := "lineal_" + number + "_linux_" + host.arch

	t.Run("checksums", func(t *testing.T) {
		t.Parallel()
		if said := execute(t, out, nil, storetest.Program(t, "sha256sum"), "--strict", "-c", sumsName); strings.Count(said, ": OK") != 3 {
			t.Errorf("sha256sum checked:\n%s", said)
		}
	})
	t.Run("same bytes", func(t *testing.T) {
		t.Parallel()
		other, again := t.TempDir(), t.TempDir()
		execute(t, other, nil, "git", "clone", "-q", "file://"+clone, ".")
		if err := run(t.Context(), other, options{targets: host.String(), out: again, maintainer: tester}, io.Discard); err != nil {
			t.Fatal(err)
		}
		first, second := must(os.ReadFile(filepath.Join(out, sumsName)))(t), must(os.ReadFile(filepath.Join(again, sumsName)))(t)
		if !bytes.Equal(first, second) {
			t.Errorf("two clones of one commit gave\n%s\nand\n%s", first, second)
		}
	})
	t.Run("archive", func(t *testing.T) {
		t.Parallel()
		u := newUser(t)
		u.run(storetest.Program(t, "tar"), "-xzf", filepath.Join(out, name+".tar.gz"))
		top := filepath.Join(u.dir, name)
		u.demo(filepath.Join(top, "lineal"))
		contains(t, u.run(filepath.Join(top, "lineal"), "--version"), "lineal "+number+"\n", strings.TrimSpace(execute(t, clone, nil, "git", "rev-parse", "HEAD"))+",")
		read := func(name string) string { return string(must(os.ReadFile(filepath.Join(top, name)))(t)) }
		contains(t, read("man/lineal.1"), ".TH ")
		contains(t, read("completions/zsh/_lineal"), "#compdef lineal")
		contains(t, read("LICENSE"), "Apache License")
		contains(t, read(noticesName), "The Go Authors", "go.etcd.io/bbolt v", "MinIO, Inc.", "--- s2/LICENSE", "dagre.js", "Chris Pettitt")
	})
	t.Run("deb", func(t *testing.T) {
		t.Parallel()
		dpkg, deb, dir := storetest.Program(t, "dpkg-deb"), filepath.Join(out, "lineal_"+number+"_"+host.arch+".deb"), t.TempDir()
		execute(t, dir, nil, dpkg, "--extract", deb, ".")
		contains(t, execute(t, dir, nil, filepath.Join(dir, "usr/bin/lineal"), "--version"), number)
		contains(t, execute(t, dir, nil, dpkg, "--field", deb), "Maintainer: "+tester+"\n", "Version: "+number+"\n")
	})
	t.Run("wheel", func(t *testing.T) {
		t.Parallel()
		installWheel(t, out, number)
	})
	t.Run("go install", func(t *testing.T) {
		t.Parallel()
		u := newUser(t)
		// With the flags of the packages' build, it has only to link.
		execute(t, clone, []string{"GOBIN=" + u.dir, "CGO_ENABLED=0", "GOFLAGS=-trimpath"}, "go", "install", mainPackage)
		u.demo(filepath.Join(u.dir, "lineal"))
	})
}

func installWheel(t *testing.T, wheels, number string) {
	python := os.Getenv("LINEAL_TEST_PYTHON")
	if python == "" {
		storetest.Missing(t, "a Python with pip, named by LINEAL_TEST_PYTHON")
	}
	u := newUser(t)
	install := []string{"install", "--no-index", "--no-cache-dir", "--disable-pip-version-check", "--find-links", wheels, "lineal==" + number}
	program, inside := filepath.Join(u.dir, "venv/bin/lineal"), filepath.Join(u.dir, "venv/bin/python")
	u.run(python, "-m", "venv", "--without-pip", "venv")
	u.run(python, append([]string{"-m", "pip", "--python", inside}, install...)...)
	u.run(python, append(append([]string{"-m", "pip"}, install...), "--target", "target")...)
	u.demo(program)
	contains(t, u.run(inside, "-c", `from importlib.metadata import distribution; print(*distribution("lineal").entry_points)`),
		"lineal.fs:LinealFileSystem", "fsspec.specs")

	// The client takes its own program, not the one on PATH.
	decoy := t.TempDir()
	if err := os.WriteFile(filepath.Join(decoy, "lineal"), []byte("#!/bin/sh\nexit 1\n"), 0o777); err != nil {
		t.Fatal(err)
	}
	const read = `import lineal; print(lineal.open("data/raw@v1/2009.csv").read())`
	project, env := filepath.Join(u.dir, "story/project"), []string{"HOME=" + t.TempDir(), "LINEAL_PROGRAM=", "PATH=" + decoy}
	contains(t, execute(t, project, env, inside, "-c", read), "Adelie")
	contains(t, execute(t, project, append(env, "PYTHONPATH="+filepath.Join(u.dir, "target")), python, "-c", read), "Adelie")
}

// cloneOf commits the source as it is, whether or not git has it, and clones that by a URL.
func cloneOf(t *testing.T, root, tag string) string {
	git, origin, clone := storetest.Program(t, "git"), t.TempDir(), t.TempDir()
	name, address, _ := strings.Cut(strings.TrimSuffix(tester, ">"), " <")
	execute(t, origin, nil, git, "init", "-q", "--bare")
	for _, args := range [][]string{{"add", "-A"}, {"commit", "-q", "-m", "Release"}, {"tag", tag}} {
		execute(t, root, nil, git, append([]string{"--git-dir", origin, "--work-tree", root, "-c", "user.name=" + name, "-c", "user.email=" + address}, args...)...)
	}
	execute(t, clone, nil, git, "clone", "-q", "-c", "user.name="+name, "-c", "user.email="+address, "file://"+origin, ".")
	// go test repeats a cached result unless a file that the test itself looked at has changed.
	for name := range strings.SplitSeq(execute(t, clone, nil, git, "ls-files", "-z"), "\x00") {
		_, _ = os.Lstat(filepath.Join(root, name))
	}
	return clone
}

// isolateGit hides the user's settings, and the repository of any git hook that runs the tests.
func isolateGit(t *testing.T) {
	for _, name := range []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"} {
		t.Setenv(name, "") // so that it is put back
		os.Unsetenv(name)
	}
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
}

// A user has an empty home, a folder to work in, python3, and none of the test's variables.
type user struct {
	t   *testing.T
	dir string
	env []string
}

func newUser(t *testing.T) *user {
	// The python3 on PATH may be a version manager's, which needs its own home.
	python := execute(t, "", nil, storetest.Program(t, "python3"), "-c", "import sys; print(sys.executable, end='')")
	return &user{t, t.TempDir(), []string{"HOME=" + t.TempDir(), "PATH=" + filepath.Dir(python) + ":/usr/bin:/bin", "TMPDIR=" + t.TempDir()}}
}

func (u *user) run(program string, args ...string) string {
	u.t.Helper()
	c := exec.Command(program, args...)
	c.Dir, c.Env = u.dir, u.env
	out, err := c.CombinedOutput()
	if err != nil {
		u.t.Fatalf("%s: %v\n%s", c, err, out)
	}
	return string(out)
}

func (u *user) demo(program string) {
	u.t.Helper()
	contains(u.t, u.run(program, "demo", "story"), ": identical")
}

// execute runs a program with the test's variables and env, and returns its output.
func execute(t *testing.T, dir string, env []string, program string, args ...string) string {
	t.Helper()
	return string(must(output(t.Context(), dir, env, program, args...))(t))
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%.4000s", part, text)
		}
	}
}
