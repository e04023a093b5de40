//go:build unix

package child

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func script(t *testing.T, text string, c Command) Result {
	t.Helper()
	c.Args = []string{"sh", "-c", text}
	result, err := Run(c)
	must(t, err)
	return result
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestStreamsAndStatus(t *testing.T) {
	var stdout, stderr, log bytes.Buffer
	dir := t.TempDir()
	got := script(t, `cat; printf %s "$A $PWD" >&2; exit 3`, Command{
		Dir: dir, Env: []string{"A=b", "PWD=/"},
		Stdin: strings.NewReader("in\x00\r\n"), Stdout: &stdout, Stderr: &stderr, Log: &log,
	})
	if got != (Result{ExitCode: 3}) || stdout.String() != "in\x00\r\n" || stderr.String() != "b "+dir {
		t.Errorf("result %+v, stdout %q, stderr %q", got, &stdout, &stderr)
	}
	if a, b := stdout.String(), stderr.String(); log.String() != a+b && log.String() != b+a {
		t.Errorf("log %q", &log)
	}
	if got := script(t, "kill -KILL $$", Command{}); got != (Result{ExitCode: 137, Signal: "SIGKILL"}) {
		t.Errorf("killed: %+v", got)
	}
}

func TestInputThatNeverEnds(t *testing.T) {
	stdin, w := io.Pipe()
	if got := script(t, "true", Command{Stdin: stdin}); got != (Result{}) {
		t.Errorf("result %+v", got)
	}
	must(t, w.Close())
}

func TestOrderIsKeptInOneFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	var files [2]*os.File
	for i := range files {
		file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
		must(t, err)
		t.Cleanup(func() { must(t, file.Close()) })
		files[i] = file
	}
	var log bytes.Buffer
	script(t, `i=0; while [ $((i+=1)) -le 500 ]; do echo o; echo e >&2; done`,
		Command{Stdout: files[0], Stderr: files[1], Log: &log})
	got, err := os.ReadFile(path)
	must(t, err)
	if want := strings.Repeat("o\ne\n", 500); string(got) != want || log.String() != want {
		t.Errorf("file %q, log %q", got, &log)
	}
}

func TestFailingWriters(t *testing.T) {
	full := errors.New("disk full")
	failing := writerFunc(func([]byte) (int, error) { return 0, full })
	var stdout bytes.Buffer
	got := script(t, "head -c 1000000 /dev/zero", Command{Stdout: &stdout, Log: failing})
	if got != (Result{LogErr: full}) || stdout.Len() != 1000000 {
		t.Errorf("failing log: %+v after %d bytes", got, stdout.Len())
	}
	if got := script(t, "echo lost", Command{Stdout: failing, Stderr: failing}); !errors.Is(got.OutputErr, full) {
		t.Errorf("failing stdout: %+v", got)
	}
}

func TestBackgroundProcessHoldsOutput(t *testing.T) {
	for name, background := range map[string]string{"silent": "cat <&3", "noisy": "cat /dev/zero"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			stdin, w := io.Pipe() // the silent process lives until this is closed
			var log bytes.Buffer
			first := true
			// The first write outlasts the grace period, with output still unread.
			slow := writerFunc(func(p []byte) (int, error) {
				if first {
					first = false
					time.Sleep(2 * linger)
				}
				return len(p), nil
			})
			got := script(t, `exec 3<&0; echo a; sleep 0.1; echo b; `+background+` &`,
				Command{Stdin: stdin, Stdout: slow, Log: &log})
			must(t, w.Close())
			if got != (Result{LeftRunning: true}) || !strings.HasPrefix(log.String(), "a\nb\n") {
				t.Errorf("result %+v, log %.20q", got, &log)
			}
		})
	}
}

func TestFindAndStart(t *testing.T) {
	dir := t.TempDir()
	for name, mode := range map[string]os.FileMode{"first/tool": 0o600, "bin/tool": 0o700, "bin/text": 0o600, "here": 0o700} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte("exit $1\n"), mode))
	}
	must(t, os.WriteFile(filepath.Join(dir, "orphan"), []byte("#!/no/such/interpreter\n"), 0o700))
	must(t, os.WriteFile(filepath.Join(dir, "binary"), []byte("\x01\x00\x02"), 0o700))
	t.Setenv("PATH", "first:bin:")

	for name, want := range map[string]string{"tool": "bin/tool", "./bin/tool": "bin/tool", "here": "here"} {
		if got, err := FindOn(os.Getenv("PATH"), name, dir); err != nil || got != filepath.Join(dir, want) {
			t.Errorf("Find(%q) = %q, %v", name, got, err)
		}
		if got, err := Run(Command{Args: []string{name, "7"}, Dir: dir}); err != nil || got.ExitCode != 7 {
			t.Errorf("Run(%q), which has no #! line: %+v, %v", name, got, err)
		}
	}
	for name, want := range map[string]error{
		"": ErrNotFound, "absent": ErrNotFound, "./absent": ErrNotFound, "bin": ErrNotFound, "orphan": ErrNotFound,
		"text": ErrNotExecutable, "bin/text": ErrNotExecutable, "./bin": ErrNotExecutable, "binary": ErrNotExecutable,
	} {
		if _, err := Run(Command{Args: []string{name}, Dir: dir}); !errors.Is(err, want) {
			t.Errorf("Run(%q) = %v, want %v", name, err, want)
		}
	}
}
