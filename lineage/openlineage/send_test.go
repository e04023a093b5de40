package openlineage_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"lineal/lineage"
	"lineal/lineage/openlineage"
	"lineal/snapshot"
)

// record tells a sender of a run that writes one version, and returns that.
func record(t *testing.T, w *snapshot.Workspace, job string, status lineage.Status) *snapshot.Version {
	ctx, sender := t.Context(), openlineage.NewSender(w)
	defer sender.Close()
	run, v := &snapshot.Record{Kind: lineage.KindRun}, &snapshot.Version{Dataset: "model", Kind: "model"}
	must(0, w.Update(ctx, "run", nil, func(tx *snapshot.Tx) error { return tx.Add(ctx, run, lineage.Start{Job: job}, "") }))
	sender.Tell(ctx, run.ID)
	must(0, w.Update(ctx, "run", nil, func(tx *snapshot.Tx) error {
		v.Run, v.Root = run.ID, must(tx.Store(ctx, strings.NewReader(job)))
		must(0, tx.Produce(ctx, v))
		return tx.Add(ctx, &snapshot.Record{Kind: lineage.KindEnd, About: []snapshot.ID{run.ID}}, lineage.End{Run: run.ID, Status: status}, "")
	}))
	sender.Tell(ctx, run.ID)
	return v
}

func TestEventsThatAnEndpointMissedGoLater(t *testing.T) {
	var mu sync.Mutex
	var mode, last string
	var got, warnings []string
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var e struct {
			EventType string
			Job       lineage.Name
		}
		must(0, json.Unmarshal(body, &e))
		mu.Lock()
		now := mode
		if now == "" && r.URL.Path == "/key/api/v1/lineage" && r.Header.Get("Authorization") == "Bearer secret" {
			got, last = append(got, e.Job.Name+" "+e.EventType), string(body)
		}
		mu.Unlock()
		switch now {
		case "silent":
			<-r.Context().Done() // the run ends only if it does not wait for this
		case "failing":
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer endpoint.Close()
	t.Setenv("OPENLINEAGE_URL", endpoint.URL+"/key")
	t.Setenv("OPENLINEAGE_API_KEY", "secret")
	w := must(snapshot.Init(t.Context(), t.TempDir(), snapshot.Options{Warn: func(text string) { warnings = append(warnings, text) }}))
	defer w.Close()
	var v *snapshot.Version
	for _, step := range []string{"silent", "failing", ""} {
		mu.Lock()
		mode = step
		mu.Unlock()
		v = record(t, w, "j"+step, map[bool]lineage.Status{true: lineage.Failed, false: lineage.Succeeded}[step == "failing"])
	}
	must(openlineage.SendWaiting(t.Context(), w)) // a busy machine may have left some
	mu.Lock()
	defer mu.Unlock()
	for _, want := range []string{"jsilent START", "jsilent COMPLETE", "jfailing START", "jfailing FAIL", "j START", "j COMPLETE"} {
		if len(got) == 0 || got[0] != want {
			t.Fatalf("got %q in place of %s", got, want)
		}
		for len(got) > 0 && got[0] == want {
			got = got[1:]
		}
	}
	if !strings.Contains(last, `"datasetVersion":"`+v.ID.String()) {
		t.Errorf("the last event is %s", last)
	}
	if text := fmt.Sprint(warnings); len(warnings) < 2 || !strings.Contains(text, "export --send") || strings.Contains(text, "/key") {
		t.Errorf("the warnings are %q", warnings)
	}
}

func TestOneBadEventHoldsUpNoOther(t *testing.T) {
	var mu sync.Mutex
	got, faults := map[string]int{}, map[string]int{"refused": http.StatusBadRequest, "crashing": http.StatusInternalServerError}
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var e struct{ Job lineage.Name }
		_ = json.NewDecoder(r.Body).Decode(&e) // a sender that gives up cuts its request short
		mu.Lock()
		defer mu.Unlock()
		if code := faults[e.Job.Name]; code != 0 {
			w.WriteHeader(code)
		} else {
			got[e.Job.Name]++
		}
	}))
	defer endpoint.Close()
	t.Setenv("OPENLINEAGE_URL", endpoint.URL)
	w := must(snapshot.Init(t.Context(), t.TempDir(), snapshot.Options{}))
	defer w.Close()
	for _, job := range []string{"refused", "crashing", "good"} {
		record(t, w, job, lineage.Succeeded)
	}
	for _, next := range []string{"crashing", "refused"} {
		_, err := openlineage.SendWaiting(t.Context(), w)
		if mu.Lock(); err == nil || got["good"] < 2 {
			t.Errorf("with %v the endpoint got %v, and the error is %v", faults, got, err)
		}
		delete(faults, next)
		mu.Unlock()
	}
	must(openlineage.SendWaiting(t.Context(), w))
	mu.Lock()
	defer mu.Unlock()
	if got["refused"] < 2 || got["crashing"] < 2 {
		t.Errorf("once it was mended, the endpoint got %v", got)
	}
}

func TestARunSentUnderAnotherNamespaceIsStillOneRun(t *testing.T) {
	var mu sync.Mutex
	var sent strings.Builder
	endpoint := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if body, err := io.ReadAll(r.Body); err == nil {
			sent.Write(body)
		}
	}))
	defer endpoint.Close()
	t.Setenv("OPENLINEAGE_URL", endpoint.URL)
	t.Setenv("OPENLINEAGE_NAMESPACE", "airflow")
	w := must(snapshot.Init(t.Context(), t.TempDir(), snapshot.Options{}))
	defer w.Close()
	own := must(lineage.FactsOf(t.Context(), w.Repository, record(t, w, "train", lineage.Succeeded).Run))[0]
	must(openlineage.SendWaiting(t.Context(), w))
	mu.Lock()
	defer mu.Unlock()
	events, faults := read(sent.String())
	if len(events) < 2 || faults != nil || !strings.Contains(sent.String(), `"job":{"namespace":"airflow"`) {
		t.Fatalf("sent %s, with faults %v", &sent, faults)
	}
	for _, e := range events {
		if e.Fact.Job != own.Job || e.Fact.Run != own.Run {
			t.Errorf("run %v of %v came back as %v of %v", own.Run, own.Job, e.Fact.Run, e.Fact.Job)
		}
	}
}
