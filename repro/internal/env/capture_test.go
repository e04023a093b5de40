//go:build unix

package env

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"lineal/objstore/storetest"
)

func write(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
			t.Fatal(err)
		}
	}
}

func survey(t *testing.T, root, command string) Survey {
	return Capture(t.Context(), Query{Root: root, Dir: root, Args: strings.Fields(command)})
}

func hasGap(gaps []string, text string) bool {
	return slices.ContainsFunc(gaps, func(gap string) bool { return strings.Contains(gap, text) })
}

// workspace makes a project with a virtual environment. Any of its code that
// runs leaves a file called "ran".
func workspace(t *testing.T) string {
	root := t.TempDir()
	venv := exec.CommandContext(t.Context(), storetest.Program(t, "python3"), "-m", "venv", "--without-pip", root+"/.venv")
	if out, err := venv.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	sites, err := filepath.Glob(root + "/.venv/lib/*/site-packages")
	if err != nil || len(sites) != 1 {
		t.Fatalf("site-packages: %v, %v", sites, err)
	}
	trap := "import os; open('" + root + "/ran', 'w')\n"
	write(t, root, map[string]string{
		"json.py": trap, "linecache.py": trap, "sitecustomize.py": trap, "site.py": trap, "uv.lock": "",
		"src/mine.egg-info/PKG-INFO":      "Name: mine\nVersion: 0.1\n",
		"vendor/old-9.dist-info/METADATA": "Name: old\nVersion: 9\n",
		"direct.py":                       "#!" + root + "/.venv/bin/python3 -u\n" + trap,
		"by-env.py":                       "#!/usr/bin/env -S python3 -u\n" + trap,
		"long.py":                         "#!/bin/sh\n'''exec' \"" + root + "/.venv/bin/python3\" \"$0\" \"$@\"\n' '''\n" + trap,
		".venv/conda-meta/history":        "",
		".venv/conda-meta/zlib-1.3-h0.json": `{"name":"zlib","version":"1.3","build":"h0","sha256":"aa","link":{"source":"` + root + `"},
			"url":"https://me:hunter2@conda.test/t/tok3n/main/zlib.conda"}`,
	})
	write(t, sites[0], map[string]string{
		"mine.pth": trap + root + "/src\n", "sitecustomize.py": trap,
		"Some_Lib-1.0.dist-info/METADATA": "Metadata-Version: 2.1\r\nName: Some_.Lib\r\nVersion: 1.0\r\n\r\nVersion: 2",
		"Some_Lib-1.0.dist-info/direct_url.json": `{"url":"https://tok3n@git.test/lib.git?key=hunter2",
			"vcs_info":{"vcs":"git","commit_id":"abc"}}`,
		"edit-2.dist-info/METADATA":        "Name: edit\nVersion: 2\n",
		"edit-2.dist-info/direct_url.json": `{"url":"file://` + root + `","dir_info":{"editable":true}}`,
		"old-3.egg-info":                   "Name: old\nVersion: 3\n",
		"zlib-1.3.dist-info/METADATA":      "Name: zlib\nVersion: 1.3\n",
		"zlib-1.3.dist-info/INSTALLER":     "conda\n",
		"broken-1.dist-info/RECORD":        "",
	})
	t.Setenv("PYTHONPATH", ".")
	t.Setenv("CONDA_PREFIX", "")
	return root
}

func TestCapturePython(t *testing.T) {
	root := workspace(t)
	s := survey(t, root, ".venv/bin/python3 train.py")
	e, m, gaps := s.Environment, s.Machine, s.Gaps
	wantPackages := []Package{
		{Name: "edit", Version: "2", Local: true, Editable: true},
		{Name: "mine", Version: "0.1", Local: true, Editable: true},
		{Name: "old", Version: "3"},
		{Name: "some-lib", Version: "1.0", URL: "https://git.test/lib.git", VCS: "git", Commit: "abc"},
	}
	wantConda := []CondaPackage{{"zlib", "1.3", "h0", "https://conda.test/main/zlib.conda", "aa"}}
	wantLocks := []LockFile{{"uv.lock", "af1349b9f5f9a1a6a0404dea36dcc9499bcb25c9adc112b7cc9a93cae41f3262"}}
	if !slices.Equal(e.Packages, wantPackages) || !slices.Equal(e.Conda, wantConda) || !slices.Equal(e.Locks, wantLocks) ||
		!strings.HasPrefix(e.Python.Version, "3.") || e.Program != (Program{}) || m.Cores < 1 {
		t.Fatalf("captured %s on %+v; gaps %q", e.Encode(), m, gaps)
	}
	if !hasGap(gaps, "broken-1.dist-info") || hasGap(gaps, root) {
		t.Errorf("gaps %q", gaps)
	}

	// The same environment elsewhere, however it is reached.
	other := workspace(t)
	const env = "env PATH=.venv/bin:/usr/bin:/bin "
	for _, command := range []string{"./direct.py", "./long.py", env + "python3 -X dev x.py -S", env + "./by-env.py"} {
		if got := survey(t, other, command).Environment; !bytes.Equal(got.Encode(), e.Encode()) {
			t.Errorf("%s: %v", command, Drift(e, got, m, m))
		}
	}
	for command, want := range map[string][]Package{
		env + "sh -c true":                         wantPackages,
		env + "PYTHONPATH=vendor python3 -I x.py":  wantPackages,
		env + "PYTHONPATH=vendor python3 -uS x.py": {{Name: "old", Version: "9"}},
		env + "PYTHONPATH=vendor python3 x.py":     {wantPackages[0], wantPackages[1], {Name: "old", Version: "9"}, wantPackages[3]},
	} {
		if got := survey(t, other, command); !slices.Equal(got.Packages, want) {
			t.Errorf("%s: packages %v", command, got.Packages)
		}
	}
	for _, dir := range []string{root, other} {
		if _, err := os.Stat(dir + "/ran"); err == nil {
			t.Error("Capture ran the workspace's code")
		}
	}
}

