//go:build linux && (amd64 || arm64)

package trace

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"lineal/objstore/storetest"
	"lineal/repro/internal/child"
)

func TestPipelinesAndSubshells(t *testing.T) {
	s := newSite(t, `echo b > a; echo a > b`).sh(`(cat a; cat b) | sort | tee sorted > copy; echo "$(cat < sorted)"`)
	s.expectInAnyOrder("read a", "read b", "replace sorted", "replace copy", "read sorted")
	if s.output != "a\nb\n" || s.leftRunning {
		t.Errorf("output %q, left running %v", s.output, s.leftRunning)
	}
}

func TestExecSaysWhatRan(t *testing.T) {
	s := newSite(t, `mkdir d; cp /bin/sh shell; printf "#!$T/shell\n: < f" > d/script; chmod +x d/script; touch a d/f`)
	s.sh(`(: < a); cd d; A=b PATH=$T/none:$T/d script 'x y' ''`)
	same(t, s.only(Exec)[1:], []string{"exec d/script=shell"})
	s.expect("read a", "read d/script", "read shell", "read d/f")
	for _, e := range s.events[1:] {
		if forked := e.Path == s.path("a"); forked != (e.Process == 1) {
			t.Errorf("%s is of process %d", s.describe(e), e.Process)
		}
		if e.Op == Exec && (!slices.Equal(e.Args[2:], []string{"x y", ""}) || !slices.Contains(e.Env, "A=b") || e.Dir != s.path("d")) {
			t.Errorf("got %q in %s", e.Args, e.Dir)
		}
	}
}

func TestThreads(t *testing.T) {
	files := numbered("f%d", 20)
	s := newSite(t, "touch "+strings.Join(files, " ")).play(append([]string{"threads"}, files...)...)
	s.expectInAnyOrder(append(numbered("read f%d", 20), numbered("replace f%d.out", 20)...)...)
}

func TestExecFromAThreadAndAfterVfork(t *testing.T) {
	for _, part := range []string{"exec-from-thread", "vfork"} {
		s := newSite(t, `echo text > a; ln -s /bin/sh sh`)
		s.play(part, "./sh", "-c", "read x < a; test $x = text")
		last := s.events[len(s.events)-1]
		if execs := s.only(Exec); s.describe(last) != "read a" || last.Process != 2 || !strings.HasPrefix(execs[1], "exec sh=") {
			t.Errorf("%s: programs %q, last %+v", part, execs, last)
		}
	}
}

func TestPythonWorkers(t *testing.T) {
	for _, method := range []string{"fork", "spawn"} {
		s := newSite(t, `touch f0 f1 f2 f3`).python(`import multiprocessing, shutil, sys
def work(i): shutil.copyfile(f"f{i}", f"g{i}")
if __name__ == "__main__":
    with multiprocessing.get_context(sys.argv[1]).Pool(2) as pool: pool.map(work, range(4))`, method)
		// A spawned worker also lists the working folder, in search of modules.
		got := slices.Sorted(slices.Values(s.only(Read, Replace, Blind)))
		same(t, got, append(numbered("read f%d", 4), numbered("replace g%d", 4)...))
	}
}

// Python's own open would try again after EINTR, and so hide it.
func TestATimerInterruptsNoOpen(t *testing.T) {
	s := newSite(t, `touch a`)
	s.python(`import ctypes, os, signal
libc, ticks, i = ctypes.CDLL(None, use_errno=True), [], 0
signal.signal(signal.SIGALRM, lambda *_: ticks.append(1))
signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
while len(ticks) < 200:
    i += 1
    fd = libc.open(b"a", os.O_RDONLY) if i % 10 else libc.open(b"f%d" % i, os.O_CREAT | os.O_WRONLY, 0o600)
    assert fd >= 0, os.strerror(ctypes.get_errno())
    os.close(fd)
signal.setitimer(signal.ITIMER_REAL, 0)`)
}

