//go:build unix

package child

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// TestMain lets the test binary play two more parts: lineal, which calls Run
// and writes down the result, and a command that prints each signal it gets.
func TestMain(m *testing.M) {
	switch {
	case len(os.Args) > 3 && os.Args[1] == "as-lineal":
		var log bytes.Buffer
		result, err := Run(Command{Args: os.Args[3:], Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Log: &log})
		fmt.Println("recorded")
		report := fmt.Sprintf("%d %q %v %v %v\n%s", result.ExitCode, result.Signal, result.Interrupted, result.OutputErr, err, &log)
		if os.WriteFile(os.Args[2], []byte(report), 0o600) != nil {
			os.Exit(1)
		}
	case len(os.Args) > 1 && os.Args[1] == "print-signals":
		caught := make(chan os.Signal, 16)
		signal.Notify(caught, forwarded...)
		fmt.Println("ready")
		for sig := range caught {
			if sig == unix.SIGUSR2 {
				return
			}
			fmt.Println(unix.SignalName(sig.(syscall.Signal)))
		}
	default:
		m.Run()
	}
}

// A session is a stand-in for lineal, running in a session of its own.
type session struct {
	t      *testing.T
	cmd    *exec.Cmd
	report string
	screen *os.File
	lines  *bufio.Reader
}

func newSession(t *testing.T, args ...string) *session {
	s := &session{t: t, report: filepath.Join(t.TempDir(), "report")}
	s.cmd = exec.CommandContext(t.Context(), os.Args[0], append([]string{"as-lineal", s.report}, args...)...)
	s.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	s.cmd.Cancel = func() error { return unix.Kill(-s.cmd.Process.Pid, unix.SIGKILL) }
	return s
}

func (s *session) onTerminal() *session {
	screen, err := pty.StartWithSize(s.cmd, &pty.Winsize{Rows: 30, Cols: 100})
	must(s.t, err)
	s.t.Cleanup(func() { _ = screen.Close() })
	s.screen, s.lines = screen, bufio.NewReader(screen)
	return s
}

func (s *session) onPipe() *session {
	r, w, err := os.Pipe()
	must(s.t, err)
	s.t.Cleanup(func() { _ = r.Close() })
	s.cmd.Stdout = w
	must(s.t, s.cmd.Start())
	must(s.t, w.Close())
	s.screen, s.lines = r, bufio.NewReader(r)
	return s
}

func (s *session) press(keys string) {
	_, err := io.WriteString(s.screen, keys)
	must(s.t, err)
}

func (s *session) await(text string) {
	s.t.Helper()
	for {
		line, err := s.lines.ReadString('\n')
		if strings.Contains(line, text) {
			return
		}
		if err != nil {
			s.t.Fatalf("waiting for %q: %v", text, err)
		}
	}
}

func (s *session) expectReport(want string) {
	s.t.Helper()
	go func() { _, _ = io.Copy(io.Discard, s.lines) }()
	must(s.t, s.cmd.Wait())
	got, err := os.ReadFile(s.report)
	must(s.t, err)
	if !strings.HasPrefix(string(got), want) || strings.HasSuffix(want, "\n") && string(got) != want {
		s.t.Errorf("report %.200q, want %q", got, want)
	}
}

func TestCommandSeesTheTerminal(t *testing.T) {
	s := newSession(t, "sh", "-c", `exec 3>&1
		test -t 0 && test -t 1 && test -t 2 && [ "$(tty <&2)" = "$(tty <&3)" ] || exit 9
		stty size <&2; read -r a; read -r b </dev/tty; echo "$a $b" >&2
		until [ "$(stty size <&2)" = "40 120" ]; do sleep 0.01; done`)
	s.onTerminal().await("30 100\r\n")
	s.press("one\ntwo\n")
	s.await("one two\r\n")
	must(t, pty.Setsize(s.screen, &pty.Winsize{Rows: 40, Cols: 120}))
	s.expectReport("0 \"\" false <nil> <nil>\n30 100\none two\n")
}

func TestTerminalOutputIsComplete(t *testing.T) {
	s := newSession(t, "sh", "-c", "trap '' HUP; exec 3<&0; cat <&3 & yes | head -n 50000").onTerminal()
	s.expectReport("0 \"\" false <nil> <nil>\n" + strings.Repeat("y\n", 50000))
	s.press("\x04") // ends cat
}

func TestEachSignalArrivesOnce(t *testing.T) {
	s := newSession(t, os.Args[0], "print-signals").onTerminal()
	s.await("ready")
	want := "0 \"\" true <nil> <nil>\nready\n"
	step := func(sig syscall.Signal) {
		s.await(unix.SignalName(sig))
		// Signals are relayed in turn, so a duplicate would come before this one.
		must(t, s.cmd.Process.Signal(unix.SIGUSR1))
		s.await("SIGUSR1")
		want += unix.SignalName(sig) + "\nSIGUSR1\n"
	}
	for key, sig := range map[string]syscall.Signal{"\x03": unix.SIGINT, "\x1c": unix.SIGQUIT} {
		if !signal.Ignored(sig) {
			s.press(key)
			step(sig)
		}
	}
	for _, sig := range []syscall.Signal{unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGHUP} {
		if signal.Ignored(sig) {
			continue
		}
		for _, target := range []int{s.cmd.Process.Pid, -s.cmd.Process.Pid} {
			must(t, unix.Kill(target, sig))
			step(sig)
		}
	}
	must(t, s.cmd.Process.Signal(unix.SIGUSR2))
	s.expectReport(want)
}

func TestSurvivesTheSignalThatKillsTheCommand(t *testing.T) {
	s := newSession(t, "sh", "-c", "echo ready; exec sleep 1000").onPipe()
	s.await("ready")
	must(t, unix.Kill(-s.cmd.Process.Pid, unix.SIGTERM))
	s.expectReport("143 \"SIGTERM\" true <nil> <nil>\nready\n")
}

func TestIgnoredSignalStaysIgnored(t *testing.T) {
	s := newSession(t, "sh", "-c", "kill -HUP 0; echo alive")
	s.cmd.Path, s.cmd.Args = shell, append([]string{"sh", "-c", `trap '' HUP; exec "$@"`, "sh"}, s.cmd.Args...)
	s.onPipe().expectReport("0 \"\" false <nil> <nil>\nalive\n")
}

func TestReaderGoesAway(t *testing.T) {
	s := newSession(t, "yes").onPipe()
	s.await("y")
	must(t, s.screen.Close())
	s.expectReport("141 \"SIGPIPE\" false <nil> <nil>\ny")
}
