//go:build unix

package repro_test

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"lineal/lineage"
	"lineal/objstore"
	"lineal/objstore/storetest"
	"lineal/repro"
	"lineal/snapshot"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// project makes a workspace with one input. Its commands find no Python to probe.
func project(t *testing.T) string {
	t.Setenv("PATH", "")
	t.Setenv("TMPDIR", t.TempDir())
	dir := t.TempDir()
	if err := errors.Join(os.WriteFile(filepath.Join(dir, "in"), []byte("data\n"), 0o666), must(snapshot.Init(t.Context(), dir, snapshot.Options{})).Close()); err != nil {
		t.Fatal(err)
	}
	return dir
}

func open(t *testing.T, dir string, wrap func(objstore.Store) objstore.Store) *snapshot.Workspace {
	w := must(snapshot.Find(t.Context(), dir, snapshot.Options{OpenStore: func(ctx context.Context, location string) (objstore.Store, error) {
		if wrap == nil {
			return objstore.Open(ctx, location)
		}
		return wrap(must(objstore.Open(ctx, location))), nil
	}}))
	t.Cleanup(func() { w.Close() })
	return w
}

// refuse returns a store whose writes fail with an error while now is set.
func refuse(s objstore.Store, now *atomic.Bool, with error) objstore.Store {
	return storetest.Intercept(s, func(_ context.Context, op storetest.Op, do func() error) error {
		if op.Verb == "put" && now.Load() {
			return with
		}
		return do()
	})
}

func copying(to string) repro.Spec {
	return repro.Spec{Declarations: repro.Declarations{Inputs: []string{"in"}, Outputs: []string{to}}, Command: []string{"/bin/sh", "-c", "read x < in; echo $x $0 > $0", to}}
}

func TestAFaultAtAnyWriteLosesNothing(t *testing.T) {
	for writes := 0; ; writes++ {
		dir := project(t)
		var crashing *storetest.Crashing
		w := open(t, dir, func(s objstore.Store) objstore.Store { crashing = storetest.FailAfter(s, writes); return crashing })
		spec := copying("out")
		if spec.Command[2] += "; echo said"; writes%2 == 0 && runtime.GOOS == "linux" {
			spec.Declarations = repro.Declarations{}
		}
		r, err := repro.Record(t.Context(), w, spec)
		if _, absent := os.Stat(filepath.Join(dir, "out")); (absent == nil) != (r != nil) || (err != nil) != crashing.Tripped() {
			t.Fatalf("after %d writes: run %v, %v; output: %v", writes, r, err, absent)
		}
		w = open(t, dir, nil)
		if report := must(w.Verify(t.Context())); !report.Sound() {
			t.Fatalf("after %d writes: %+v", writes, report)
		}
		for _, stored := range must(repro.Select(t.Context(), w.Repository, repro.Selection{})) {
			if (stored.Status == lineage.Succeeded) != (err == nil) {
				t.Fatalf("after %d writes: the run is %s, and Record gave %v", writes, stored.Status, err)
			}
		}
		if err == nil {
			return
		}
		if unfinished, ok := errors.AsType[*repro.UnfinishedError](err); ok != (r != nil) {
			t.Fatalf("after %d writes: run %v, %v", writes, r, err)
		} else if ok {
			checkFinish(t, w, unfinished.Run)
		}
	}
}

func checkFinish(t *testing.T, w *snapshot.Workspace, id snapshot.ID) {
	t.Helper()
	r := must(repro.Finish(t.Context(), w, id))
	log := must(w.ReadFile(t.Context(), r.Log, 100))
	if o := must(repro.Replay(t.Context(), w.Repository, r, repro.ReplayOptions{})); len(r.Inputs) != 1 || len(o.Outputs) != 1 || o.Verdict != repro.Identical || string(log) != "said\n" {
		t.Fatalf("finished as %+v with the log %q, and replayed as %+v", r, log, o)
	}
	if _, err := repro.Finish(t.Context(), w, id); err == nil {
		t.Fatal("it was finished twice")
	}
}

func TestALateFinishClaimsNothingThatChanged(t *testing.T) {
	for _, declared := range []repro.Declarations{{}, {Outputs: []string{"out"}}} {
		dir, spec := project(t), copying("out")
		var full atomic.Bool
		spec.Declarations, spec.Starting = declared, func(*repro.Run) { full.Store(true) }
		r, _ := repro.Record(t.Context(), open(t, dir, func(s objstore.Store) objstore.Store { return refuse(s, &full, syscall.ENOSPC) }), spec)
		if err := os.WriteFile(filepath.Join(dir, "out"), []byte("another's\n"), 0o666); err != nil {
			t.Fatal(err)
		}
		if r, _ = repro.Finish(t.Context(), open(t, dir, nil), r.ID); len(r.Outputs) > 0 || !strings.Contains(fmt.Sprint(r.Warnings), "changed after the command ended") {
			t.Errorf("got %+v", r)
		}
	}
}

