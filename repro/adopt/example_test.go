package adopt_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"testing/fstest"

	"lineal/repro"
	"lineal/repro/adopt"
	"lineal/snapshot"
)

// Import an mlruns folder. Its runs are then read like any others.
func Example() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	check(err)
	defer os.RemoveAll(dir)
	mlruns := filepath.Join(dir, "mlruns")
	check(os.CopyFS(mlruns, fstest.MapFS{
		"1/meta.yaml":               {Data: []byte("experiment_id: '1'\nname: churn\n")},
		"1/abc/meta.yaml":           {Data: []byte("run_id: abc\nstatus: 3\nstart_time: 1614600000000\nend_time: 1614600005000\n")},
		"1/abc/metrics/auc":         {Data: []byte("1614600001000 0.75 0\n")},
		"1/abc/artifacts/model.pkl": {Data: []byte("weights")},
	}))
	w, err := snapshot.Init(ctx, dir, snapshot.Options{})
	check(err)
	defer w.Close()

	result, err := adopt.MLflow(ctx, w, mlruns, adopt.MLflowOptions{})
	check(err)
	fmt.Println("imported", result.Runs, "run; missing:", len(result.Missing))

	runs, err := repro.Select(ctx, w.Repository, repro.Selection{Sort: "auc"})
	check(err)
	fmt.Println(runs[0].Job, "had an auc of", runs[0].Metrics["auc"])
	// Output:
	// imported 1 run; missing: 0
	// churn had an auc of 0.75
}
