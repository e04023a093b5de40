// Package adopt brings another tool's history into a repository. Start at [DVC] or [MLflow].
//
// An import only reads its source, and writes no file in the workspace. It adds what the
// repository lacks, so it can be repeated, and goes on where an earlier one stopped.
package adopt

import (
	"context"

	"lineal/repro/adopt/internal/dvc"
	"lineal/repro/adopt/internal/history"
	"lineal/repro/adopt/internal/mlflow"
	"lineal/snapshot"
)

type (
	// A Result says what an import added, and what it could not bring.
	Result = history.Result
	// A Missing is one thing that it could not bring.
	Missing = history.Missing
	// DVCOptions steer an import from DVC. The zero value works.
	DVCOptions = dvc.Options
	// MLflowOptions steer an import from MLflow. The zero value works.
	MLflowOptions = mlflow.Options
)

// DVC imports what every branch and tag of the DVC project in a folder has tracked, with its
// stages as runs. What cannot be read is no error: the result names it.
func DVC(ctx context.Context, w *snapshot.Workspace, dir string, opts DVCOptions) (*Result, error) {
	to := history.Into(w.Repository, "DVC")
	if err := dvc.Import(ctx, to, w, dir, opts); err != nil {
		return nil, err
	}
	return to.Finish(ctx)
}

// MLflow imports the runs, artifacts and models of the tracking server at a URL, or of an
// mlruns folder. What cannot be read is no error: the result names it.
func MLflow(ctx context.Context, w *snapshot.Workspace, location string, opts MLflowOptions) (*Result, error) {
	to := history.Into(w.Repository, "MLflow")
	if err := mlflow.Import(ctx, to, location, opts); err != nil {
		return nil, err
	}
	return to.Finish(ctx)
}
