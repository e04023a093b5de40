package server

import (
	"encoding/base64"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"lineal/lineage"
	"lineal/repro"
	"lineal/snapshot"
)

// secret is in every place that a reader may not see.
const secret = "hunter2"

func commit(t *testing.T, w *snapshot.Workspace, name, text string) *snapshot.Version {
	must(0, os.WriteFile(filepath.Join(w.Root(), name), []byte(text), 0o666))
	return must(w.Commit(t.Context(), name, snapshot.CommitOptions{Message: secret})).Version
}

// update stores content, and then the records that the returned function adds.
func update(t *testing.T, repo *snapshot.Repository, store func(*snapshot.Tx) (decide func(*snapshot.Tx))) {
	var decide func(*snapshot.Tx)
	must(0, repo.Update(t.Context(), "run", func(tx *snapshot.Tx) error { decide = store(tx); return nil }, func(tx *snapshot.Tx) error { decide(tx); return nil }))
}

// addRuns stores runs that are full of the secret. The i-th has the metric n = i.
func addRuns(t *testing.T, repo *snapshot.Repository, count int) (ids []snapshot.ID) {
	ctx := t.Context()
	update(t, repo, func(tx *snapshot.Tx) func(*snapshot.Tx) {
		env, log := must(tx.StoreMetadata(ctx, repro.Environment{System: "linux", Architecture: "amd64"}.Encode())), must(tx.Store(ctx, strings.NewReader("it printed "+secret)))
		code := must(tx.Build(map[string]snapshot.Node{"a.py": log}))
		return func(tx *snapshot.Tx) {
			for i := range count {
				manifest := must(tx.StoreMetadata(ctx, fmt.Appendf(nil,
					`{"command":[%q],"params":{"p":%[1]q},"variables":{"V":%[1]q},"warnings":[%[1]q],"metrics":{"n":%d,%[1]q:1},"log":"%[3]s"}`, secret, i, log.ID)))
				start := &snapshot.Record{Kind: lineage.KindRun, Keeps: []snapshot.Keep{env, manifest, snapshot.KeepOf(code)}}
				must(0, tx.Add(ctx, start, lineage.Start{Job: "train", Code: code, Env: env.ID, Manifest: manifest.ID}, ""))
				end := &snapshot.Record{Kind: lineage.KindEnd, About: []snapshot.ID{start.ID}, Keeps: []snapshot.Keep{manifest, {ID: log.ID}}}
				must(0, tx.Add(ctx, end, lineage.End{Run: start.ID, Status: lineage.Succeeded, Manifest: manifest.ID}, ""))
				ids = append(ids, start.ID)
			}
		}
	})
	return ids
}

// secretive returns a workspace in which a run made a table, t1.
func secretive(t *testing.T) (*snapshot.Workspace, *snapshot.Version) {
	w := newWorkspace(t)
	v := &snapshot.Version{Dataset: "t1", Run: addRuns(t, w.Repository, 1)[0]}
	commit(t, w, "notes", secret)
	update(t, w.Repository, func(tx *snapshot.Tx) func(*snapshot.Tx) {
		v.Root = must(tx.Store(t.Context(), strings.NewReader(secretTable)))
		return func(tx *snapshot.Tx) { must(0, tx.Produce(t.Context(), v)) }
	})
	return w, v
}

const secretTable = "id,name\n1," + secret + "\n2," + secret + "\n"

// examples has a value for each parameter of openapi.yaml that needs one.
func examples(v *snapshot.Version) map[string]string {
	return map[string]string{"node": "t1", "from": "hub", "to": "t2", "text": "t", "assets": "true", "count": "false", "at": "2100-01-01", "since": "2000-01-01",
		"depth": "3", "limit": "9", "searched": "9", "kind": "dataset", "rule": "stopped", "stale": "1d", "ref": "t1", "old": "t1", "new": "t1", "hash": v.Root.ID.String(),
		"offset": "0", "pageSize": "9", "samples": "9", "tail": "99", "matchKey": "id", "noKey": "false", "where": "n>=0", "sort": "n",
		"require": "no-gaps", "forbidTag": "pii"}
}

func parameterName(doc map[string]any, key string) string {
	return doc["components"].(map[string]any)["parameters"].(map[string]any)[key].(map[string]any)["name"].(string)
}

func TestAReaderSeesNoSecretByAnyRoute(t *testing.T) {
	w, made := secretive(t)
	s := start(t, w.Repository, Config{Token: "write", ReadToken: "read"})
	s.want(200, eventRoute, event(2), "Authorization", "Bearer write")
	var doc map[string]any
	must(0, yaml.Unmarshal([]byte(openAPI), &doc))
	values, told := examples(made), 0
	for _, r := range Routes() {
		if r.Method != http.MethodGet || r.needs == anyone {
			continue
		}
		route := r.Path + "?"
		parameters, _ := doc["paths"].(map[string]any)[r.Path].(map[string]any)["get"].(map[string]any)["parameters"].([]any)
		for _, p := range parameters {
			if key := filepath.Base(p.(map[string]any)["$ref"].(string)); slices.Contains([]string{"node", "from", "to", "text", "ref", "old", "new", "hash"}, key) {
				route += parameterName(doc, key) + "=" + values[key] + "&"
			}
		}
		s.want(401, route, "")
		if strings.Contains(s.want(200, route, "", "Authorization", "Bearer write"), secret) {
			told++
		}
		if text := s.want(map[right]int{reader: 200, writer: 403}[r.needs], route, "", "Authorization", "Bearer read"); strings.Contains(text, secret) {
			t.Errorf("%s gave a reader %s", route, text)
		}
	}
	if told < 7 {
		t.Errorf("only %d routes have the secret to keep", told)
	}
	for _, route := range []string{"run/log?node=t1", "runs?where=p%3D" + secret, "runs?sort=n", "cat?node=t1", "preview?node=t1", "profile?node=t1", "diff/rows?from=t1&to=t1", "why?from=t1&to=t1"} {
		s.want(403, "/api/v1/"+route, "", "Authorization", "Bearer read")
	}
}

