package server

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lineal/snapshot"
)

func TestOnlyAWriterAsksAboutRows(t *testing.T) {
	w := newWorkspace(t)
	must(0, os.WriteFile(filepath.Join(w.Root(), "people.csv"), []byte("id,name\n007,Bond\n"), 0o666))
	must(w.Commit(t.Context(), "people.csv", snapshot.CommitOptions{}))
	s := start(t, w.Repository, Config{Token: "write", ReadToken: "read"})
	const route, header = "/api/v1/impact?node=people.csv&row=", "Authorization"
	if text := s.want(200, route+"007&key=id", "", header, "Bearer write"); !strings.Contains(text, `"row":"007"`) {
		t.Error(text)
	}
	s.want(403, route+"007&key=id", "", header, "Bearer read")
	s.want(404, route+"7&key=id", "", header, "Bearer write")
	s.want(400, route+"007", "", header, "Bearer write")
}
