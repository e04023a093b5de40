package adopt_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"lineal/lineage"
	"lineal/objstore/storetest"
	"lineal/repro"
	"lineal/repro/adopt"
	"lineal/snapshot"
)

// A tracker is a real server and a real mlruns folder, which tell the same story.
type tracker struct {
	URL string
	// Server and Folder have the ids of runs by name, and of models by their weights.
	Server, Folder map[string]string
	top, state     string
}

const churn = "mlflow/experiments/churn/"

func TestMLflow(t *testing.T) {
	m := &tracker{top: t.TempDir()}
	var log bytes.Buffer
	cmd := python(t, "LINEAL_TEST_MLFLOW", "mlflow_server.py", m.top)
	in, out := must(cmd.StdinPipe())(t), must(cmd.StdoutPipe())(t)
	cmd.Stderr = &log
	check(t, cmd.Start())
	line, err := bufio.NewReader(out).ReadBytes('\n')
	defer func() {
		if in.Close(); cmd.Wait() != nil {
			t.Errorf("the server failed: %s", &log)
		}
	}()
	check(t, err)
	check(t, json.Unmarshal(line, m))

	t.Run("server", func(t *testing.T) { m.state = m.testStory(t, m.URL, m.Server) })
	t.Run("folder", func(t *testing.T) { m.testStory(t, copyOf(t, filepath.Join(m.top, "mlruns")), m.Folder) })
	t.Run("pages and credentials", m.testPages)
	t.Run("a server that stops", m.testStop)
	t.Run("a wrong checksum", m.testChecksum)
	t.Run("S3", m.testS3)
	t.Run("a damaged folder", m.testDamagedFolder)
	t.Run("later changes", m.testChanges)
}

func (m *tracker) testStory(t *testing.T, location string, ids map[string]string) (state string) {
	d, files := newDesk(t), func(name string) map[string]string { return filesAt(t, filepath.Join(m.top, "files", name)) }
	source := m.top
	if location != m.URL {
		source = location
	}
	before := filesAt(t, source)
	r := whole(t, d.mlflow(location))
	equal(t, "the source", filesAt(t, source), before)
	equal(t, "entries in the workspace", len(must(os.ReadDir(d.Root()))(t)), 1)
	equal(t, "runs and versions", []int{r.Runs, r.Versions}, []int{5, 10})

	rest := files("old")
	delete(rest, "model/MLmodel")
	delete(rest, "model/model.pkl")
	for ref, want := range map[string]map[string]string{
		churn + "artifacts@" + ids["old"]: rest, churn + "models/model": files("old/model"), churn + "models/net@" + ids["new weights"]: files("new weights"),
		"mlflow/experiments/team%2Flocal/artifacts": files("tuned"), "mlflow/experiments/team%2Flocal/models/net": files("tuned weights"),
		"mlflow/registry/churn@v1": files("old/model"), "mlflow/registry/churn@Production": files("old/model"),
		"mlflow/registry/churn@champion": files("new weights"), "mlflow/registry/churn": files("lone weights"), "mlflow/registry/churn@main~2": files("old/model"),
	} {
		equal(t, ref, d.files(ref), want)
	}
	old := d.maker(churn + "models/model")
	equal(t, "the run", []any{old.Job, old.Author, old.Status, old.Started, old.Ended.Sub(old.Started), old.Git.Commit[:4]},
		[]any{"churn", "author-a", lineage.Succeeded, time.Date(2021, 3, 1, 12, 0, 0, 0, time.UTC), 5 * time.Second, "abab"})
	equal(t, "params", old.Params, map[string]string{"depth": "3", "opt/lr": "0.1", "api_key": "{secret:LINEAL_SECRET_API_KEY}"})
	equal(t, "metrics", old.Metrics, map[string]repro.Metric{"val/loss": "0.25", "broken": "NaN"})
	has(t, "the log", string(must(d.ReadFile(t.Context(), old.Log, 1<<20))(t)), "val/loss\t0\t2021-03-01T12:00:00Z\t0.9\nval/loss\t1\t")
	equal(t, "a failed run's files", d.version(churn+"artifacts@"+ids["failed"]).Standing, snapshot.Failed)
	equal(t, "the description", d.note("mlflow/registry/churn@v1").Message, "first")
	equal(t, "makers", []snapshot.ID{d.version("mlflow/registry/churn@v1").Run, d.version("mlflow/registry/churn@v2").Run, d.version("mlflow/registry/churn@v3").Run},
		[]snapshot.ID{old.ID, d.version(churn + "models/net@" + ids["new weights"]).Run, {}})
	d.holdsNo("hunter2hunter2", "swordfish99")

	report, names := d.audit(filepath.Join(m.top, "files", "old", "model", "model.pkl"))
	equal(t, "the maker", report.Subjects[0].Run, old.ID)
	has(t, "upstream", names, "s3://lakechurn.csv@1a2b3c4d")
	has(t, "gaps", report.Gaps, "was imported from MLflow", "customers (training)")
	_, names = d.audit(filepath.Join(m.top, "files", "tuned weights", "data", "weights.bin"))
	equal(t, "behind a tuned model", names, []string{"churn", churn + "models/net", "mlflow/experiments/team%2Flocal/models/net", "team/local"})
	_, err := repro.Replay(t.Context(), d.Repository, old, repro.ReplayOptions{})
	has(t, "the refusal", err, "MLflow keeps neither its command")

	d.addsNothing(func() *adopt.Result { return whole(t, d.mlflow(location)) })
	other := d.clone()
	other.addsNothing(func() *adopt.Result { return whole(t, other.mlflow(location)) })
	return d.state()
}

