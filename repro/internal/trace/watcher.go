//go:build linux && (amd64 || arm64)

package trace

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

// A watcher turns system calls into events.
type watcher struct {
	scope scope
	out   *outbox
	seen  *seen
	view  view // the tracer's own
	moves int  // counts, from 1, the calls that may have changed some task's view
	execs int

	changing    bool // the call in hand changes a watched path
	unconfirmed bool // an event has been posted since the last reportHold
	buf         [unix.PathMax]byte
}

func newWatcher(watched scope, out *outbox) *watcher {
	own, _ := viewOf(&task{id: unix.Getpid()})
	return &watcher{scope: watched, out: out, seen: newSeen(), view: own, moves: 1}
}

// inspect reports on the call at which t is stopped, and says whether it changes a file.
func (w *watcher) inspect(t *task) (changes bool) {
	info, err := t.syscall()
	if err != nil {
		return false // it was killed
	}
	c := &call{watcher: w, task: t, args: info.args}
	defer func() {
		// The tracer's death would end a command that may have run for days.
		if p := recover(); p != nil {
			c.blind(fmt.Sprint("the tracer failed to read a system call: ", p))
		}
	}()
	w.changing = false
	if handle := calls[info.number]; info.arch == nativeArch && handle != nil {
		c.checkView()
		handle(c)
	} else if info.arch != nativeArch || info.number>>30 == x32>>30 {
		c.blind(blindForeign)
	}
	return w.changing
}

// checkAccess tries each way of looking into a task on the shim's call of openat.
func (w *watcher) checkAccess(t *task) error {
	info, err := t.syscall()
	if err != nil {
		return fmt.Errorf("tracing needs Linux 5.3 or later (%w)", err)
	}
	if _, err := t.readString(info.args[1], &w.buf); err != nil {
		return fmt.Errorf("this system refuses to read a traced process's memory (%w)", err)
	}
	status, err := readStatus(fmt.Sprint(t.id))
	if err == nil && status.number("TracerPid", 0) != unix.Getpid() {
		err = errors.New("it belongs to another PID namespace")
	}
	if err == nil {
		_, err = viewOf(t)
	}
	if err != nil {
		return fmt.Errorf("/proc does not show a traced process here (%w)", err)
	}
	return nil
}

// emit posts an event of the call's task, unless it is a repeat.
func (c *call) emit(e Event) {
	if e.Process = c.task.process; e.Process == 0 {
		return
	}
	c.changing = c.changing || e.Op.Changes()
	if c.seen.admit(&e) {
		c.unconfirmed = true
		c.out.post(pack(e))
	}
}

// touch emits an event about one place, if that is watched.
func (c *call) touch(op Op, p Place) {
	if c.scope.covers(p) {
		c.emit(Event{Op: op, Place: p})
	}
}
