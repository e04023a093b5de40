package adopt_test

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"lineal/repro"
	"lineal/repro/adopt"
)

// oldServer answers as one before MLflow 3 does: it has no logged models, and sends numbers as
// text. Replies has what it says to the requests that end in each key.
func oldServer(t *testing.T, replies map[string]string, uris ...string) (location string, requests *atomic.Int64) {
	var runs []string
	for i, uri := range uris {
		runs = append(runs, fmt.Sprintf(`{"info": {"run_uuid": "r%d", "status": "FINISHED", "start_time": "1000", "end_time": "2000", "artifact_uri": %q}}`, i, uri))
	}
	replies["experiments/search"] = `{"experiments": [{"experiment_id": "0", "name": "../.git"}]}`
	replies["runs/search"] = `{"runs": [` + strings.Join(runs, ",") + `]}`
	requests = new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		for suffix, reply := range replies {
			if strings.HasSuffix(r.URL.RequestURI(), suffix) {
				fmt.Fprint(w, reply)
				return
			}
		}
		if strings.Contains(r.URL.Path, "artifacts/list") {
			w.WriteHeader(http.StatusInternalServerError)
		} else {
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

func TestMLflowTrustsNoPathFromAServer(t *testing.T) {
	d, private := newDesk(t), t.TempDir()
	write(t, filepath.Join(private, "key"), "private")
	location, _ := oldServer(t, map[string]string{
		"list?run_id=r0":                `{"files": [{"path": "a", "file_size": "2"}]}`,
		"get-artifact?path=a&run_id=r0": "ok",
		"list?run_id=r1":                `{"files": [{"path": "../up", "file_size": "2"}]}`,
		"list?run_id=r2":                `{}`,
		"run_id=r3":                     `{"files": [{"path": "d", "is_dir": true}]}`,
		"run_id=r4":                     `{"next_page_token": "same"}`,
		"list?run_id=r5":                `{"files": ` + strings.Repeat("[", 20_000),
	}, "/srv/0", "/srv/1", "file://"+filepath.ToSlash(private), "/srv/3", "/srv/4", "/srv/5", "s3://lake?endpoint=http:%2F%2F127.0.0.1:1/a")
	r := d.mlflow(location)
	has(t, "the report", r.Missing, `"../up", which is not a safe path`, "100 levels of folders", "never end", "is malformed", "is not a bucket name")
	equal(t, "datasets", r.Datasets, []string{"mlflow/experiments/%2E.%2F.git/artifacts"})
	equal(t, "runs", r.Runs, 7)
	_, err := repro.Find(t.Context(), d.Repository, filepath.Join(private, "key"))
	has(t, "the private file", err, "no version holds")
}

func TestMLflowGivesUpOnAStoreThatNeverAnswers(t *testing.T) {
	uris := make([]string, 200)
	for i := range uris {
		uris[i] = fmt.Sprint("gs://shelf/", i)
	}
	location, requests := oldServer(t, map[string]string{}, uris...)
	r := newDesk(t).mlflow(location)
	if r.Runs != 200 || len(r.Missing) != 200 || requests.Load() > 100 {
		t.Errorf("%d runs and %d missing, after %d requests", r.Runs, len(r.Missing), requests.Load())
	}
}

func TestMLflowSaysWhatIsNoSource(t *testing.T) {
	page := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") }))
	defer page.Close()
	for location, want := range map[string]string{"sqlite:///mlflow.db": "start mlflow server", "mlflow.db": "start mlflow server", t.TempDir(): "has no experiment", page.URL: "log in"} {
		_, err := adopt.MLflow(t.Context(), newDesk(t).Workspace, location, adopt.MLflowOptions{})
		has(t, location, err, want)
	}
}

func TestMLflowOutlastsAShortOutage(t *testing.T) {
	t.Setenv("LINEAL_MAX_ATTEMPTS", "3")
	location, _ := oldServer(t, map[string]string{"list?run_id=r0": `{"files": [{"path": "a"}]}`, "get-artifact?path=a&run_id=r0": "ok"}, "/srv/0")
	var requests atomic.Int64
	flaky := (&tracker{URL: location}).front(t, func(w http.ResponseWriter, r *http.Request) bool {
		switch n := requests.Add(1); {
		case n%2 == 0:
			return false
		case r.Method == http.MethodPost:
			stopHalfWay(w)
		}
		w.WriteHeader(http.StatusServiceUnavailable)
		return true
	}, nil)
	equal(t, "versions", whole(t, newDesk(t).mlflow(flaky)).Versions, 1)
}

func TestMLflowTakesItsCertificateAndWorkspace(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-MLflow-Workspace") != "team" {
			w.WriteHeader(http.StatusForbidden)
		}
		fmt.Fprint(w, "{}")
	}))
	defer server.Close()
	d, bundle := newDesk(t), filepath.Join(t.TempDir(), "ca.pem")
	write(t, bundle, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	for _, step := range [][3]string{{"certificate", "MLFLOW_TRACKING_SERVER_CERT_PATH", bundle}, {"403", "MLFLOW_WORKSPACE", "team"}} {
		_, err := adopt.MLflow(t.Context(), d.Workspace, server.URL, adopt.MLflowOptions{})
		has(t, "without "+step[1], err, step[0])
		t.Setenv(step[1], step[2])
	}
	whole(t, d.mlflow(server.URL))
}

func TestMLflowFindsAServersArtifactsBesideItsFolder(t *testing.T) {
	d, top := newDesk(t), t.TempDir()
	write(t, filepath.Join(top, "mlruns", "1", "meta.yaml"), "\uFEFFexperiment_id: '1'\r\nname: churn\r\n")
	write(t, filepath.Join(top, "mlruns", "1", "abc", "meta.yaml"), "run_uuid: abc\nstatus: 3\nend_time: null\nartifact_uri: mlflow-artifacts:/1/abc/artifacts\n")
	has(t, "the report", d.mlflow(top).Missing, "import from the server, or name its artifact folder")
	artifacts := filepath.Join(top, "mlartifacts", "1", "abc", "artifacts")
	write(t, filepath.Join(artifacts, "model.pkl"), "weights")
	equal(t, "amended runs", whole(t, d.mlflow(top)).Amended, 1)
	equal(t, "files", d.files(churn+"artifacts"), filesAt(t, artifacts))
}

func TestMLflowKeepsTheTagOfADeletedVersion(t *testing.T) {
	d, top := newDesk(t), t.TempDir()
	write(t, filepath.Join(top, "1", "meta.yaml"), "experiment_id: '1'\nname: churn\n")
	register := func(number, created int) {
		run := fmt.Sprint("run", created)
		write(t, filepath.Join(top, "1", run, "meta.yaml"), "run_id: "+run+"\nstatus: 3\n")
		write(t, filepath.Join(top, "1", run, "artifacts", "m", "weights"), run)
		write(t, filepath.Join(top, "models", "m", fmt.Sprint("version-", number), "meta.yaml"), fmt.Sprintf("version: %d\ncreation_timestamp: %d\nsource: runs:/%s/m\n", number, created, run))
	}
	register(1, 1)
	register(2, 2)
	whole(t, d.mlflow(top))
	first, second := d.version("mlflow/registry/m@v1"), d.version("mlflow/registry/m@v2")
	check(t, os.RemoveAll(filepath.Join(top, "models", "m")))
	register(1, 3)
	whole(t, d.mlflow(top))
	equal(t, "the deleted version", d.version("mlflow/registry/m@v2").ID, second.ID)
	has(t, "the warnings", d.warnings, "m@v1 was "+first.ID.Short(), "--prefix")
}
