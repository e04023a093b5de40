//go:build linux || darwin

package endurance

import (
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
)

// hangGuard is far more than any step needs on a busy machine.
const hangGuard = 3 * time.Minute

// killed is the status of a process that died of SIGKILL. Death by a signal is
// negative, so that dying of SIGINT does not pass for exiting with 130.
const killed = -int(syscall.SIGKILL)

// A process is a program at work. It does not outlive its test.
type process struct {
	cmd  *exec.Cmd
	done chan struct{}
	// result is set once done is closed.
	result result
}

type result struct {
	t              *testing.T
	args           []string
	status         int
	stdout, stderr string
}

func (u *user) command(args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = u.dir, u.environment()
	return cmd
}

func (u *user) start(args ...string) *process {
	u.t.Helper()
	return launch(u.t, u.command(args...)).guarded()
}

// guarded ends a hang with SIGQUIT, which makes a Go program print where it is stuck.
func (p *process) guarded() *process {
	time.AfterFunc(hangGuard, func() { p.signal(syscall.SIGQUIT) })
	return p
}

// launch keeps the command's stdout, unless it already has somewhere to go.
func launch(t *testing.T, cmd *exec.Cmd) *process {
	t.Helper()
	var stdout, stderr strings.Builder
	if cmd.Stderr = &stderr; cmd.Stdout == nil {
		cmd.Stdout = &stdout
	}
	must(t, cmd.Start())
	p := &process{cmd: cmd, done: make(chan struct{})}
	go func() {
		defer close(p.done)
		_ = cmd.Wait()
		p.result = result{t, cmd.Args[1:], statusOf(cmd.ProcessState.Sys().(syscall.WaitStatus)), stdout.String(), stderr.String()}
	}()
	t.Cleanup(p.kill)
	return p
}

func statusOf(status syscall.WaitStatus) int {
	if status.Signaled() {
		return -int(status.Signal())
	}
	return status.ExitStatus()
}

func (p *process) signal(s syscall.Signal) { _ = p.cmd.Process.Signal(s) }

// kill returns once the process is dead.
func (p *process) kill() {
	p.signal(syscall.SIGKILL)
	<-p.done
}

func (p *process) wait() result {
	<-p.done
	return p.result
}

// await fails the test if the process ends before the event.
func (p *process) await(event <-chan struct{}) {
	select {
	case <-event:
	case <-p.done:
		p.result.t.Helper()
		p.result.t.Fatalf("ended before the fault: %s", p.result)
	}
}

func (r result) String() string {
	return fmt.Sprintf("lineal %s: status %d\n%.2000s%s", strings.Join(r.args, " "), r.status, r.stdout, r.stderr)
}

func (r result) want(status int) result {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("want status %d: %s", status, r)
	}
	return r
}

// wantError checks for exit 1 and a single error, with these words on stderr.
func (r result) wantError(words ...string) {
	r.t.Helper()
	if r.want(1); strings.Count("\n"+r.stderr, "\nerror:") != 1 {
		r.t.Errorf("want one error: %s", r)
	}
	for _, word := range words {
		if !strings.Contains(r.stderr, word) {
			r.t.Errorf("want %q on stderr: %s", word, r)
		}
	}
}
