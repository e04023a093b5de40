// Package audittest makes a real workspace for the examples of the audit packages.
package audittest

import (
	"context"
	"os"
	"path/filepath"

	"lineal/lineage"
	"lineal/lineage/rows"
	"lineal/repro/audit"
	"lineal/snapshot"
)

// Workspace returns one in a temporary folder, with model.bin@v1 committed by hand, and a way to
// remove it. It panics on a failure, since an example has no test to fail.
func Workspace() (w *snapshot.Workspace, remove func()) {
	ctx, dir := context.Background(), must(os.MkdirTemp("", "lineal-example-"))
	w = must(snapshot.Init(ctx, dir, snapshot.Options{Cache: filepath.Join(dir, ".cache")}))
	must(0, os.WriteFile(filepath.Join(dir, "model.bin"), []byte("weights"), 0o666))
	must(w.Commit(ctx, "model.bin", snapshot.CommitOptions{Kind: "model", Tag: "v1"}))
	return w, func() { _, _ = w.Close(), os.RemoveAll(dir) }
}

// Report audits the model of such a workspace.
func Report(w *snapshot.Workspace) *audit.Report {
	return must(audit.OfName(context.Background(), rows.Lineage{Repo: w.Repository, Graph: lineage.Open(w.Repository)}, "model.bin@v1"))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