func TestNoRouteReadsAPathOnTheServer(t *testing.T) {
	w, _ := secretive(t)
	loose := filepath.Join(w.Root(), "loose.csv")
	must(0, os.WriteFile(loose, []byte(secretTable), 0o666))
	s := start(t, w.Repository, Config{})
	for _, route := range []string{"cat?node=", "preview?node=", "profile?node=", "ls?node=", "run?node=", "diff?from=t1&to=", "diff/rows?from=t1&to=", "why?from=t1&to="} {
		s.want(404, "/api/v1/"+route+"loose.csv", "")
		s.want(404, "/api/v1/"+route+loose, "")
	}
}

func TestStoredBytesAreNeverShownAsAPage(t *testing.T) {
	w := newWorkspace(t)
	s := start(t, w.Repository, Config{})
	for name, text := range map[string]string{"a.html": "<!doctype html><script>alert(1)</script>", "a.svg": `<svg onload="alert(1)"/>`, "empty": ""} {
		commit(t, w, name, text)
		status, got, h := s.call("/api/v1/cat?node="+name, "")
		if status != 200 || got != text || h.Get("Content-Type") != "application/octet-stream" || h.Get("Content-Disposition") != "attachment" ||
			h.Get("X-Content-Type-Options") != "nosniff" || !strings.Contains(h.Get("Content-Security-Policy"), "sandbox") {
			t.Errorf("%s: %d %q %v", name, status, got, h)
		}
	}
}

func TestADownloadThatFailsIsNeverTakenForWhole(t *testing.T) {
	w := newWorkspace(t)
	noise := make([]byte, 8<<20)
	must(rand.NewChaCha8([32]byte{}).Read(noise))
	commit(t, w, "big", string(noise))
	for _, pack := range must(filepath.Glob(filepath.Join(w.Root(), ".lineal", "store", "packs", "*"))) {
		if data := must(os.ReadFile(pack)); len(data) > len(noise) {
			data[len(noise)-100]++
			must(0, os.Remove(pack))
			must(0, os.WriteFile(pack, data, 0o666))
		}
	}
	s := start(t, openStore(t, w, snapshot.Options{Cache: t.TempDir()}), Config{})
	reply, err := s.client.Get(s.URL + "/api/v1/cat?node=big")
	must(0, err)
	defer reply.Body.Close()
	if got, err := io.ReadAll(reply.Body); reply.StatusCode == 200 && (err == nil || !strings.HasPrefix(string(noise), string(got))) {
		t.Errorf("got %d bytes, and %v", len(got), err)
	}
}

func TestListsComeInPages(t *testing.T) {
	w := newWorkspace(t)
	first := commit(t, w, "a.csv", "id\n0\n")
	commit(t, w, "a.csv", "id,text\n1,\n2,"+strings.Repeat("é", 600)+"\n3,c\n")
	commit(t, w, "b", "b")
	run := addRuns(t, w.Repository, 1)[0].String()
	s := start(t, w.Repository, Config{})
	for route, parts := range map[string][]string{
		"datasets?limit=1":                               {`"dataset":"a.csv"`, `"more":true`},
		"datasets?offset=1":                              {`"dataset":"b"`, `"more":false`},
		"datasets?name=b":                                {`"dataset":"b"`, `"more":false`},
		"datasets?name=a":                                {`"datasets":[]`},
		"datasets?offset=9":                              {`"datasets":[]`},
		"log?node=a.csv&limit=1":                         {`"parents":["` + first.ID.String(), `"more":true`},
		"log?node=a.csv&offset=1":                        {`"parents":[]`, `"more":false`},
		"preview?node=a.csv&limit=1":                     {`"columns":["id","text"]`, `"rows":[["1",null]]`, `"more":true`},
		"preview?node=a.csv&offset=1":                    {`[["2","` + strings.Repeat("é", 500) + `…"],["3","c"]]`, `"more":false`},
		"diff?from=a.csv@~1&to=a.csv":                    {`"modified":["a.csv"]`, `"modified":1`},
		"diff?from=a.csv@~1&to=b&offset=1":               {`"modified":[]`, `"modified":1`},
		"run/log?tail=7&node=" + run:                     {base64.StdEncoding.EncodeToString([]byte(secret)), `"skipped":11`},
		"origin?offset=1&node=" + first.Root.ID.String(): {`"holders":[]`, `"more":false`},
		"origin?node=" + first.Root.ID.String():          {`"version":"` + first.ID.String()},
	} {
		text := s.want(200, "/api/v1/"+route, "")
		for _, part := range parts {
			if !strings.Contains(text, part) {
				t.Errorf("%s lacks %s: %s", route, part, text)
			}
		}
	}
	for route, status := range map[string]int{
		"datasets?offset=-1": 400, "ls?node=b&cursor=zz": 400, "runs?where=x": 400, "runs?status=well": 400, "runs?sort=none": 404, "origin?node=b": 400,
		"origin?node=" + strings.Repeat("0", 63) + "1": 404, "origin?node=" + run: 404, "run?node=b": 404, "cat?node=" + run: 400,
		"impact?node=b&node=a.csv": 400, "run/log?tail=-1&node=" + run: 400, "diff/rows?from=a.csv&to=a.csv&key=id&no-key": 400,
	} {
		s.want(status, "/api/v1/"+route, "")
	}
}