// front returns a server that passes on each request which it does not answer itself.
func (m *tracker) front(t *testing.T, answer func(http.ResponseWriter, *http.Request) bool, change func([]byte) []byte) string {
	to := must(url.Parse(m.URL))(t)
	proxy := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(to) }, ModifyResponse: func(r *http.Response) error {
		if change == nil {
			return nil
		}
		body, err := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(change(body)))
		r.Header.Del("Content-Length")
		return err
	}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if answer == nil || !answer(w, r) {
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func (m *tracker) testPages(t *testing.T) {
	var leaks, served, laterPages atomic.Int64
	elsewhere := m.front(t, func(_ http.ResponseWriter, r *http.Request) bool {
		if served.Add(1); r.Header.Get("Authorization") != "" {
			leaks.Add(1)
		}
		return false
	}, nil)
	size := regexp.MustCompile(`(max_results\W+)\d+`)
	location := m.front(t, func(w http.ResponseWriter, r *http.Request) bool {
		user, password, _ := r.BasicAuth()
		if r.Header.Get("Authorization") != "Bearer letmein12345" && user+password != "readeropensesame" {
			w.WriteHeader(http.StatusUnauthorized)
			return true
		} else if r.URL.Path == "/get-artifact" {
			http.Redirect(w, r, elsewhere+r.URL.RequestURI(), http.StatusFound)
			return true
		}
		body, _ := io.ReadAll(r.Body)
		body, r.URL.RawQuery = size.ReplaceAll(body, []byte("${1}1")), size.ReplaceAllString(r.URL.RawQuery, "${1}1")
		if r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body)); strings.Contains(string(body)+r.URL.RawQuery, "page_token") {
			laterPages.Add(1)
		}
		return false
	}, func(body []byte) []byte {
		return bytes.ReplaceAll(body, []byte("mlflow-artifacts:/"), []byte(elsewhere+"/api/2.0/mlflow-artifacts/artifacts/"))
	})
	d := newDesk(t)
	_, err := adopt.MLflow(t.Context(), d.Workspace, location, adopt.MLflowOptions{})
	has(t, "with no token", err, "401", "set MLFLOW_TRACKING_TOKEN")

	t.Setenv("MLFLOW_TRACKING_TOKEN", "letmein12345")
	whole(t, d.mlflow(location))
	if equal(t, "the history", d.state(), m.state); laterPages.Load() < 10 || served.Load() == 0 || leaks.Load() > 0 {
		t.Errorf("%d later pages; the other server had %d requests, %d with the token", laterPages.Load(), served.Load(), leaks.Load())
	}
	t.Setenv("MLFLOW_TRACKING_TOKEN", "")
	t.Setenv("MLFLOW_TRACKING_USERNAME", "reader")
	t.Setenv("MLFLOW_TRACKING_PASSWORD", "opensesame")
	whole(t, d.mlflow(location))
	d.holdsNo("letmein12345", "opensesame")
}

