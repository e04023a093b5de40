package cyclonedx_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"lineal/lineage"
	"lineal/lineage/rows"
	"lineal/repro/audit"
	"lineal/repro/audit/cyclonedx"
	"lineal/snapshot"
)

// A report is turned into a bill of materials.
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
	data, err := json.Marshal(cyclonedx.Of(report, time.Now()))
	if err != nil {
		log.Fatal(err)
	}
	var bill struct {
		SpecVersion string
		Metadata    struct{ Component struct{ Type, Name string } }
	}
	err = json.Unmarshal(data, &bill)
	fmt.Println(bill.SpecVersion, bill.Metadata.Component, err)
	// Output: 1.6 {machine-learning-model model.bin} <nil>
}
