//go:build linux && (amd64 || arm64)

package trace

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"lineal/objstore/storetest"
	"lineal/repro/internal/child"
)

// A terminal has a program running on it, in a session of its own.
type terminal struct {
	t      *testing.T
	cmd    *exec.Cmd
	screen *os.File
	lines  *bufio.Reader
}

func (s *site) onTerminal(t *testing.T, args ...string) *terminal {
	_, err := s.start().Stop() // skips where tracing is impossible
	must(t, err)
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Dir, cmd.Env = s.root, s.command().Env
	screen, err := pty.Start(cmd)
	must(t, err)
	t.Cleanup(func() { _, _ = screen.Close(), cmd.Wait() })
	return &terminal{t, cmd, screen, bufio.NewReader(screen)}
}

func (s *site) linealOnTerminal(t *testing.T, script string) *terminal {
	return s.onTerminal(t, s.self(), "play", "lineal", "sh", "-c", script)
}

func (term *terminal) press(keys string) {
	_, err := io.WriteString(term.screen, keys)
	must(term.t, err)
}

// await returns what follows text on the next line that has it.
func (term *terminal) await(text string) string {
	term.t.Helper()
	for {
		line, err := term.lines.ReadString('\n')
		if _, rest, ok := strings.Cut(line, text); ok {
			return strings.TrimSpace(rest)
		} else if err != nil {
			term.t.Fatalf("waiting for %q: %v", text, err)
		}
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for giveUp := time.Now().Add(time.Minute); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(giveUp) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (s *site) awaitText(t *testing.T, name, want string) {
	t.Helper()
	eventually(t, name+" is written", func() bool {
		got, _ := os.ReadFile(s.path(name))
		return string(got) == want
	})
}

// stateOf returns the letter that ps shows, or "" for a process that is gone.
func stateOf(pid string) string {
	status, _ := readStatus(pid)
	_, state, _ := strings.Cut(string(status), "State:\t")
	return state[:min(1, len(state))]
}

func TestCtrlCAndSIGTERM(t *testing.T) {
	s := newSite(t, "")
	term := s.linealOnTerminal(t, `trap 'echo > saved; echo caught' INT; echo ready; while :; do sleep 0.01; done`)
	term.await("ready")
	term.press("\x03")
	term.await("caught")
	must(t, term.cmd.Process.Signal(unix.SIGTERM))
	term.await("ended with 143")
	must(t, term.cmd.Wait())
}

func TestSuspendAndResume(t *testing.T) {
	s := newSite(t, `echo text > a`)
	term := s.onTerminal(t, storetest.Program(t, "bash"), "--norc", "-mc",
		`"$SELF" play lineal sh -c 'echo pid $$; read x; cat a > "$x"; exit 3'; echo suspended $?; read x; fg`)
	pid := term.await("pid ")
	term.press("\x1a")
	term.await("suspended 148")
	eventually(t, "the command stops", func() bool { return strings.EqualFold(stateOf(pid), "t") })
	term.press("for the shell\nout\n")
	term.await("ended with 3")
	s.awaitText(t, "out", "text\n")
}

func TestTheCommandOutlivesLineal(t *testing.T) {
	s := newSite(t, `echo text > a`)
	term := s.linealOnTerminal(t, `trap '' HUP; grep TracerPid /proc/$$/status; read x; cat a > stuck; cat stuck > after`)
	tracer := term.await("TracerPid:")
	term.press("\n")
	term.await("handling")
	must(t, term.cmd.Process.Kill())
	s.awaitText(t, "after", "text\n")
	eventually(t, "the tracer ends", func() bool { return stateOf(tracer) == "" || stateOf(tracer) == "Z" })
}

func TestBackgroundProcessesOutliveStop(t *testing.T) {
	s := newSite(t, `echo text > a; mkfifo go`).sh(`(read x < go; cat a > b; mv b after) > /dev/null 2>&1 &`)
	must(t, os.WriteFile(s.path("go"), []byte("\n"), 0))
	s.awaitText(t, "after", "text\n")
	if s.expect(); !s.leftRunning {
		t.Error("nothing was said to be left running")
	}
}

func TestADeadTracerIsReported(t *testing.T) {
	s := newSite(t, "")
	tracer := s.start()
	c := s.command("sh", "-c", "kill -KILL "+strconv.Itoa(tracer.pid)+"; while :; do :; done")
	c.Through = tracer.Through
	result, runErr := child.Run(c)
	if _, err := tracer.Stop(); !errors.Is(err, errTracerDied) || runErr != nil || result.Signal != "SIGKILL" {
		t.Errorf("got %+v, %v, %v", result, runErr, err)
	}
}

func TestTheCommandsViewIsUnchanged(t *testing.T) {
	s := newSite(t, `echo three > 3; echo nine > 9`)
	_, err := s.start().Stop()
	must(t, err)
	const setup = `trap '' HUP; ulimit -Sn 200; umask 027; exec 3< 3 9< 9; `
	for _, look := range []string{
		`grep -E '^(Sig(Blk|Ign|Pnd)|Umask|Cap|Uid|Gid|Name)' /proc/self/status`,
		`cat /proc/self/limits /dev/fd/3 /dev/fd/9`, `ls /proc/self/fd`, `env`, `pwd -P`,
	} {
		bare, traced := s.bare("sh", "-c", setup+look), s.bare("sh", "-c", setup+`"$SELF" play lineal `+look)
		if bare != traced {
			t.Errorf("%s gave:\n%s\nand untraced:\n%s", look, traced, bare)
		}
	}
	s.sh(`test $PPID = ` + strconv.Itoa(os.Getpid()))
	c := s.command(storetest.Program(t, "env"))
	c.Env = []string{}
	if err := s.try(c); err != nil || s.output != "" {
		t.Errorf("with no variables: %q, %v", s.output, err)
	}
}