func TestCaptureOtherPrograms(t *testing.T) {
	root, bin := t.TempDir(), t.TempDir()
	write(t, bin, map[string]string{
		"Rscript":    "#!/bin/sh\necho 'Rscript (R) version 4.3.1 (2023-06-16)' >&2",
		"python3.9":  "#!/bin/sh\necho hello",
		"nvidia-smi": "#!/bin/sh\necho 'NVIDIA H100, 550.54'",
	})
	write(t, root, map[string]string{
		"fit.R": "#!/usr/bin/env Rscript", "tool": "\x7fELF", "node": "#!/bin/sh\necho v1.2.3", "loop": "#!./loop",
	})
	t.Setenv("PATH", bin)
	for command, want := range map[string]struct {
		program Program
		gap     string
	}{
		"":              {},
		"./tool":        {Program{Name: "tool"}, ""},
		"./loop":        {Program{Name: "loop"}, ""},
		"./fit.R":       {Program{"Rscript", "4.3.1"}, "The packages of Rscript"},
		"./node":        {Program{Name: "node"}, "a script in the workspace"},
		"uv run python": {Program{Name: "uv"}, "that uv sets up"},
		"python3.9":     {gap: "did not answer as Python does"},
		"python3":       {gap: "python3 was not found"},
	} {
		e := survey(t, root, command)
		gaps := e.Gaps
		if e.Program != want.program || e.Python != (Interpreter{}) || want.gap != "" && !hasGap(gaps, want.gap) {
			t.Errorf("%q: captured %s; gaps %q", command, e.Encode(), gaps)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if gaps := Capture(ctx, Query{Root: root, Dir: root, Args: []string{"python3.9"}}).Gaps; !hasGap(gaps, "python3.9 could not be captured: context canceled") {
		t.Errorf("cancelled: gaps %q", gaps)
	}
	if gpus, driver, err := gpusFromTool(t.Context()); !slices.Equal(gpus, []string{"NVIDIA H100"}) || driver != "550.54" {
		t.Errorf("gpusFromTool = %q, %q, %v", gpus, driver, err)
	}
}

func TestLockFilesFromDirUpToRoot(t *testing.T) {
	outer := t.TempDir()
	write(t, outer, map[string]string{
		"uv.lock": "", "w/renv.lock": "", "w/a/b/requirements-dev.txt": "", "w/a/notes.txt": "", "w/c/uv.lock": "",
	})
	c := capture{root: filepath.Join(outer, "w")}
	var got []string
	for _, lock := range c.readLocks(filepath.Join(outer, "w/a/b")) {
		got = append(got, lock.Path)
	}
	if !slices.Equal(got, []string{"a/b/requirements-dev.txt", "renv.lock"}) || c.gaps != nil {
		t.Errorf("locks %q; gaps %q", got, c.gaps)
	}
}

func TestDoubtfulPackagesAreGaps(t *testing.T) {
	site := t.TempDir()
	write(t, site, map[string]string{
		"a-1.dist-info/METADATA": "Name: a\nVersion: 1", "a-2.dist-info/METADATA": "Name: a\nVersion: 2",
		"b-1.dist-info/METADATA": "Name: b\nVersion: 1", "b-1.dist-info/direct_url.json": strings.Repeat(" ", maxMetadata+1),
		"c-1.dist-info/METADATA": "Name: c\nVersion: " + strings.Repeat("1", maxField),
	})
	var c capture
	got := c.readPackages([]string{site}, "")
	if !reflect.DeepEqual(got, []Package{{Name: "a", Version: "1"}}) ||
		!hasGap(c.gaps, "both 1 and 2") || !hasGap(c.gaps, "larger than 1 MiB") || !hasGap(c.gaps, "longer than") {
		t.Errorf("packages %v; gaps %q", got, c.gaps)
	}
}

func TestGPUsFromDriver(t *testing.T) {
	root := t.TempDir()
	write(t, root, map[string]string{
		"sys/module/nvidia/version":               "550.54\n",
		"proc/driver/nvidia/gpus/one/information": "Model: \t\t NVIDIA H100\nIRQ: 5\n",
	})
	if gpus, driver := gpusFromDriver(root); !slices.Equal(gpus, []string{"NVIDIA H100"}) || driver != "550.54" {
		t.Errorf("gpusFromDriver = %q, %q", gpus, driver)
	}
}
