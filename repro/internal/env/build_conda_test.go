//go:build unix

package env

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"lineal/objstore/storetest"
)

func (l *lab) recordConda(packages ...CondaPackage) Environment {
	e := l.record()
	e.Python, e.Conda = Interpreter{}, packages
	return e
}

func TestBuildCondaEnvironment(t *testing.T) {
	for _, tool := range []string{"micromamba", "conda"} {
		t.Run(tool, func(t *testing.T) {
			if tool == "conda" && testing.Short() {
				t.Skip("conda takes seconds to start")
			}
			l := newLab(t, tool)
			l.condaPackage("lab", "hello", "2.0", "echo two")
			hello := l.condaPackage("lab", "hello", "1.0", "echo one")

			wrong := hello
			wrong.SHA256 = strings.Repeat("0", 64)
			l.mustFail(l.recordConda(wrong), tool+" failed", "sha256", "channels can be reached")

			built := l.build(l.recordConda(hello, CondaPackage{Name: "mine", Version: "1"}))
			if got := l.survey(built, "hello"); l.shell(built, "hello") != "one" || built.Python != "" || !hasGap(built.Notes, "a local channel") {
				t.Errorf("built %+v with %v", built, got.Conda)
			}
			if got := new(capture).readConda(built.Prefix); !slices.Equal(got, []CondaPackage{hello}) {
				t.Errorf("built %v", got)
			}
			l.mustFail(l.recordConda(wrong), "sha256") // now that the package cache has the file

			elsewhere := func(name string) CondaPackage {
				return CondaPackage{name, "1.0", "h9", l.url + "/lab/win-arm64/" + name + "-1.0-h9.conda", wrong.SHA256}
			}
			foreign := l.recordConda(elsewhere("hello"), elsewhere("libwinpthread"), elsewhere("winsound"))
			foreign.System = "windows"
			built = l.build(foreign)
			if l.shell(built, "hello") != "one" || len(built.Notes) != 3 || !hasGap(built.Notes, "by name and version") ||
				!hasGap(built.Notes, "in place of libwinpthread") || !hasGap(built.Notes, "left out: winsound 1.0") {
				t.Errorf("notes %q", built.Notes)
			}
		})
	}
}

func TestCondaBesideAnotherPython(t *testing.T) {
	l := newLab(t, "python3", "uv", "micromamba")
	recorded := l.record(l.wheel("alpha", "1.0"))
	recorded.Conda = []CondaPackage{l.condaPackage("lab", "hello", "1.0", "echo one")}
	if built := l.build(recorded); l.shell(built, `python3 -c 'import alpha'; hello`) != "one" || len(built.Notes) > 0 {
		t.Errorf("built %+v", built)
	}
	if err := os.Remove(filepath.Join(l.bin, "micromamba")); err != nil {
		t.Fatal(err)
	}
	l.mustFail(l.recordConda(recorded.Conda...), "no micromamba, mamba or conda")
}

// TestScikitLearnComesBack uses the package cache that .ci/run fills.
func TestScikitLearnComesBack(t *testing.T) {
	prefix, cache := os.Getenv("LINEAL_TEST_CONDA"), os.Getenv("LINEAL_TEST_CONDA_PKGS")
	if prefix == "" || cache == "" {
		storetest.Missing(t, "LINEAL_TEST_CONDA and LINEAL_TEST_CONDA_PKGS")
	}
	if testing.Short() {
		t.Skip("it installs Python three times")
	}
	l := newLab(t, "micromamba", "uv")
	t.Setenv("CONDA_PKGS_DIRS", cache)
	t.Setenv("MAMBA_OFFLINE", "true")
	l.wheel("alpha", "1.0")
	explicit, _, err := l.recordConda(new(capture).readConda(prefix)...).Export("conda")
	if err != nil {
		t.Fatal(err)
	}
	write(t, l.files, map[string]string{"explicit.txt": explicit})
	l.shell(nil, `micromamba create -y -p "$PWD/sk" -f explicit.txt; sk/bin/python -m venv --without-pip top
		uv pip install --no-deps -p sk/bin/python alpha; uv pip install --no-deps -p top/bin/python alpha`)
	const fit = `-c 'from sklearn.linear_model import Ridge; print(Ridge().fit([[0], [1], [3]], [1, 2, 5]).coef_.tobytes())'`
	model := l.shell(nil, "sk/bin/python "+fit)
	direct, onTop := survey(t, l.files, "sk/bin/python"), survey(t, l.files, "top/bin/python")
	if direct.Isolated || !onTop.Isolated || len(direct.Packages) != 1 || len(direct.Gaps)+len(onTop.Gaps) > 0 {
		t.Fatalf("captured %+v and %+v", direct, onTop)
	}
	for _, name := range []string{"sk", "top"} {
		if err := os.RemoveAll(filepath.Join(l.files, name)); err != nil {
			t.Fatal(err)
		}
	}

	for _, recorded := range []Environment{direct.Environment, onTop.Environment} {
		options := BuildOptions{Cache: l.cache}
		if recorded.Isolated { // a confined build has a cache of its own, in front of the user's
			options.Confine = func(cmd *exec.Cmd, _ []string) error { return cmd.Start() }
		}
		built, err := Build(t.Context(), recorded, options)
		if err != nil {
			t.Fatal(err)
		}
		present := l.survey(built, "python")
		if drift := Drift(recorded, present.Environment, Machine{}, Machine{}); len(drift)+len(built.Notes) > 0 {
			t.Errorf("drift %v; notes %q", drift, built.Notes)
		}
		if !recorded.Isolated && l.shell(built, "python "+fit) != model {
			t.Error("the model differs")
		}
	}
}
