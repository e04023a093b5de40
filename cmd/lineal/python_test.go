package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"lineal/objstore/storetest"
)

// TestPython runs the stories of the Python client, which pip installs as a user would.
// $PY is its Python, and $STORIES the folder of what they share.
func TestPython(t *testing.T) {
	t.Parallel()
	python := os.Getenv("LINEAL_TEST_PYTHON")
	if needLinux(t); python == "" {
		storetest.Missing(t, "a Python with pandas, pyarrow, fsspec and ipykernel, named by LINEAL_TEST_PYTHON")
	}
	stories, _ := filepath.Abs("../../testdata/python")
	vars := []string{
		"PY=" + python, "STORIES=" + stories, "PYTHONUSERBASE=" + installClient(t, python),
		"LINEAL_AUTHOR=tester", "GIT_CONFIG_NOSYSTEM=1", "AWS_EC2_METADATA_DISABLED=true",
	}
	files, _ := filepath.Glob(filepath.Join(stories, "*.txtar"))
	isRemote := func(file string) bool { return strings.HasPrefix(filepath.Base(file), "minio") }
	t.Run("folder", func(t *testing.T) {
		t.Parallel()
		runPython(t, slices.DeleteFunc(slices.Clone(files), isRemote), vars)
	})
	t.Run("minio", func(t *testing.T) {
		t.Parallel()
		runPython(t, slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !isRemote(file) }), append(meteredMinIO(t), vars...))
	})
}

func runPython(t *testing.T, files, vars []string) {
	testscript.Run(t, testscript.Params{
		Files: files,
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, "home")
			env.Vars = append(append(env.Vars, vars...), "HOME="+home)
			return os.Mkdir(home, 0o777)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "is": is, "get": get, "nowhere": nowhere},
	})
}

// installClient returns a PYTHONUSERBASE. It builds from a copy, since a build leaves files behind.
func installClient(t *testing.T, python string) string {
	base, source := t.TempDir(), t.TempDir()
	if err := os.CopyFS(source, os.DirFS("../../repro/python")); err != nil {
		t.Fatal(err)
	}
	pip := exec.Command(python, "-m", "pip", "install", "--user", "--no-index", "--no-build-isolation", "--no-cache-dir", "--disable-pip-version-check", source)
	pip.Env = append(os.Environ(), "PYTHONUSERBASE="+base)
	if output, err := pip.CombinedOutput(); err != nil {
		t.Fatalf("pip install: %v\n%s", err, output)
	}
	return base
}

// meteredMinIO returns the variables of $REMOTE, and $METER: a URL that says how many bytes it has sent so far.
func meteredMinIO(t *testing.T) []string {
	server := storetest.MinIO(t)
	target, err := url.Parse(server.Endpoint)
	if err != nil {
		t.Fatal(err)
	}
	var sent atomic.Int64
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ModifyResponse = func(r *http.Response) error {
		if r.Request.Method == http.MethodGet {
			r.Body = meteredBody{r.Body, &sent}
		}
		return nil
	}
	front := httptest.NewServer(proxy)
	meter := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, sent.Load()) }))
	t.Cleanup(front.Close)
	t.Cleanup(meter.Close)
	return append((&storetest.Server{Endpoint: front.URL}).Env(), "REMOTE="+server.URL("project"), "METER="+meter.URL)
}

type meteredBody struct {
	io.ReadCloser
	sent *atomic.Int64
}

func (b meteredBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.sent.Add(int64(n))
	return n, err
}