func (m *tracker) testStop(t *testing.T) {
	var left atomic.Int64
	location := m.front(t, func(w http.ResponseWriter, _ *http.Request) bool {
		if left.Add(-1) < 0 {
			stopHalfWay(w)
		}
		return false
	}, nil)
	left.Store(1 << 20)
	whole(t, newDesk(t).mlflow(location))
	requests, kept := 1<<20-left.Load(), 0
	for _, eighths := range []int64{1, 3, 5, 7} {
		d := newDesk(t)
		left.Store(requests * eighths / 8)
		r := d.mlflow(location)
		has(t, "the report", r.Missing, "closed early")
		kept += r.Versions
		left.Store(1 << 20)
		whole(t, d.mlflow(location))
		equal(t, fmt.Sprint("the history after a stop at ", eighths, "/8"), d.state(), m.state)
	}
	if kept == 0 {
		t.Error("nothing was kept of what came before a stop")
	}
}

func (m *tracker) testChecksum(t *testing.T) {
	d := newDesk(t)
	r := d.mlflow(m.front(t, func(w http.ResponseWriter, r *http.Request) bool {
		switch {
		case strings.HasSuffix(r.URL.Path, "/model.pkl"):
			w.Header().Set("Content-MD5", strings.Repeat("0", 32))
			fmt.Fprint(w, "odd weights")
		case strings.HasSuffix(r.URL.Path, "/trace.txt"):
			fmt.Fprint(w, "tra")
		case strings.HasSuffix(r.URL.Path, "/empty"):
			w.WriteHeader(http.StatusNotFound)
		default:
			return false
		}
		return true
	}, nil))
	has(t, "the report", r.Missing, "the model model of run "+m.Server["old"]+" (old) model.pkl", "does not match the md5",
		"version 1 of the registered model churn model.pkl", "trace.txt it was listed with 5 bytes", "(old) empty get", "404")
	d.lacks(churn + "models/model")
	d.lacks("mlflow/registry/churn@Production")
	equal(t, "the rest", r.Versions, 6)
	equal(t, "objects of the second try", whole(t, d.mlflow(m.URL)).Objects, 3)
	equal(t, "the history", d.state(), m.state)
}

func (m *tracker) testS3(t *testing.T) {
	server, d := storetest.MinIO(t), newDesk(t)
	server.Setenv(t)
	upload(t, filepath.Join(m.top, "proxied"), server.URL("artifacts"))
	var proxied atomic.Int64
	t.Setenv("AWS_ENDPOINT_URL", m.URL)
	t.Setenv("MLFLOW_S3_ENDPOINT_URL", server.Endpoint)
	whole(t, d.mlflow(m.front(t, func(_ http.ResponseWriter, r *http.Request) bool {
		proxied.Add(int64(strings.Count(r.URL.Path, "mlflow-artifacts")))
		return false
	}, func(body []byte) []byte {
		return bytes.ReplaceAll(body, []byte("mlflow-artifacts:/"), []byte(server.URL("artifacts")+"/"))
	})))
	equal(t, "the history", d.state(), m.state)
	equal(t, "requests to the proxy", proxied.Load(), 0)
}

