//go:build unix

package repro_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"lineal/repro"
	"lineal/snapshot"
)

// Record a command, change its input, and then replay it and bring its output up to date.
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
	w, err := snapshot.Init(ctx, dir, snapshot.Options{})
	check(err)
	defer w.Close()
	names := filepath.Join(dir, "names.txt")
	check(os.WriteFile(names, []byte("fox\ncat\n"), 0o666))

	// On Linux the command is traced, and the declarations may be left out.
	run, err := repro.Record(ctx, w, repro.Spec{
		Command:      []string{"sort", "-o", "sorted.txt", "names.txt"},
		Declarations: repro.Declarations{Inputs: []string{"names.txt"}, Outputs: []string{"sorted.txt"}},
	})
	check(err)
	fmt.Println(run.Job, run.Status, "and wrote", run.Outputs[0].Dataset)

	// A replay reads what the run read, whatever is there today.
	check(os.WriteFile(names, []byte("fox\ncat\ndog\n"), 0o666))
	outcome, err := repro.Replay(ctx, w.Repository, run, repro.ReplayOptions{})
	check(err)
	fmt.Println("the replay is", outcome.Verdict)

	plan, err := repro.PlanUpdate(ctx, w, repro.UpdateOptions{})
	check(err)
	done, err := plan.Apply(ctx)
	check(err)
	fmt.Println("run again, since", done[0].Reasons[0])

	why, err := repro.Why(ctx, w.Repository, run, done[0].By)
	check(err)
	fmt.Println("the two differ in", why.Causes[0].Factor, why.Causes[0].Name)
	// Output:
	// sort succeeded and wrote sorted.txt
	// the replay is identical
	// run again, since the input names.txt has changed
	// the two differ in data names.txt
}
