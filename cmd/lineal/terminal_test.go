//go:build unix

package main

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"lineal/objstore/storetest"

	"github.com/creack/pty"
)

// A screen is lineal on a terminal.
type screen struct {
	*testing.T
	cmd  *exec.Cmd
	keys *os.File
	out  *bufio.Reader
	seen string
}

func onScreen(t *testing.T, author string, args ...string) *screen {
	return startOnScreen(t, author, exec.Command("lineal", args...))
}

func startOnScreen(t *testing.T, author string, cmd *exec.Cmd) *screen {
	s := &screen{T: t, cmd: cmd}
	s.cmd.Env = append(os.Environ(), "LINEAL_AUTHOR="+author, "TERM=xterm", "HISTFILE=")
	var err error
	if s.keys, err = pty.Start(s.cmd); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.keys.Close() })
	s.out = bufio.NewReader(s.keys)
	return s
}

// on waits for some text, and then types.
func (s *screen) on(text, keys string) *screen {
	for from := len(s.seen); !strings.Contains(s.seen[from:], text); {
		r, _, err := s.out.ReadRune()
		if s.seen += string(r); err != nil {
			s.Fatalf("no %q in %q", text, s.seen)
		}
	}
	fmt.Fprint(s.keys, keys)
	return s
}

func (s *screen) exits(code int) string {
	s.Helper()
	rest, _ := io.ReadAll(s.out)
	if err := s.cmd.Wait(); s.cmd.ProcessState.ExitCode() != code {
		s.Fatalf("%v after %q", err, s.seen+string(rest))
	}
	return s.seen + string(rest)
}

func TestAtATerminal(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("NO_COLOR", "")
	onScreen(t, "a", "init").exits(0)

	// The command has the terminal, and Ctrl-C is recorded.
	ask := `test -t 0 -a -t 1 && printf 'name? ' && read x && echo $x > out`
	onScreen(t, "a", "run", "-o", "out", "--", "sh", "-c", ask).on("name? ", "x\n").exits(0)
	onScreen(t, "b", "repro", "last").on("[y/N] ", "\n").exits(1)
	onScreen(t, "b", "repro", "last").on("[y/N] ", "y\n").on("name? ", "x\n").on("identical", "").exits(0)
	onScreen(t, "a", "run", "--", "sh", "-c", `printf '\033[2Jready'; exec cat`).on("ready", "\x03").on("interrupted", "").exits(130)
	if log := onScreen(t, "a", "show", "last", "--log").exits(0); !strings.HasPrefix(log, `\x1b[2Jready`) {
		t.Errorf("the log reads %q", log)
	}

	// A replay stops on Ctrl-C too, sandbox and all.
	onScreen(t, "a", "repro", "last").on("ready", "\x03").on("interrupted", "").exits(130)

	onScreen(t, "a", "expire", "out@latest").on("[y/N] ", "n\n").exits(1)
	if text := onScreen(t, "a", "status").exits(0); !strings.Contains(text, "\x1b[32mclean") {
		t.Errorf("no colour in %q", text)
	}
	t.Setenv("NO_COLOR", "1")
	if text := onScreen(t, "a", "status").exits(0); strings.Contains(text, "\x1b") {
		t.Errorf("colour in %q", text)
	}

	// Long work shows its progress.
	release := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			<-release
		}
		fmt.Fprintln(w, "a,b")
	}))
	defer server.Close()
	answer := sync.OnceFunc(func() { close(release) })
	defer answer() // or a failure would wait for the server for ever
	s := onScreen(t, "a", "import", server.URL+"/t.csv", "t.csv").on("importing", "")
	answer()
	s.exits(0)
}

func TestADebuggerAndJobControlWork(t *testing.T) {
	storetest.Program(t, "python3")
	storetest.Program(t, "bash")
	t.Chdir(t.TempDir())
	if err := os.WriteFile("train.py", []byte("x = 6 * 7\nbreakpoint()\nopen('out', 'w').write(str(x))\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	onScreen(t, "a", "init").exits(0)
	shell := startOnScreen(t, "a", exec.Command("bash", "--norc", "-i"))
	shell.on("", "lineal run -- python3 train.py\n").on("(Pdb) ", "\x1a").on("Stopped", "fg\n")
	shell.on("train.py", "p x\n").on("42", "c\n").on("out@", "exit\n").exits(0)
}
