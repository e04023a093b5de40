//go:build linux && (amd64 || arm64)

package trace

import (
	"errors"
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// A loop keeps the tasks running, and shows their calls to a watcher.
type loop struct {
	*watcher
	tasks  map[int]*task
	orders *os.File
	bell   *bell
	held   []*task // oldest first, one for each reportHold that is unanswered
	alone  bool    // lineal has stopped listening, so nothing is watched or held
	fault  error   // why the shim's calls could not be read
}

func newLoop(w *watcher) (*loop, error) {
	bell, err := newBell()
	return &loop{
		watcher: w, tasks: map[int]*task{}, orders: os.NewFile(ordersFD, "orders"), bell: bell,
		fault: errors.New("this system does not hand system calls to a tracer"),
	}, err
}

// run sleeps in wait4, the cheapest way to learn of a stop, unless an order is due.
func (l *loop) run() {
	for {
		options := unix.WALL
		if len(l.held) > 0 {
			options |= unix.WNOHANG
		}
		var status unix.WaitStatus
		id, err := unix.Wait4(-1, &status, options, nil)
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil && l.alone:
			return
		case err != nil:
			l.obey()
		case id == 0:
			if l.bell.awaitOrderOrTask() {
				l.obey()
			}
		default:
			l.attend(id, status)
			if len(l.held) > 0 && orderIsWaiting() { // busy tasks must not starve held ones
				l.obey()
			}
		}
	}
}

// obey waits for one order and carries it out.
func (l *loop) obey() {
	o, err := readOrder(l.orders)
	switch {
	case err != nil:
		l.alone = true
		l.release(len(l.held))
	case o.Kind == orderRelease:
		l.release(int(o.N))
	case o.Kind == orderSeize:
		l.reply(l.seize(int(o.N)))
	case o.Kind == orderVerdict:
		l.reply(l.fault)
	}
}

func (l *loop) reply(err error) {
	r := report{Kind: reportReply}
	if err != nil {
		r.Reply = err.Error()
	}
	l.out.post(r)
}

func (l *loop) seize(pid int) error {
	if err := request(unix.PTRACE_SEIZE, pid, seizeOptions); err != nil {
		return fmt.Errorf("this system refuses ptrace (%w)", err)
	}
	l.tasks[pid] = &task{id: pid}
	return nil
}

func (l *loop) release(n int) {
	for _, t := range l.held[:n] {
		if l.tasks[t.id] == t { // else it was killed, and its id may be another's
			t.resume(0)
		}
	}
	l.held = l.held[n:]
}

// attend deals with one task's stop or end.
func (l *loop) attend(id int, status unix.WaitStatus) {
	if !status.Stopped() {
		delete(l.tasks, id)
		return
	}
	t := l.tasks[id]
	if t == nil {
		t = l.adopt(id)
	}
	signal := unix.Signal(status >> 8 & 0xff)
	switch status >> 16 {
	case 0: // a signal on its way
		t.resume(signal)
		return
	case unix.PTRACE_EVENT_STOP:
		if signal != unix.SIGTRAP { // job control: it stays stopped until SIGCONT
			_ = request(unix.PTRACE_LISTEN, id, 0)
			return
		}
	case unix.PTRACE_EVENT_SECCOMP:
		if l.mustHold(t) {
			l.held = append(l.held, t)
			l.unconfirmed = false
			l.out.post(report{Kind: reportHold})
			return
		}
	case unix.PTRACE_EVENT_EXEC:
		if t = l.takeOver(t); !l.alone {
			l.started(t)
		}
	case unix.PTRACE_EVENT_FORK, unix.PTRACE_EVENT_VFORK, unix.PTRACE_EVENT_CLONE:
		l.noteChild(t)
	}
	t.resume(0)
}

// mustHold looks at t's call. A change waits for all earlier events even if it is a
// repeat and makes none itself: one of them may be a Read of the same file. Any call
// waits if the backlog is full.
func (l *loop) mustHold(t *task) bool {
	if l.alone {
		return false
	}
	if t.process == 0 {
		l.fault = l.checkAccess(t)
	}
	changes := l.inspect(t)
	return changes && (l.unconfirmed || len(l.held) > 0) || l.out.full()
}

// noteChild gives a new task its parent's process, unless it came first, or came and went.
func (l *loop) noteChild(parent *task) {
	message, err := unix.PtraceGetEventMsg(parent.id)
	if id := int(message); err == nil && l.tasks[id] == nil && awaitable(unix.P_PID, id, unix.WNOHANG) {
		l.tasks[id] = &task{id: id, process: parent.process}
	}
}

// adopt takes in a task that stopped before its parent told of it. Waiting for the
// parent would hang if that were killed.
func (l *loop) adopt(id int) *task {
	t := &task{id: id, process: l.execs}
	status, _ := readStatus(strconv.Itoa(id))
	for _, key := range []string{"PPid", "Tgid"} {
		if kin := l.tasks[status.number(key, 0)]; kin != nil {
			t.process = kin.process
		}
	}
	l.tasks[id] = t
	return t
}

// takeOver returns the thread that called execve, which now has its leader's id.
func (l *loop) takeOver(leader *task) *task {
	former, err := unix.PtraceGetEventMsg(leader.id)
	t := l.tasks[int(former)]
	if err != nil || t == nil {
		return leader
	}
	delete(l.tasks, t.id)
	t.id = leader.id
	l.tasks[t.id] = t
	return t
}
