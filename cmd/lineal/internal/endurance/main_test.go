//go:build linux || darwin

package endurance

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// programVariable hands the built program to a copy of this test binary.
const programVariable = "LINEAL_ENDURANCE_PROGRAM"

var program = os.Getenv(programVariable)

func TestMain(m *testing.M) {
	// A shell's background job ignores SIGINT, and its children would inherit that.
	// They do not inherit a handler.
	if signal.Ignored(os.Interrupt) {
		signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	}
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) error {
	if program == "" {
		dir, err := os.MkdirTemp("", "lineal-endurance-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		program = filepath.Join(dir, "lineal")
		build := exec.Command("go", "build", "-buildvcs=false", "-o", program, "lineal/cmd/lineal")
		if output, err := build.CombinedOutput(); err != nil {
			return fmt.Errorf("build lineal: %w\n%s", err, output)
		}
	}
	defer tempInMemory()()
	m.Run()
	return nil
}

// tempInMemory moves the tests' folders to memory if there is ample room, and returns
// a function that removes them. A kill loses nothing that was waiting to be flushed,
// so the many flushes would only cost time.
func tempInMemory() (remove func()) {
	const shared, ample = "/dev/shm", 4 << 30
	var room syscall.Statfs_t
	if syscall.Statfs(shared, &room) == nil && float64(room.Bavail)*float64(room.Bsize) >= ample {
		if dir, err := os.MkdirTemp(shared, "lineal-endurance-"); err == nil && os.Setenv("TMPDIR", dir) == nil {
			return func() { _ = os.RemoveAll(dir) }
		}
	}
	return func() {}
}

// dependOnSources lists the module's folders. The go command notes what a running
// test opens, and would otherwise reuse a pass after the program has changed.
var dependOnSources = sync.OnceValue(func() error {
	const root = "../../../.."
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error {
		if path != root && entry.IsDir() && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		return nil
	})
})

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantSeen fails unless the faults of a test left each of these states at least
// once, which shows that they fell in the middle of the work.
func wantSeen(t *testing.T, seen map[string]int, states ...string) {
	t.Helper()
	t.Logf("states after a fault: %v", seen)
	for _, state := range states {
		if seen[state] == 0 {
			t.Errorf("no fault left the state %q", state)
		}
	}
}
