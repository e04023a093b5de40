//go:build unix

package env

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// backend builds the wheel that lies beside it, so that a source tree needs no
// setuptools.
const backend = `import glob, shutil
def build_wheel(folder, config_settings=None, metadata_directory=None):
    name = glob.glob("*.whl")[0]
    shutil.copy(name, folder)
    return name
`

// gitPackage serves a repository whose newest commit is not the recorded one.
func (l *lab) gitPackage(name string) Package {
	file, data := wheelOf(name, "3.0")
	write(l.T, l.files, map[string]string{
		"src/lib/" + file: string(data), "src/lib/backend.py": backend,
		"src/lib/pyproject.toml": "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n",
	})
	commit := l.shell(nil, `cd src; git init -q; git config user.name t; git config user.email t@example.test
		git add .; git commit -qm one; git rev-parse HEAD; git rm -qr lib; git commit -qm two; git update-server-info`)
	return Package{Name: name, Version: "3.0", URL: l.url + "/src/.git", VCS: "git", Commit: commit, Subdirectory: "lib"}
}

// uv runs git submodule, a shell script that needs sed and the rest.
func TestBuildVirtualEnvironment(t *testing.T) {
	for tool, tools := range map[string][]string{"pip": {"python3", "git"}, "uv": {"python3", "git", "uv", "sed", "basename", "uname"}} {
		t.Run(tool, func(t *testing.T) {
			if tool == "pip" && testing.Short() {
				t.Skip("pip takes seconds to start")
			}
			l := newLab(t, tools...)
			l.wheel("alpha", "2.0")
			direct := Package{Name: "beta", Version: "1.5"}
			direct.URL, direct.SHA256 = l.serve(wheelOf("beta", "1.5"))
			recorded := l.record(l.wheel("alpha", "1.0"), direct, l.gitPackage("gamma"), Package{Name: "mine", Version: "1", Local: true, Editable: true})

			built := l.build(recorded)
			if got := l.shell(built, `python -c 'import alpha, beta, gamma; print(alpha.VERSION, beta.VERSION, gamma.VERSION)'`); got != "1.0 1.5 3.0" {
				t.Errorf("imported %s", got)
			}
			present := l.survey(built, "python3")
			drift := Drift(l.record(recorded.Packages[:3]...), l.record(present.Packages...), Machine{}, Machine{})
			if len(drift) > 0 || NeedsBuild(recorded, present.Environment) || present.Place.Prefix != built.Prefix {
				t.Errorf("built %+v", present)
			}
			if by := installer(glob(built.Prefix, "lib/*/site-packages/alpha-*")[0]); by != tool {
				t.Errorf("installed by %s", by)
			}
			if built.Cached || len(built.Notes) != 1 || !hasGap(built.Notes, `"mine" is left out: it is an editable install`) {
				t.Errorf("built %+v", built)
			}

			requests := l.requests.Load()
			recorded.Locks = []LockFile{{"uv.lock", "00"}}
			if again := l.build(recorded); !again.Cached || again.Python != built.Python || len(again.Notes) != 1 || l.requests.Load() != requests {
				t.Errorf("the second build gave %+v", again)
			}

			direct.SHA256 = strings.Repeat("0", 64)
			l.mustFail(l.record(direct), tool+" failed", "hash", direct.SHA256)
			l.mustFail(l.record(Package{Name: "alpha", Version: "1.1"}), "alpha==1.1", "PIP_EXTRA_INDEX_URL")
		})
	}
}

func TestIndexSetOnlyForPipIsHonoured(t *testing.T) {
	l := newLab(t, "python3", "uv")
	write(t, l.files, map[string]string{"pip.conf": "[global]\nindex-url = " + l.url + "/simple\nuser = true\n"})
	t.Setenv("PIP_CONFIG_FILE", filepath.Join(l.files, "pip.conf"))
	_, _ = os.Unsetenv("PIP_INDEX_URL"), os.Unsetenv("UV_DEFAULT_INDEX")
	if uvHasIndex() || !pipHasIndex() {
		t.Fatal("uv would be chosen")
	}
	if built := l.build(l.record(l.wheel("alpha", "1.0"))); len(built.Notes) > 0 {
		t.Error(built.Notes)
	}
}

func TestPlainVirtualEnvironmentNeedsNoIndex(t *testing.T) {
	l := newLab(t, "python3", "uv")
	l.shell(nil, `python3 -m venv plain`)
	recorded := survey(t, l.files, "plain/bin/python").Environment
	if len(recorded.Packages) == 0 {
		t.Fatal("it has no pip")
	}
	present := l.survey(l.build(recorded), "python")
	if drift := Drift(recorded, present.Environment, Machine{}, Machine{}); len(drift) > 0 || l.requests.Load() > 0 {
		t.Errorf("drift %v after %d requests", drift, l.requests.Load())
	}
}

func TestSystemPackagesMayBeOnNoIndex(t *testing.T) {
	l := newLab(t, "python3", "uv")
	alpha := l.wheel("alpha", "1.0")
	alpha.System = true
	built := l.build(l.record(alpha, Package{Name: "python-apt", Version: "2.6", System: true}))
	if !slices.Equal(built.Notes, []string{"These packages were not installed as recorded: python-apt. To try again, delete " + built.Prefix + "."}) {
		t.Error(built.Notes)
	}
}

func TestFindPython(t *testing.T) {
	l := newLab(t)
	recorded := l.record()
	l.mustFail(recorded, "not installed", "uv or micromamba", "with pyenv or uv")

	write(t, os.Getenv("HOME"), map[string]string{
		".pyenv/versions/" + l.python.Version + "/bin/python": "#!/bin/sh\nexec '" + l.pythonPath + `' "$@"`,
	})
	if built := l.build(recorded); len(built.Notes) > 0 {
		t.Error(built.Notes)
	}
	_, minor := l.python.release()
	recorded.Python.Version = minor + ".99"
	if built := l.build(recorded); !hasGap(built.Notes, l.python.Version+" stands in") {
		t.Error(built.Notes)
	}
	recorded.Python.Version = "--help"
	l.mustFail(recorded, "needs Python 3")
}

func TestPythonFromCondaForgeWhenUvHasNone(t *testing.T) {
	l := newLab(t, "micromamba", "uv")
	t.Setenv("UV_PYTHON_DOWNLOADS", "manual")
	t.Setenv("UV_PYTHON_INSTALL_MIRROR", l.url+"/pythons")
	l.condaPackage("conda-forge", "python", l.python.Version, "exec '"+l.pythonPath+`' "$@"`)
	l.condaPackage("conda-forge", "pip", "1.0", "exit 1") // conda adds it to any Python
	built := l.build(l.record(l.wheel("alpha", "1.0")))
	l.shell(built, `python -c 'import alpha'`)
	if len(built.Notes) > 0 || !exists(basePython(filepath.Join(built.Prefix, pythonUnderVenv))) {
		t.Errorf("built %+v", built)
	}
}
