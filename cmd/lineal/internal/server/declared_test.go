package server

import (
	"strings"
	"testing"

	"lineal/lineage"
)

func TestAReaderGetsOnlyTheNamesOfDefinitionsAndNoGate(t *testing.T) {
	w := newWorkspace(t)
	g := lineage.Open(w.Repository)
	declare := func(version string) {
		d := &lineage.Definition{Version: version, Formula: lineage.Formula{Text: "select " + secret + version}}
		d.ID = d.Digest()
		features := lineage.Name{Namespace: g.Namespace(), Name: "features"}
		must(g.Declare(t.Context(), map[string][]lineage.Use{"file": {
			{Name: features, Facets: &lineage.Facets{Kind: "features", Tags: []lineage.Tag{{Key: "pii"}}, Declaration: &lineage.Declaration{Source: "file", Definition: d}}},
			{Name: lineage.Name{Namespace: g.Namespace(), Name: "model"}, Facets: &lineage.Facets{Kind: "model", Declaration: &lineage.Declaration{Source: "file", Inputs: []lineage.Input{{Name: features, Whole: true}}}}},
		}}))
	}
	declare("v1")
	commit(t, w, "model", "weights")
	declare("v2")
	s := start(t, w.Repository, Config{Token: "write", ReadToken: "read"})
	for _, route := range []string{"trace?node=model", "audit?node=model", "show?node=features"} {
		if text := s.want(200, "/api/v1/"+route, "", "Authorization", "Bearer read"); strings.Contains(text, secret) {
			t.Errorf("%s gave a reader %s", route, text)
		}
		if text := s.want(200, "/api/v1/"+route, "", "Authorization", "Bearer write"); !strings.Contains(text, secret+"v1") || !strings.Contains(text, secret+"v2") {
			t.Errorf("%s lacks a definition: %s", route, text)
		}
	}
	s.want(403, "/api/v1/audit?node=model&forbid-tag=pii", "", "Authorization", "Bearer read")
	s.want(400, "/api/v1/audit?node=model&require=", "", "Authorization", "Bearer write")
	if text := s.want(200, "/api/v1/audit?node=model&forbid-tag=pii", "", "Authorization", "Bearer write"); !strings.Contains(text, `"gate":{"passed":false`) {
		t.Error(text)
	}
}
