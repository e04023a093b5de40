package page_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"lineal/lineage"
	"lineal/lineage/rows"
	"lineal/repro/audit"
	"lineal/repro/audit/page"
	"lineal/snapshot"
)

// A report is written as one page.
func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	w, err := snapshot.Init(ctx, dir, snapshot.Options{Cache: filepath.Join(dir, ".cache")})
	if err != nil {
		log.Fatal(err)
	}
	defer w.Close()
	if err := os.WriteFile(filepath.Join(dir, "model.bin"), []byte("weights"), 0o666); err != nil {
		log.Fatal(err)
	}
	if _, err := w.Commit(ctx, "model.bin", snapshot.CommitOptions{Kind: "model", Tag: "v1"}); err != nil {
		log.Fatal(err)
	}

	report, err := audit.OfName(ctx, rows.Lineage{Repo: w.Repository, Graph: lineage.Open(w.Repository)}, "model.bin@v1")
	if err != nil {
		log.Fatal(err)
	}
	path := filepath.Join(dir, "audit.html")
	if err := page.WriteFile(path, report, time.Now()); err != nil {
		log.Fatal(err)
	}
	html, err := os.ReadFile(path)
	fmt.Println(regexp.MustCompile(`<h1>.*</h1>`).FindString(string(html)), err)
	// Output: <h1>model.bin@v1</h1> <nil>
}
