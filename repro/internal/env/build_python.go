package env

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// An installation is a Python from which virtual environments can be made.
type installation struct {
	python, prefix string
	version        string
}

func (b *builder) makeVenv(ctx context.Context, base installation) (python string, err error) {
	b.Log("making a virtual environment from " + base.python)
	err = b.run(ctx, "venv", nil, base.python, "-m", "venv", "--without-pip", b.prefix)
	return venvPython(b.prefix), advise(ctx, err, "Install the venv module of that Python.")
}

// findPython returns the recorded version of Python if it is installed or can
// be downloaded, and otherwise another of the same minor version.
func (b *builder) findPython(ctx context.Context) (installation, error) {
	full, minor := b.python.release()
	if !strings.HasPrefix(minor, "3.") {
		return installation{}, fmt.Errorf("a virtual environment needs Python 3, and the record has %q", b.python.describe())
	}
	near := b.installedPython(ctx, minor)
	if near.version == b.python.Version {
		return near, nil
	}
	found, err := b.downloadPython(ctx, full)
	if err == nil || ctx.Err() != nil {
		return found, err
	}
	if found = near; found.python == "" {
		if found, _ = b.downloadPython(ctx, minor); found.python == "" {
			return found, advise(ctx, fmt.Errorf("%q is not installed, and could not be downloaded: %w", b.python.describe(), err),
				"Install Python "+full+" with pyenv or uv, or put it on PATH.")
		}
	}
	b.note("Python %s could not be had, so %s stands in; once it is installed, delete %s to build again.", full, found.version, b.prefix)
	return found, nil
}

// installedPython returns the recorded version, else the first of its minor
// version, else nothing.
func (b *builder) installedPython(ctx context.Context, minor string) (near installation) {
	asked := map[string]bool{}
	for _, path := range b.candidates(minor) {
		target := realPath(path)
		if asked[target] || !exists(target) {
			continue
		}
		asked[target] = true
		// In a virtual environment -S gives the Python that it was made from.
		answer, err := new(capture).runProbe(ctx, launch{args: []string{path, "-IS"}, dir: b.scratch, env: b.variables()})
		_, itsMinor := answer.release()
		if err != nil || itsMinor != minor || answer.Implementation != b.python.Implementation || answer.ABIFlags != b.python.ABIFlags {
			continue
		}
		found := installation{realPath(answer.Executable), answer.Base, answer.Version}
		if found.version == b.python.Version {
			return found
		}
		near = cmp.Or(near, found)
	}
	return near
}

// candidates lists where PATH, pyenv and uv may have a minor version.
func (b *builder) candidates(minor string) (paths []string) {
	stem := "python"
	if b.python.Implementation == "PyPy" {
		stem = "pypy"
	}
	for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
		if !filepath.IsAbs(folder) {
			continue
		}
		for _, name := range []string{stem + "3", stem + minor, stem + minor + "t", stem + ".exe"} {
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	pyenv := cmp.Or(os.Getenv("PYENV_ROOT"), inHome(".pyenv"))
	data := cmp.Or(os.Getenv("XDG_DATA_HOME"), os.Getenv("APPDATA"), inHome(".local/share"))
	uv := cmp.Or(os.Getenv("UV_PYTHON_INSTALL_DIR"), filepath.Join(data, "uv", "python"))
	for _, prefix := range slices.Concat(glob(filepath.Join(pyenv, "versions"), "*"+minor+"*"), glob(uv, "*-"+minor+".*")) {
		if filepath.IsAbs(prefix) {
			paths = append(paths, basePython(prefix))
		}
	}
	return paths
}

// downloadPython fetches a full or minor version into the environment's own
// folder, with uv or else from conda-forge.
func (b *builder) downloadPython(ctx context.Context, version string) (installation, error) {
	if b.python.Implementation != "CPython" || !slices.Contains([]string{"", "m", "t"}, b.python.ABIFlags) {
		return installation{}, errors.New("only the usual builds of CPython are fetched")
	}
	request, specs := "cpython@"+version, "python="+version+"\n"
	if b.python.ABIFlags == "t" {
		request, specs = request+"t", specs+"python-freethreading\n"
	}
	folder := filepath.Join(b.prefix, pythonUnderVenv)
	var failures []error
	if uv := findTool("uv"); uv != "" && os.Getenv("UV_PYTHON_DOWNLOADS") != "never" {
		b.Log("downloading Python " + version + " with uv")
		set := []string{"UV_PYTHON_INSTALL_DIR=" + folder, "UV_PYTHON_INSTALL_BIN=0", "UV_PYTHON_INSTALL_REGISTRY=0"}
		err := b.run(ctx, "uv", set, uv, "python", "install", request)
		if prefixes := glob(folder, "cpython-*.*.*-*"); err == nil && len(prefixes) > 0 {
			return installation{basePython(prefixes[0]), prefixes[0], strings.Split(filepath.Base(prefixes[0]), "-")[1]}, nil
		}
		failures = append(failures, cmp.Or(err, errors.New("uv installed nothing")))
	}
	if tool := findCondaTool(); tool != "" {
		b.Log("downloading Python " + version + " from conda-forge")
		err := b.createConda(ctx, tool, folder, specs, "--override-channels", "-c", "conda-forge")
		for _, p := range new(capture).readConda(folder) {
			if err == nil && p.Name == "python" {
				return installation{basePython(folder), folder, p.Version}, nil
			}
		}
		failures = append(failures, cmp.Or(err, errors.New("conda installed nothing")))
	}
	return installation{}, cmp.Or(errors.Join(append(failures, os.RemoveAll(folder))...), errors.New("that takes uv or micromamba"))
}
