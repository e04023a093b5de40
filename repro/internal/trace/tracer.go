//go:build linux && (amd64 || arm64)

package trace

import (
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

var errTracerDied = errors.New("the tracer was killed, and with it whatever it was tracing")

// A Tracer watches one command, from a process of its own. Call [Tracer.Stop] on each.
type Tracer struct {
	pid      int
	orders   *os.File
	lifeline *os.File // closing it, or dying, ends the reports
	replies  chan string
	used     bool

	done        chan struct{} // closed after the last call of Handle; guards the rest
	leftRunning bool
	err         error
}

// Start gets ready to trace a command. It tries everything out on a process that
// does nothing, so its error says why tracing is impossible here.
func Start(opts Options) (*Tracer, error) {
	status, err := readStatus("self")
	if err != nil {
		return nil, fmt.Errorf("tracing needs /proc: %w", err)
	}
	if status.number("TracerPid", 0) != 0 {
		return nil, errors.New("lineal itself is being traced, by a debugger or by another run")
	}
	t, err := spawn(opts)
	if err != nil {
		return nil, fmt.Errorf("the tracer did not start: %w", err)
	}
	if err := t.rehearse(); err != nil {
		_, _ = t.Stop()
		return nil, err
	}
	return t, nil
}

func spawn(opts Options) (*Tracer, error) {
	orders, ordersIn, err1 := os.Pipe()
	reportsOut, reports, err2 := os.Pipe()
	lifeline, lifelineIn, err3 := os.Pipe()
	cmd := &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{tracerName}, Dir: "/", Env: []string{"GOMAXPROCS=2"},
		ExtraFiles:  []*os.File{ordersFD - 3: orders, reportsFD - 3: reports, lifelineFD - 3: lifeline},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	err := errors.Join(err1, err2, err3)
	if err == nil {
		err = cmd.Start()
	}
	closeAll(cmd.ExtraFiles...)
	if err != nil {
		closeAll(ordersIn, reportsOut, lifelineIn)
		return nil, err
	}
	t := &Tracer{
		pid: cmd.Process.Pid, orders: ordersIn, lifeline: lifelineIn,
		replies: make(chan string, 1), done: make(chan struct{}),
	}
	go func() {
		t.leftRunning, t.err = t.receive(reportsOut, opts.Handle)
		closeAll(reportsOut, ordersIn)
		close(t.done)
		_ = cmd.Wait() // lasts as long as any background process
	}()
	_ = gob.NewEncoder(lifelineIn).Encode(newScope(opts)) // a dead tracer fails the first order
	return t, nil
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		f.Close()
	}
}

func (t *Tracer) rehearse() error {
	var nothing exec.Cmd
	if err := t.startTraced(&nothing); err != nil {
		return err
	}
	if err := nothing.Wait(); err != nil {
		return fmt.Errorf("a process does not survive being traced here (%w)", err)
	}
	return t.ask(order{Kind: orderVerdict})
}

// Through starts cmd, traced, and serves as a child.Command's Through. It works once.
func (t *Tracer) Through(cmd *exec.Cmd) error {
	if t.used {
		return errors.New("a tracer watches only one command")
	}
	t.used = true
	return t.startTraced(cmd)
}

func (t *Tracer) startTraced(cmd *exec.Cmd) error {
	seize := func(pid int) error { return t.ask(order{Kind: orderSeize, N: int32(pid)}) }
	return shim.StartInTwoSteps(cmd, step{Allow: t.pid}, seize, step{Filter: true})
}

// ask may be called only while nothing is traced: the tracer is not listening otherwise.
func (t *Tracer) ask(o order) error {
	if o.send(t.orders) != nil {
		return errTracerDied
	}
	select {
	case <-t.done:
		return errTracerDied
	case reply := <-t.replies:
		if reply != "" {
			return errors.New(reply)
		}
		return nil
	}
}

// Stop is called once the command has exited, or if it never started. It returns after
// the last call of Handle. Processes that are left running go on unwatched. An error
// means that events may have been lost.
func (t *Tracer) Stop() (leftRunning bool, err error) {
	t.lifeline.Close()
	<-t.done
	return t.leftRunning, t.err
}
