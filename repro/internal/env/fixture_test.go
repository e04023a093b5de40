//go:build unix

package env

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/klauspost/compress/zstd"

	"lineal/objstore/storetest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A lab is a machine with only the named tools, whose installers know no index
// or channel but its own server.
type lab struct {
	*testing.T
	url, files string // of that server
	requests   atomic.Int64
	bin, cache string
	python     Interpreter
	pythonPath string
	repodata   map[string]map[string]any // by channel and platform, then file
}

func newLab(t *testing.T, tools ...string) *lab {
	l := &lab{T: t, files: t.TempDir(), bin: t.TempDir(), cache: t.TempDir(), repodata: map[string]map[string]any{}}
	storetest.Program(t, "python3")
	host := must(new(capture).runProbe(t.Context(), launch{args: []string{"python3", "-S"}, dir: l.bin, env: os.Environ()}))
	l.python, l.pythonPath = host.Interpreter, realPath(host.Executable)
	for _, tool := range append(tools, "sh", "bash") {
		path := l.pythonPath
		if tool != "python3" {
			path = storetest.Program(t, tool)
		}
		if err := os.Symlink(path, filepath.Join(l.bin, tool)); err != nil {
			t.Fatal(err)
		}
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		l.requests.Add(1)
		http.FileServer(http.Dir(l.files)).ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	l.url = server.URL
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); matchesAny(strings.ToUpper(name),
			"PIP_*", "UV_*", "CONDA*", "MAMBA*", "PYENV_*", "PYTHON*", "XDG_*", "VIRTUAL_ENV", "*_PROXY") {
			t.Setenv(name, "")
			_ = os.Unsetenv(name)
		}
	}
	for name, value := range map[string]string{
		"PATH": l.bin, "HOME": t.TempDir(), "CONDA_PKGS_DIRS": t.TempDir(),
		"PIP_CONFIG_FILE": os.DevNull, "PIP_INDEX_URL": l.url + "/simple", "UV_DEFAULT_INDEX": l.url + "/simple",
		"UV_PYTHON_DOWNLOADS": "never", "CONDA_CHANNELS": l.url + "/lab", "CONDA_NUMBER_CHANNEL_NOTICES": "0",
		"CONDA_CHANNEL_ALIAS": l.url, "MAMBA_CHANNEL_ALIAS": l.url,
		// A request for any other host ends at the lab's server.
		"http_proxy": l.url, "https_proxy": l.url, "no_proxy": "127.0.0.1",
	} {
		t.Setenv(name, value)
	}
	return l
}

// record is an environment of this platform and the lab's Python.
func (l *lab) record(packages ...Package) Environment {
	return Environment{System: runtime.GOOS, Architecture: runtime.GOARCH, Python: l.python, Packages: packages}
}

func (l *lab) try(e Environment) (*Built, error) {
	return Build(l.Context(), e, BuildOptions{Cache: l.cache, Log: func(line string) { l.Log(line) }})
}

func (l *lab) build(e Environment) *Built {
	l.Helper()
	built, err := l.try(e)
	if err != nil {
		l.Fatal(err)
	}
	return built
}

// mustFail wants an error with each of these words, and nothing left but locks.
func (l *lab) mustFail(e Environment, words ...string) {
	l.Helper()
	_, err := l.try(e)
	l.Log(err)
	for _, word := range words {
		if err == nil || !strings.Contains(strings.ToLower(err.Error()), strings.ToLower(word)) {
			l.Errorf("the error lacks %q", word)
		}
	}
	if left := glob(l.cache, e.cacheKey()+"*"); len(left) != 1 || filepath.Ext(left[0]) != ".lock" {
		l.Errorf("a failed build left %q", left)
	}
}

func (l *lab) survey(b *Built, args ...string) Survey {
	return Capture(l.Context(), Query{Root: l.files, Dir: l.files, Args: args, Env: b.Activate(os.Environ()), Exact: true})
}