func (m *tracker) testDamagedFolder(t *testing.T) {
	dir, d, private := copyOf(t, filepath.Join(m.top, "mlruns")), newDesk(t), t.TempDir()
	at := func(run, name string) string {
		return filepath.Join(must(filepath.Glob(filepath.Join(dir, "*", m.Folder[run])))(t)[0], name)
	}
	write(t, filepath.Join(private, "key"), "private")
	check(t, os.Symlink(filepath.Join(private, "key"), at("tuned", "artifacts/link")))
	meta := string(must(os.ReadFile(at("running", "meta.yaml")))(t))
	write(t, at("running", "meta.yaml"), regexp.MustCompile(`artifact_uri: .*`).ReplaceAllString(meta, "artifact_uri: file://"+private))
	loss := string(must(os.ReadFile(at("old", "metrics/val/loss")))(t))
	write(t, at("old", "metrics/val/loss"), loss+"16146")
	write(t, at("failed", "meta.yaml"), "")

	r := d.mlflow(dir)
	has(t, "the report", r.Missing, "(tuned)", "escapes", "(running)", "with --artifacts", "value 4 of the metric val/loss", m.Folder["failed"]+"/meta.yaml: it is empty",
		"version 1 of the registered model churn")
	equal(t, "runs", r.Runs, 3)
	_, err := repro.Find(t.Context(), d.Repository, filepath.Join(private, "key"))
	has(t, "the private file", err, "no version holds")

	write(t, at("old", "metrics/val/loss"), strings.ReplaceAll(loss, "\n", "\r\n"))
	must(adopt.MLflow(t.Context(), d.Workspace, dir, adopt.MLflowOptions{Artifacts: private}))(t)
	equal(t, "the maker", d.maker("mlflow/registry/churn@v1").Metrics["val/loss"], "0.25")
	equal(t, "artifacts that the user allowed", d.files(churn+"artifacts@"+m.Folder["running"]), filesAt(t, private))
}

// testChanges changes the server, and so comes last.
func (m *tracker) testChanges(t *testing.T) {
	d := newDesk(t)
	whole(t, d.mlflow(m.URL))
	mine := d.version("mlflow/registry/churn@v1")
	check(t, d.SetRef(t.Context(), snapshot.RefChange{Dataset: mine.Dataset, Name: "main", Version: mine.ID, Force: true}))
	for route, body := range map[string]string{
		"runs/log-metric":                 `{"run_id": "RUN", "key": "late", "value": 7, "timestamp": 1}`,
		"runs/update":                     `{"run_id": "RUN", "status": "KILLED", "end_time": 1700000000000}`,
		"registered-models/alias":         `{"name": "churn", "alias": "champion", "version": "1"}`,
		"model-versions/transition-stage": `{"name": "churn", "version": "1", "stage": "Archived", "archive_existing_versions": false}`,
	} {
		reply := must(http.Post(m.URL+"/api/2.0/mlflow/"+route, "application/json", strings.NewReader(strings.ReplaceAll(body, "RUN", m.Server["running"]))))(t) //nolint:bodyclose // on the next line
		reply.Body.Close()
		equal(t, route, reply.StatusCode, http.StatusOK)
	}
	r := whole(t, d.mlflow(m.URL))
	equal(t, "runs, amended runs and versions", []int{r.Runs, r.Amended, r.Versions}, []int{0, 1, 0})
	killed := must(repro.Select(t.Context(), d.Repository, repro.Selection{Status: lineage.Interrupted}))(t)
	if len(killed) != 1 || killed[0].Metrics["late"] != "7" {
		t.Errorf("the killed runs are %v", killed)
	}
	equal(t, "the alias and the user's branch", []snapshot.ID{d.version("mlflow/registry/churn@champion").ID, d.version("mlflow/registry/churn").ID}, []snapshot.ID{mine.ID, mine.ID})
	d.lacks("mlflow/registry/churn@Production")
}
