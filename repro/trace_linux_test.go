package repro_test

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"lineal/objstore/storetest"
	"lineal/repro"
)

// TestMain lets the test binary stand in for a user's Go program, which copies a file or
// what an address sends.
func TestMain(m *testing.M) {
	if len(os.Args) != 4 || os.Args[1] != "copy" {
		os.Exit(m.Run())
	}
	var from io.Reader
	if strings.Contains(os.Args[2], ":") {
		from = must(net.Dial("tcp", os.Args[2]))
	} else {
		from = must(os.Open(os.Args[2]))
	}
	must(io.Copy(must(os.Create(os.Args[3])), from))
}

// goProgram returns a name for the test binary, which is on PATH as a tool would be.
func goProgram(t *testing.T) string {
	program := must(os.Executable())
	t.Setenv("PATH", filepath.Dir(program))
	return filepath.Base(program)
}

func TestAGoProgramIsTraced(t *testing.T) {
	w := open(t, project(t), nil)
	r := must(repro.Record(t.Context(), w, repro.Spec{Command: []string{goProgram(t), "copy", "in", "out"}}))
	if len(r.Inputs) != 1 || r.Inputs[0].Dataset != "in" || len(r.Outputs) != 1 || r.Outputs[0].Dataset != "out" {
		t.Errorf("got %+v", r)
	}
}

func TestAReplayHasNoNetworkUnlessAllowed(t *testing.T) {
	server := must(net.Listen("tcp", "127.0.0.1:0"))
	defer server.Close()
	go func() {
		for conn, err := server.Accept(); err == nil; conn, err = server.Accept() {
			fmt.Fprint(conn, "rows")
			conn.Close()
		}
	}()
	w, address := open(t, project(t), nil), server.Addr().String()
	r := must(repro.Record(t.Context(), w, repro.Spec{Command: []string{goProgram(t), "copy", address, "out"}}))
	if !slices.Equal(r.Hosts, []string{address}) {
		t.Errorf("it reached for %v", r.Hosts)
	}
	o := must(repro.Replay(t.Context(), w.Repository, r, repro.ReplayOptions{}))
	if o.Sandbox != repro.Namespaces {
		storetest.Missing(t, "user namespaces")
	}
	if o.Verdict != repro.Failed || !strings.Contains(fmt.Sprint(o.Reasons), "the replay had no network") {
		t.Errorf("got %+v", o)
	}
	if o := must(repro.Replay(t.Context(), w.Repository, r, repro.ReplayOptions{Network: true})); o.Verdict != repro.Identical {
		t.Errorf("got %+v", o)
	}
}

func TestRunsAtOnceShareANewFolder(t *testing.T) {
	mkdir := storetest.Program(t, "mkdir")
	dir := project(t)
	runs := make([]*repro.Run, 8)
	var group sync.WaitGroup
	for i := range runs {
		w := open(t, dir, nil)
		group.Go(func() {
			var err error
			script := fmt.Sprintf("%s -p out/%d; read x < in; echo $x %[2]d > out/%[2]d/model", mkdir, i)
			if runs[i], err = repro.Record(t.Context(), w, repro.Spec{Command: []string{"/bin/sh", "-c", script}}); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	w := open(t, dir, nil)
	for i, r := range runs {
		maker, err := repro.ToReplay(t.Context(), w.Repository, filepath.Join(dir, "out", fmt.Sprint(i), "model"))
		if err != nil || maker.ID != r.ID || len(r.Outputs) != 1 {
			t.Fatalf("model %d of %+v leads to %v, %v", i, r, maker, err)
		}
		if o := must(repro.Replay(t.Context(), w.Repository, r, repro.ReplayOptions{})); o.Verdict != repro.Identical {
			t.Errorf("%+v replayed as %+v", r.Outputs, o)
		}
	}
}