func TestRunsAtOnceKeepToTheirOwnOutputs(t *testing.T) {
	dir := project(t)
	var group sync.WaitGroup
	for i := range 20 {
		w := open(t, dir, nil)
		group.Go(func() {
			spec := copying(fmt.Sprint("out", i))
			if i%4 > 0 && runtime.GOOS == "linux" {
				spec.Declarations = repro.Declarations{}
			}
			if _, err := repro.Record(t.Context(), w, spec); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	w := open(t, dir, nil)
	runs := must(repro.Select(t.Context(), w.Repository, repro.Selection{}))
	for _, r := range runs {
		if len(r.Outputs) != 1 || r.Outputs[0].Dataset != r.Command[3] || r.Inputs[0].Version != runs[0].Inputs[0].Version {
			t.Errorf("%v has %+v and %+v", r.Command, r.Inputs, r.Outputs)
		}
	}
	if pinned := must(w.Locked(t.Context())); len(runs) != 20 || len(pinned) != 21 {
		t.Errorf("%d runs and %d pins", len(runs), len(pinned))
	}
}

func TestAReplayThatCannotBeRecordedStillGivesAVerdict(t *testing.T) {
	dir := project(t)
	r := must(repro.Record(t.Context(), open(t, dir, nil), copying("out")))
	w := open(t, dir, func(s objstore.Store) objstore.Store {
		return storetest.Intercept(s, func(_ context.Context, op storetest.Op, do func() error) error {
			if op.Verb == "put" {
				return objstore.ErrDenied
			}
			return do()
		})
	})
	o := must(repro.Replay(t.Context(), w.Repository, r, repro.ReplayOptions{}))
	if o.Verdict != repro.Identical || !o.Run.IsZero() || !strings.Contains(fmt.Sprint(o.Warnings), "was not recorded") {
		t.Errorf("got %+v", o)
	}
	if left := must(filepath.Glob(filepath.Join(os.TempDir(), "lineal-replay-*"))); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestAnOutputThatCannotBeStoredDoesNotStopTheOthers(t *testing.T) {
	mkfifo := storetest.Program(t, "mkfifo")
	spec := copying("out")
	spec.Outputs, spec.Command[2] = []string{"pipe", "out"}, spec.Command[2]+"; "+mkfifo+" pipe"
	r, err := repro.Record(t.Context(), open(t, project(t), nil), spec)
	if err == nil || len(r.Outputs) != 1 || !strings.Contains(fmt.Sprint(r.Warnings), "pipe was not stored") {
		t.Errorf("got %+v, %v", r, err)
	}
}

// The other run begins after this one's claim and before its scan, and ends after it.
func TestAnUntracedRunClaimsNothingOfOneThatBeganWithIt(t *testing.T) {
	dir, gates := project(t), t.TempDir()
	for _, name := range []string{"began", "scanned", "wrote", "ended"} {
		if err := syscall.Mkfifo(filepath.Join(gates, name), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	shell := func(script string) repro.Spec {
		return repro.Spec{Declarations: repro.Declarations{NoTrace: true}, Command: []string{"/bin/sh", "-c", script, gates}}
	}
	var other sync.WaitGroup
	begin := sync.OnceFunc(func() {
		w := open(t, dir, nil)
		other.Go(func() {
			must(repro.Record(t.Context(), w, shell(`: >"$0/began"; : <"$0/scanned"; echo >theirs; : >"$0/wrote"; : <"$0/ended"`)))
		})
		must(os.ReadFile(filepath.Join(gates, "began")))
	})
	w := must(snapshot.Find(t.Context(), dir, snapshot.Options{Progress: func(string, int64) (func(int64), func()) {
		begin()
		return func(int64) {}, func() {}
	}}))
	defer w.Close()
	r := must(repro.Record(t.Context(), w, shell(`: >"$0/scanned"; : <"$0/wrote"`)))
	must(0, os.WriteFile(filepath.Join(gates, "ended"), nil, 0o600))
	if other.Wait(); len(r.Outputs) > 0 {
		t.Errorf("it claims %v", r.Outputs)
	}
}

func TestAPathBreaksTheTieBetweenRunsThatMadeTheSameBytes(t *testing.T) {
	w := open(t, project(t), nil)
	runs := map[string]snapshot.ID{}
	for _, name := range []string{"first", "second"} {
		spec := copying(name)
		spec.Command[2] = "echo same > $0"
		runs[name] = must(repro.Record(t.Context(), w, spec)).ID
	}
	for name, want := range runs {
		if got := must(repro.ToReplay(t.Context(), w.Repository, name)); got.ID != want {
			t.Errorf("%s leads to %s", name, got)
		}
	}
}

func TestFinishRefusesAnEndingOfAnotherFormat(t *testing.T) {
	dir, spec := project(t), copying("out")
	var full atomic.Bool
	spec.Starting = func(*repro.Run) { full.Store(true) }
	r, _ := repro.Record(t.Context(), open(t, dir, func(s objstore.Store) objstore.Store { return refuse(s, &full, syscall.ENOSPC) }), spec)
	file := must(os.Create(filepath.Join(dir, ".lineal", "unfinished", r.ID.String())))
	if err := errors.Join(gob.NewEncoder(file).Encode(struct{ Format int }{2}), file.Close()); err != nil {
		t.Fatal(err)
	}
	if _, err := repro.Finish(t.Context(), open(t, dir, nil), r.ID); err == nil || !strings.Contains(err.Error(), "another release") {
		t.Errorf("got %v", err)
	}
}

func TestAReadOnlyStoreIsAskedToRecordOneReplay(t *testing.T) {
	var readOnly atomic.Bool
	var refusals int
	w := must(snapshot.Find(t.Context(), project(t), snapshot.Options{
		Warn: func(text string) { refusals += strings.Count(text, "you may only read") },
		OpenStore: func(ctx context.Context, location string) (objstore.Store, error) {
			return refuse(must(objstore.Open(ctx, location)), &readOnly, objstore.ErrDenied), nil
		},
	}))
	defer w.Close()
	r := must(repro.Record(t.Context(), w, copying("out")))
	readOnly.Store(true)
	o := must(repro.Replay(t.Context(), w.Repository, r, repro.ReplayOptions{Repeat: 3, Sandbox: repro.NoSandbox}))
	if o.Verdict != repro.Identical || o.Noise.Replays != 3 || refusals != 1 {
		t.Errorf("%d refusals, and %+v", refusals, o)
	}
}
