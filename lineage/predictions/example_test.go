package predictions_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"lineal/lineage"
	"lineal/lineage/predictions"
	"lineal/snapshot"
)

// Store a serving log, and find one prediction again.
func Example() {
	check := func(err error) {
		if err != nil {
			log.Panic(err)
		}
	}
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	check(err)
	defer os.RemoveAll(dir)
	w, err := snapshot.Init(ctx, dir, snapshot.Options{})
	check(err)
	defer w.Close()

	check(os.WriteFile(filepath.Join(dir, "model.pt"), []byte("weights"), 0o666))
	_, err = w.Commit(ctx, "model.pt", snapshot.CommitOptions{Tag: "v1", Kind: "model"})
	check(err)

	served := predictions.Log{Repo: w.Repository, Graph: lineage.Open(w.Repository)}
	intake := predictions.Intake{Log: served, Reject: func(line int, reason string) { fmt.Println(line, reason) }}
	check(intake.Read(ctx, strings.NewReader(`{"id": "p-81", "model": "model.pt@v1", "output": 0.93}`)))

	found, _, err := served.Find(ctx, "p-81")
	check(err)
	for _, p := range found {
		fmt.Println(p.Batch.Dataset, string(p.Logged))
	}
	// Output: served/model.pt.jsonl {"id":"p-81","model":"model.pt@v1","output":0.93}
}