func TestHowTheCommandEnds(t *testing.T) {
	s := newSite(t, `touch text`)
	for script, want := range map[string]child.Result{
		"exit 7":                     {ExitCode: 7},
		"kill -KILL $$":              {ExitCode: 137, Signal: "SIGKILL"},
		"kill -TERM $$":              {ExitCode: 143, Signal: "SIGTERM"},
		"ulimit -c 0; kill -TRAP $$": {ExitCode: 133, Signal: "SIGTRAP"},
	} {
		if err := s.try(s.command("sh", "-c", script)); err != nil || s.result != want {
			t.Errorf("%s: got %+v, %v", script, s.result, err)
		}
	}
	for name, want := range map[string]error{"lineal-no-such-program": child.ErrNotFound, "./text": child.ErrNotExecutable} {
		if err := s.try(s.command(name)); !errors.Is(err, want) || len(s.events) > 0 {
			t.Errorf("%s: got %v and %+v", name, err, s.events)
		}
	}
}

func TestATracerNeedNotBeUsedAndWorksOnce(t *testing.T) {
	s := newSite(t, "")
	if left, err := s.start().Stop(); left || err != nil || len(s.events) > 0 {
		t.Errorf("got %v, %v, %+v", left, err, s.events)
	}
	tracer := s.start()
	c := s.command("true")
	c.Through = tracer.Through
	_, first := child.Run(c)
	_, second := child.Run(c)
	if _, err := tracer.Stop(); first != nil || second == nil || err != nil {
		t.Errorf("got %v, %v, %v", first, second, err)
	}
}

func TestConnections(t *testing.T) {
	s := newSite(t, "")
	t.Chdir(s.root) // a socket's path must be short
	abstract := fmt.Sprint("@lineal-test-", os.Getpid())
	args := []string{"dial", "unix", "absent"}
	for _, at := range [][2]string{{"tcp", "127.0.0.1:0"}, {"unix", "socket"}, {"unix", abstract}} {
		listener, err := net.Listen(at[0], at[1])
		must(t, err)
		defer listener.Close()
		args = append(args, at[0], listener.Addr().String(), at[0], listener.Addr().String())
	}
	same(t, s.play(args...).only(Connect), []string{"connect " + args[4], "connect socket", "connect " + abstract})

	packets, err := net.ListenPacket("udp", "127.0.0.1:0")
	must(t, err)
	defer packets.Close()
	s.play("send", fmt.Sprint(packets.LocalAddr().(*net.UDPAddr).Port))
	same(t, s.only(Connect), []string{"connect " + packets.LocalAddr().String()})
}

func TestBlindSpotsAreOwnedUpTo(t *testing.T) {
	s := newSite(t, `touch a`)
	s.play("ring").expect("blind " + blindRing)
	if s.play("private"); os.Geteuid() != 0 {
		s.expect("blind " + blindPrivate)
	}
}

func TestFilesSharedWithAContainerAreSeen(t *testing.T) {
	if err := runContained([]string{"true"}); err != nil {
		storetest.Missing(t, "user namespaces: "+err.Error())
	}
	newSite(t, `touch a`).play("contained", "cat", "a").expect("blind "+blindElsewhere, "read a")
}

func TestNestingIsRefused(t *testing.T) {
	s := newSite(t, "").sh(`! "$SELF" play lineal true`)
	if !strings.Contains(s.output, "being traced, by a debugger or by another run") {
		t.Errorf("got %q", s.output)
	}
}

// Without privileges the filter needs no_new_privs, and /proc shows less.
func TestAsAnOrdinaryUser(t *testing.T) {
	if os.Geteuid() != 0 {
		return // the other tests have just done that
	}
	s := newSite(t, `chmod 755 . ..; cp "$SELF" test; chmod 755 test`)
	cmd := exec.Command(s.path("test"), "-test.run", "Calls|Waits|Exec|Threads|Blind|Unchanged|Suspend")
	cmd.Dir, cmd.Env = "/", []string{"PATH=" + filepath.Dir(storetest.Program(t, "sh")) + ":/usr/bin:/bin", "GORACE=atexit_sleep_ms=0"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 54321, Gid: 54321}}
	if out, err := cmd.CombinedOutput(); cmd.ProcessState == nil {
		t.Skipf("cannot start a process as another user: %v", err)
	} else if err != nil {
		t.Fatalf("%v:\n%s", err, out)
	}
}
