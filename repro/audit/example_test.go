package audit_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"lineal/lineage"
	"lineal/lineage/rows"
	"lineal/repro/audit"
	"lineal/snapshot"
)

// A model that was committed by hand has no run behind it, and so fails a gate.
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
	policy, err := audit.NewPolicy([]string{"reproduced", "no-erased"}, nil)
	if err != nil {
		log.Fatal(err)
	}
	if err := report.Judge(ctx, policy); err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Answer.Replay)
	for _, rule := range report.Gate.Rules {
		fmt.Println(rule.Rule, "passed:", rule.Passed)
	}
	// Output:
	// No replay confirms it: no recorded run made model.bin@v1.
	// reproduced passed: false
	// no-erased passed: true
}