// shell runs a line in a built environment, or outside any if b is nil.
func (l *lab) shell(b *Built, line string, args ...string) string {
	l.Helper()
	cmd := exec.CommandContext(l.Context(), "sh", append([]string{"-ec", line, "sh"}, args...)...)
	if cmd.Dir = l.files; b != nil {
		cmd.Env = b.Activate(os.Environ())
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		l.Fatalf("%s: %v: %s", line, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (l *lab) serve(path string, data []byte) (url, hash string) {
	write(l.T, l.files, map[string]string{path: string(data)})
	return l.url + "/" + path, fmt.Sprintf("%x", sha256.Sum256(data))
}

func zipOf(files map[string]string) []byte {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for name, text := range files {
		must(must(archive.Create(name)).Write([]byte(text)))
	}
	must(0, archive.Close())
	return data.Bytes()
}

// wheelOf makes a module that knows its version, and needs a package that no
// index has.
func wheelOf(name, version string) (file string, data []byte) {
	info := name + "-" + version + ".dist-info/"
	files := map[string]string{
		name + ".py":      "VERSION = '" + version + "'\n",
		info + "METADATA": "Metadata-Version: 2.1\nName: " + name + "\nVersion: " + version + "\nRequires-Dist: absent\n",
		info + "WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		info + "RECORD":   name + ".py,,\n" + info + "METADATA,,\n" + info + "WHEEL,,\n" + info + "RECORD,,\n",
	}
	return name + "-" + version + "-py3-none-any.whl", zipOf(files)
}

// wheel puts a package on the index, where a folder's listing is its page.
func (l *lab) wheel(name, version string) Package {
	file, data := wheelOf(name, version)
	l.serve("simple/"+name+"/"+file, data)
	return Package{Name: name, Version: version}
}

func condaPlatform() string {
	return map[string]string{
		"linux/amd64": "linux-64", "linux/arm64": "linux-aarch64", "darwin/amd64": "osx-64", "darwin/arm64": "osx-arm64",
	}[runtime.GOOS+"/"+runtime.GOARCH]
}

// condaPackage puts a package in a channel. It has one program, of its own name.
func (l *lab) condaPackage(channel, name, version, script string) CondaPackage {
	script = "#!/bin/sh\n" + script + "\n"
	index := map[string]any{
		"name": name, "version": version, "build": "h0", "build_number": 0, "subdir": condaPlatform(), "depends": []string{},
	}
	paths := fmt.Sprintf(`{"paths_version":1,"paths":[{"_path":"bin/%s","path_type":"hardlink","sha256":"%x","size_in_bytes":%d}]}`,
		name, sha256.Sum256([]byte(script)), len(script))
	stem := name + "-" + version + "-h0"
	data := zipOf(map[string]string{
		"metadata.json":             `{"conda_pkg_format_version":2}`,
		"pkg-" + stem + ".tar.zst":  tarOf(map[string]string{"bin/" + name: script}),
		"info-" + stem + ".tar.zst": tarOf(map[string]string{"info/index.json": string(must(json.Marshal(index))), "info/paths.json": paths}),
	})
	folder := channel + "/" + condaPlatform()
	url, hash := l.serve(folder+"/"+stem+".conda", data)
	index["sha256"], index["size"] = hash, len(data)
	if l.repodata[folder] == nil {
		l.repodata[folder] = map[string]any{}
	}
	l.repodata[folder][stem+".conda"] = index
	l.serve(folder+"/repodata.json", must(json.Marshal(map[string]any{"packages": struct{}{}, "packages.conda": l.repodata[folder]})))
	l.serve(channel+"/noarch/repodata.json", []byte(`{"packages":{}}`))
	return CondaPackage{name, version, "h0", url, hash}
}

func tarOf(files map[string]string) string {
	var data bytes.Buffer
	compressed := must(zstd.NewWriter(&data))
	archive := tar.NewWriter(compressed)
	for name, text := range files {
		must(0, archive.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(text))}))
		must(archive.Write([]byte(text)))
	}
	must(0, archive.Close())
	must(0, compressed.Close())
	return data.String()
}
